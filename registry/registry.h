/* The op table. An op is one row and one function, in its family's file under ops/. Const analysis,
 * lowering, `ingot ops` and the docs all read these rows. */
#pragma once

#include "graph/graph.h"
#include "ir/builder.h"

typedef struct Op Op;

/* A set of inputs. IN(-1) is the last one, and IN_FROM(i) is input i and all after it. */
typedef uint32_t InputSet;
#define IN(index) ((InputSet)1 << ((index) < 0 ? 31 : (index)))
#define IN_FROM(index) (~(InputSet)0 << (index))

/* What an op's data may be. A node gets the first of its op's rows that accepts all its inputs. */
typedef enum Accepts {
    ACCEPTS_REAL,    /* no complex input and no variant */
    ACCEPTS_PARTS,   /* complex too: the lowering is linear, and runs once on each part */
    ACCEPTS_COMPLEX, /* complex too: the lowering reads them with complex_input */
    ACCEPTS_ANY,     /* variants, resources and strings too: it reads them with input_item */
} Accepts;

typedef struct OpDef {
    const char *name;
    void (*lower)(Builder *b, Op *op);
    /* Tells apart the rows that share a lowering: an Opcode, say. */
    int variant;
    /* The outputs' names, where there are several: "values indices". A list whose length an attr
     * gives, as a number or as a list's own length, is written "output*N". */
    const char *outputs;
    InputSet const_inputs; /* numbers that must be known at compile time: an axis, a permutation */
    InputSet size_inputs;  /* sizes, which may be expressions, or data with a bound */
    bool is_metadata;      /* reads only the shapes of its inputs */
    Accepts accepts;
} OpDef;

/* Each file ops/NAME.c defines `const OpDef NAME_ops[]`, ending in {0}; the build lists them. */
