/* A model as people save it: a GraphDef or a MetaGraphDef, binary or text, or a SavedModel.
 * Every error here starts with the file and the place: "PATH: " or "PATH:LINE:COLUMN: ". */
#pragma once

#include "base/file.h"
#include "graph/tensor.h"

typedef struct SignatureTensor {
    const char *key;
    const char *name; /* "node:1"; NULL for a sparse or composite tensor */
    DataType type;
    GraphShape shape;
} SignatureTensor;

typedef ARRAY(SignatureTensor) SignatureTensors;

typedef struct Signature {
    const char *key;
    SignatureTensors inputs, outputs; /* sorted by key */
} Signature;

typedef enum ModelFormat { MODEL_GRAPH_DEF, MODEL_META_GRAPH_DEF, MODEL_SAVED_MODEL } ModelFormat;

typedef ARRAY(const char *) Paths;

typedef struct Model {
    const char *path; /* of the file that holds the graph */
    ModelFormat format;
    bool is_text;
    const char *tags; /* the chosen MetaGraphDef's, joined by commas */
    GraphFile file;
    ARRAY(Signature) signatures; /* sorted by key */
    Paths files_read;            /* for a depfile; grows as variables are read */
    struct SavedVariables *saved;
} Model;

typedef struct ReadOptions {
    const char *tags;       /* joined by commas; NULL: the only MetaGraphDef, or else "serve" */
    const char *checkpoint; /* a prefix; NULL: a SavedModel's own */
} ReadOptions;

/* Both return NULL on failure. The model lives in the diagnostic's arena, and points into `file`.
 */
Model *model_read(const char *path, ReadOptions options, Diag *diag);
Model *model_parse(File file, ReadOptions options, Diag *diag);

const Signature *model_find_signature(const Model *model, const char *key);

/* The saved value of a variable's node (VarHandleOp, VariableV2), read and verified on first use.
 * NULL with no error where there is no checkpoint, or it does not hold this variable. */
const GraphTensor *model_variable(Model *model, const Node *variable, Diag *diag);
