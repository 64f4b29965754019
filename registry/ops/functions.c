/* Calls, branches and loops, whose bodies are functions. */
#include "registry/context.h"

static void lower_call(Builder *b, Op *op)
{
    (void)b;
    op->operands->outputs = op->operands->context->call(op, attr_function(op, "f"),
                                                        op->operands->inputs, op->input_count);
}

const OpDef functions_ops[] = {
    {"PartitionedCall", lower_call, .outputs = "output*Tout", .accepts = ACCEPTS_MISSING,
     .flow = FLOW_CALL},
    {"StatefulPartitionedCall", lower_call, .outputs = "output*Tout", .accepts = ACCEPTS_MISSING,
     .flow = FLOW_CALL},
    {0},
};
