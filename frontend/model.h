/* A model as people save it: a graph in one of the formats of formats.h, with its signatures.
 * Every error here starts with the file and the place: "PATH: " or "PATH:LINE:COLUMN: ". */
#pragma once

#include "base/file.h"
#include "graph/tensor.h"
#include "registry/registry.h"

typedef struct SignatureTensor {
    const char *key;
    const char *name; /* for graph_find_tensor; NULL for a sparse or composite tensor */
    DataType type;
    GraphShape shape;
    const char *const
        *symbols; /* where the file names sizes: an identifier or NULL for each axis */
} SignatureTensor;

typedef ARRAY(SignatureTensor) SignatureTensors;

#define DEFAULT_SIGNATURE "serving_default"

typedef struct Signature {
    const char *key;
    SignatureTensors inputs, outputs; /* in the order of the compiled model's */
    Edges effects;                    /* nodes that a call runs, though no output needs them */
} Signature;

typedef ARRAY(const char *) Paths;

typedef struct Model {
    const char *path; /* of the file that holds the graph */
    const struct Format *format;
    const char *kind; /* of file, as in "SavedModel" */
    bool is_text;
    const char *tags; /* the chosen MetaGraphDef's, joined by commas */
    GraphFile file;
    int opened_node_count;       /* the graph's last nodes, which came out of functions */
    const Registry *registry;    /* the ops as this file means them */
    ARRAY(Signature) signatures; /* sorted by key */
    const Signature *own_ports;  /* what a file lists apart from its signatures, or NULL */
    Paths files_read;            /* for a depfile; grows as variables are read */
    struct SavedVariables *saved;
    Edges startup; /* nodes that run once, after the saved values are loaded */
} Model;

typedef struct ReadOptions {
    const char *tags;       /* joined by commas; NULL: the only MetaGraphDef, or else "serve" */
    const char *checkpoint; /* a prefix; NULL: a SavedModel's own */
} ReadOptions;

/* Both return NULL on failure. The model lives in the diagnostic's arena, and points
 * into `file`. */
Model *model_read(const char *path, ReadOptions options, Diag *diag);
Model *model_parse(File file, ReadOptions options, Diag *diag);

const Signature *model_find_signature(const Model *model, const char *key);

/* The node of this path, for which the calls on the way to it are opened. Failing that, the last
 * node on the way, such as a loop that holds it; or NULL. */
const Node *model_reach_node(Arena *arena, Model *model, Bytes path);

/* The saved value of a variable's node, read and verified on first use. NULL with no error where
 * there is no checkpoint, or it does not hold this variable. */
const GraphTensor *model_variable(Model *model, const Node *variable, Diag *diag);
