#include "ir/opcode.h"

static const struct {
    const char *name;
    TypeClass classes;
    int cost;
} opcodes[] = {
#define X(enumerator, name, classes, cost) {#name, classes, cost},
    ALL_OPS(X)
#undef X
};

const char *opcode_name(Opcode op)
{
    return opcodes[op].name;
}

TypeClass opcode_classes(Opcode op)
{
    return opcodes[op].classes;
}

int opcode_cost(Opcode op)
{
    return opcodes[op].cost;
}
