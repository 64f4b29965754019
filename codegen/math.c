#include "codegen/math.h"

#include "codegen/arithmetic.h"
#include "codegen/vectors.h"

static Reg call_libm(Emitter *e, Opcode op, Type type, Reg *operands)
{
    int count = opcode_is_unary(op) ? 1 : 2, lanes = lanes_of(operands[0]);
    const char *name = arena_printf(e->arena, "%s%s", opcode_name(op), type == TYPE_F32 ? "f" : "");
    LLVMTypeRef real = register_type(e, type), parameters[] = {real, real};
    Reg function = LLVMGetNamedFunction(e->module, name);
    if (!function)
        function = LLVMAddFunction(e->module, name,
                                   LLVMFunctionType(real, parameters, (unsigned)count, false));
    if (lanes == 1)
        return call(e, function, operands, count);
    Reg result = LLVMGetPoison(LLVMTypeOf(operands[0]));
    for (int lane = 0; lane < lanes; lane++) {
        Reg arguments[2] = {0};
        for (int i = 0; i < count; i++)
            arguments[i] = lane_range(e, operands[i], lane, 1);
        result = LLVMBuildInsertElement(e->builder, result, call(e, function, arguments, count),
                                        LLVMConstInt(e->i32, (uint64_t)lane, false), "");
    }
    return result;
}

Reg emit_math(Emitter *e, Opcode op, Type type, Reg *operands)
{
    if (op != OP_SIGMOID)
        return call_libm(e, op, type, operands);
    Reg one = real_like(e, operands[0], 1);
    Reg decay = emit_unary(e, OP_EXP, type, emit_unary(e, OP_NEG, type, operands[0]));
    return emit_binary(e, OP_DIV, type, one, emit_binary(e, OP_ADD, type, one, decay));
}
