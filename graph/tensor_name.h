/* Tensor names: "abc", "abc:123" and the control input "^abc". Nothing here allocates. */
#pragma once

#include "graph/graph.h"

typedef struct TensorName {
    Bytes node; /* points into the name */
    int index;  /* 0 where none is written, or CONTROL_INDEX; saturates at INT_MAX */
} TensorName;

/* A suffix that is not ":DIGITS" is part of the node's name. */
TensorName tensor_name_parse(Bytes name);

enum { OTHER_NODE = -2 };

/* Which output of `node` the name means: an index, CONTROL_INDEX or OTHER_NODE. */
int tensor_name_match(Bytes name, Bytes node);
