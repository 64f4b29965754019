#include "codegen/llvm/memory.h"

#include "base/integer.h"
#include "codegen/llvm/dims.h"
#include "codegen/llvm/vectors.h"

static Reg step(Emitter *e, Reg base, Type type, Reg offset)
{
    return LLVMIsNull(offset)
               ? base
               : LLVMBuildGEP2(e->builder, memory_type(e, type), base, &offset, 1, "");
}

/* What a loop leaves alone comes first, so that LLVM can hoist it. The constant comes last, so that
 * neighbouring accesses share one register. */
Reg address_at(Emitter *e, Reg base, Type type, Dim offset)
{
    Dim moving = newest_part(e, offset);
    Dim parts[] = {dim_sub((Dim){0, offset.terms}, moving), moving, DIM(offset.constant)};
    for (int i = 0; i < COUNT_OF(parts); i++)
        base = step(e, base, type, dim_value(e, parts[i], e->size));
    return base;
}

static Reg alignment_of(Emitter *e, Type type)
{
    return LLVMConstInt(e->i32, (uint64_t)type_bytes(type), false);
}

/* The mask for `count` contiguous lanes, or NULL where a plain access is right. Where masks are
 * free, an odd width is one access instead of several. */
static Reg access_mask(Emitter *e, Type type, int count, Reg mask)
{
    int padded = (int)power_of_two_at_least(count);
    bool is_odd = padded != count && count % target_lanes(e->target, type_bytes(type));
    if (!mask && !(is_odd && e->target->has_masks))
        return NULL;
    return pad_lanes(e, mask ? mask : splat(e, truth(e, true), count), padded, truth(e, false));
}

static Reg load_run(Emitter *e, Reg address, Type type, int count, Reg mask)
{
    mask = access_mask(e, type, count, mask);
    LLVMTypeRef vector = with_lanes(memory_type(e, type), mask ? lanes_of(mask) : count);
    if (!mask) {
        Reg loaded = LLVMBuildLoad2(e->builder, vector, address, "");
        LLVMSetAlignment(loaded, (unsigned)type_bytes(type));
        return loaded;
    }
    LLVMTypeRef types[] = {vector, e->pointer};
    Reg arguments[] = {address, alignment_of(e, type), mask, LLVMConstNull(vector)};
    return lane_range(e, call_intrinsic(e, "llvm.masked.load", types, 2, arguments, 4), 0, count);
}

static Reg active_lanes(Emitter *e)
{
    return e->lanes.mask ? e->lanes.mask : splat(e, truth(e, true), e->lanes.count);
}

static Reg lane_addresses(Emitter *e, Reg address, Type type, Dim varying)
{
    Reg offsets = dim_value(e, varying, e->size == e->i32 ? e->i32 : type_for_dim(e, varying));
    return LLVMBuildGEP2(e->builder, memory_type(e, type), address, &offsets, 1, "");
}

static Reg gather(Emitter *e, Reg address, Type type, Dim varying)
{
    Reg addresses = lane_addresses(e, address, type, varying);
    LLVMTypeRef types[] = {with_lanes(memory_type(e, type), e->lanes.count), LLVMTypeOf(addresses)};
    Reg arguments[] = {addresses, alignment_of(e, type), active_lanes(e), LLVMConstNull(types[0])};
    return call_intrinsic(e, "llvm.masked.gather", types, 2, arguments, 4);
}

static bool is_active(const Emitter *e, int lane)
{
    return !e->lanes.mask || !is_false(LLVMGetAggregateElement(e->lanes.mask, (unsigned)lane));
}

/* Lanes whose offsets are constants, and the stretches of memory that cover them. */
typedef struct Pattern {
    int64_t offsets[MAX_LANES];
    int stretch_of[MAX_LANES]; /* NONE for an inactive lane */
    int64_t starts[MAX_LANES];
    int stretches, length;
} Pattern;

/* Each stretch is at most a vector long, and lies between the lowest offset and the highest. */
static Pattern cover_lanes(const Emitter *e, Dim varying)
{
    int count = e->lanes.count;
    int64_t least = INT64_MAX, most = INT64_MIN;
    Pattern p = {0};
    for (int i = 0; i < count; i++) {
        p.offsets[i] = dim_substitute(varying, dim_as_symbol(e->lanes.index), DIM(i)).constant;
        p.stretch_of[i] = NONE;
        least = is_active(e, i) ? min_int(least, p.offsets[i]) : least;
        most = is_active(e, i) ? max_int(most, p.offsets[i]) : most;
    }
    p.length = (int)min_int(most - least + 1, count);
    for (int64_t next = least; next != INT64_MAX; p.stretches++) {
        int64_t start = p.starts[p.stretches] = min_int(next, most - p.length + 1);
        next = INT64_MAX;
        for (int i = 0; i < count; i++) {
            if (!is_active(e, i) || p.stretch_of[i] != NONE)
                continue;
            if (p.offsets[i] < start + p.length)
                p.stretch_of[i] = p.stretches;
            else
                next = min_int(next, p.offsets[i]);
        }
    }
    return p;
}

static Reg load_pattern(Emitter *e, Reg address, Type type, Dim varying)
{
    enum { FEW_STRETCHES = 4, LANES_A_STRETCH = 3 };
    int count = e->lanes.count, picks[MAX_LANES];
    Pattern p = cover_lanes(e, varying);
    if (p.stretches > max_int(FEW_STRETCHES, count / LANES_A_STRETCH))
        return gather(e, address, type, varying);
    Reg nothing = LLVMConstNull(memory_type(e, type)), result = splat(e, nothing, count);
    for (int s = 0; s < p.stretches; s++) {
        Reg run = load_run(e, address_at(e, address, type, DIM(p.starts[s])), type, p.length, NULL);
        for (int i = 0; i < count; i++)
            picks[i] = p.stretch_of[i] == s ? count + (int)(p.offsets[i] - p.starts[s]) : i;
        result = shuffle(e, result, pad_lanes(e, run, count, nothing), picks, count);
    }
    return result;
}

/* A stride known only at run time, as where two symbols broadcast, is most often 1. */
static Reg load_strided(Emitter *e, Reg address, Type type, Dim varying, Dim stride)
{
    Reg is_one = within(e, dim_sub(stride, DIM(1)), DIM(1));
    Reg loaded = variable(e, LLVMConstNull(with_lanes(memory_type(e, type), e->lanes.count)));
    IF (e, is_one)
        set(e, loaded, load_run(e, address, type, e->lanes.count, e->lanes.mask));
    IF (e, negated(e, is_one))
        set(e, loaded, gather(e, address, type, varying));
    return get(e, loaded);
}

static Reg load_lanes(Emitter *e, Reg address, Type type, Dim varying)
{
    if (dim_is(varying, 0))
        return load_run(e, address, type, 1, NULL);
    if (dim_equal(varying, e->lanes.index))
        return load_run(e, address, type, e->lanes.count, e->lanes.mask);
    const Symbol *lane = dim_as_symbol(e->lanes.index);
    if (dim_symbols(varying).count == 1 && dim_mentions(varying, lane) &&
        (!e->lanes.mask || LLVMIsConstant(e->lanes.mask)))
        return load_pattern(e, address, type, varying);
    Dim stride;
    if (dim_divide_exactly(varying, lane->dim, &stride) && dim_is(varying_part(e, stride), 0))
        return load_strided(e, address, type, varying, stride);
    return gather(e, address, type, varying);
}

Reg load_at(Emitter *e, Reg base, Type type, Dim offset)
{
    Dim varying = varying_part(e, offset);
    Reg loaded = load_lanes(e, address_at(e, base, type, dim_sub(offset, varying)), type, varying);
    if (type == TYPE_BOOL)
        return LLVMBuildICmp(e->builder, LLVMIntNE, loaded, int_like(e, loaded, 0), "");
    return loaded;
}

void store_at(Emitter *e, Reg base, Type type, Dim offset, Reg value)
{
    int count = e->lanes.count;
    Dim varying = varying_part(e, offset);
    Reg address = address_at(e, base, type, dim_sub(offset, varying));
    value = splat(e, value, count);
    if (type == TYPE_BOOL)
        value = LLVMBuildZExt(e->builder, value, with_lanes(e->i8, count), "");

    const char *intrinsic = "llvm.masked.store";
    Reg mask = access_mask(e, type, count, e->lanes.mask);
    if (!dim_equal(varying, e->lanes.index)) {
        intrinsic = "llvm.masked.scatter";
        mask = active_lanes(e);
        address = splat(e, lane_addresses(e, address, type, varying), count);
    } else if (mask) {
        value = pad_lanes(e, value, lanes_of(mask), LLVMGetPoison(memory_type(e, type)));
    } else {
        LLVMSetAlignment(LLVMBuildStore(e->builder, value, address), (unsigned)type_bytes(type));
        return;
    }
    LLVMTypeRef types[] = {LLVMTypeOf(value), LLVMTypeOf(address)};
    Reg arguments[] = {value, address, alignment_of(e, type), mask};
    call_intrinsic(e, intrinsic, types, 2, arguments, 4);
}

Reg load_bytes_where(Emitter *e, Reg condition, Reg addresses)
{
    int count = e->lanes.count;
    LLVMTypeRef types[] = {LLVMVectorType(e->i8, (unsigned)count),
                           LLVMVectorType(e->pointer, (unsigned)count)};
    Reg mask = splat(e, both(e, active_lanes(e), condition), count);
    mask = LLVMBuildBitCast(e->builder, mask, LLVMVectorType(e->i1, (unsigned)count), "");
    addresses = LLVMBuildBitCast(e->builder, splat(e, addresses, count),
                                 LLVMVectorType(e->i64, (unsigned)count), "");
    Reg arguments[] = {LLVMBuildIntToPtr(e->builder, addresses, types[1], ""),
                       alignment_of(e, TYPE_U8), mask, LLVMConstNull(types[0])};
    Reg bytes = call_intrinsic(e, "llvm.masked.gather", types, 2, arguments, 4);
    return LLVMBuildBitCast(e->builder, bytes, with_lanes(e->i8, count), "");
}

void prefetch(Emitter *e, Reg address, CacheLevel level)
{
    enum { FOR_READING = 0, DATA_CACHE = 1 };
    Reg arguments[] = {address, LLVMConstInt(e->i32, FOR_READING, false),
                       LLVMConstInt(e->i32, level, false), LLVMConstInt(e->i32, DATA_CACHE, false)};
    call_intrinsic(e, "llvm.prefetch", &e->pointer, 1, arguments, 4);
}

void copy_bytes(Emitter *e, Reg to, Reg from, Dim bytes, bool may_overlap)
{
    IF (e, below(e, DIM(0), bytes)) {
        Reg size = dim_value(e, bytes, e->size);
        (may_overlap ? LLVMBuildMemMove : LLVMBuildMemCpy)(e->builder, to, 1, from, 1, size);
    }
}
