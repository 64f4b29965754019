/* Builds instructions, inferring their shapes. The builder keeps the first error, and from then on
 * returns a poison scalar that every call accepts, so a lowering reads like its formula. Check by
 * hand only before C code indexes or divides by a result.
 *
 * What cannot be proved about sizes becomes a check. Small constants fold as they are built, and so
 * does integer arithmetic on sizes, which leaves `dims` literals. Operations that change nothing
 * return their operand. Half and bfloat16 are computed in float and rounded back. */
#pragma once

#include "base/diag.h"
#include "base/map.h"
#include "ir/ir.h"

typedef struct Builder {
    Program *program;
    Arena *arena;
    Diag *diag;
    Region *region;
    Inst *before;         /* new instructions go before this one; NULL appends */
    const Origin *origin; /* given to new instructions, and named in errors and checks */
    Value poison;
    bool trusts_sizes; /* adds no checks on sizes: a pass relies on those already there */
    Map *facts;        /* the checks, sizes and loop counters built so far */
    struct Unifier *unifier;
} Builder;

Builder builder_create(Program *program, Diag *diag);
/* Inserts before `inst` from now on, with its origin. */
void builder_move_before(Builder *b, Inst *inst);

/* Reports "node 'NAME' (Op): ..." and returns poison. Follow it with diag_hint(b->diag, ...). */
Value ir_fail(Builder *b, const char *format, ...) PRINTF_LIKE(2);
/* After an error that `size` is not a number: names the caller's symbols that keep it open. */
void ir_hint_fixed_size(Builder *b, Dim size);
bool ir_failed(const Builder *b);

/* A negative axis counts from the end. One out of range gives 1. */
Dim dim_of(Value x, int axis);
int rank_of(Value x);

/* Sources. */
Value ir_parameter(Builder *b, Type type, Shape shape);
Value ir_constant(Builder *b, const Literal *literal);
Value ir_scalar(Builder *b, Type type, double value);
Value ir_int(Builder *b, Type type, int64_t value);
Value ir_like(Builder *b, Value x, double value); /* a scalar of x's type */
Value ir_full(Builder *b, Type type, Shape shape, double value);
Value ir_iota(Builder *b, Type type, Shape shape, int axis);        /* any number type */
Value ir_dim(Builder *b, Type type, Dim value);                     /* a scalar of any type */
Value ir_dims(Builder *b, Type type, const Dim *values, int count); /* a vector of integers */

/* Elementwise. Operands have one type, and broadcast as in NumPy. */
Value ir_unary(Builder *b, Opcode op, Value x);
Value ir_binary(Builder *b, Opcode op, Value x, Value y); /* comparisons too */
#define X(enumerator, name, ...) Value ir_##name(Builder *b, Value x);
UNARY_OPS(X)
#undef X
#define X(enumerator, name, ...) Value ir_##name(Builder *b, Value x, Value y);
BINARY_OPS(X)
#undef X
Value ir_gt(Builder *b, Value x, Value y);
Value ir_ge(Builder *b, Value x, Value y);
Value ir_select(Builder *b, Value condition, Value then, Value otherwise);
Value ir_convert(Builder *b, Value x, Type type);
/* The same, but a float made from sizes, such as floor(float(h) * 0.5), comes back as a size. A
 * check then keeps those sizes within what the float holds exactly, which is 2^24 for float32. */
Value ir_convert_sizes(Builder *b, Value x, Type type);
Value ir_bitcast(Builder *b, Value x, Type type);
Value ir_widen(Builder *b, Value x); /* half and bfloat16 become float; the rest stay */
Value ir_clamp(Builder *b, Value x, Value low, Value high);
Value ir_rsqrt(Builder *b, Value x);
Value ir_is_nan(Builder *b, Value x);
/* The result has the type of `zero`. For axes and blocks, see compose/quantization.h. */
Value ir_quantize(Builder *b, Value x, Value scale, Value zero);
Value ir_dequantize(Builder *b, Value x, Value scale, Value zero);
Value ir_rescale(Builder *b, Value x, Value multiplier, Value shift);
Value ir_peek(Builder *b, Value address, Value is_wanted);
/* Round as Python does, for integers and floats; on sizes they stay in the dimension algebra. */
Value ir_floor_div(Builder *b, Value x, Value y);
Value ir_floor_mod(Builder *b, Value x, Value y);

/* Movement. Axes are not negative. */
Shape ir_broadcast_shape(Builder *b, Shape x, Shape y);
Value ir_broadcast(Builder *b, Value x, Shape shape); /* as in NumPy */
/* Axis a of x becomes axis axes[a] of the result. */
Value ir_broadcast_axes(Builder *b, Value x, Shape shape, const int *axes);
Value ir_reshape(Builder *b, Value x, Shape shape);
Value ir_flatten(Builder *b, Value x);
Value ir_insert_axis(Builder *b, Value x, int axis);
Value ir_drop_axes(Builder *b, Value x, AxisSet axes); /* each of size 1 */
Value ir_transpose(Builder *b, Value x, const int *permutation);
Value ir_move_axis(Builder *b, Value x, int from, int to);
Value ir_slice(Builder *b, Value x, const Range *ranges, Shape shape);
Value ir_slice_axis(Builder *b, Value x, int axis, Dim start, Dim size);
Value ir_reverse(Builder *b, Value x, AxisSet axes);
Value ir_pad(Builder *b, Value x, const Padding *padding, Value fill);
Value ir_pad_axis(Builder *b, Value x, int axis, Dim low, Dim high, Value fill);
Value ir_concat(Builder *b, const Value *parts, int count, int axis);
Value ir_stack(Builder *b, const Value *parts, int count, int axis);
/* x under another spelling of its shape, checked to be equal. */
Value ir_ensure_shape(Builder *b, Value x, Shape shape);

/* Indexed. Here a Pick's `operand` counts within `indices`, which are integers of any type that
 * broadcast to `shape`, or to the shape of `updates`. None of these checks an index. */
Value ir_gather(Builder *b, Value x, const Pick *picks, const Value *indices, Shape shape);
Value ir_scatter(Builder *b, Opcode combine, Value x, const Pick *picks, const Value *indices,
                 Value updates);
/* NumPy's take: the shape of `indices` replaces `axis`. ir_put is its inverse. */
Value ir_take(Builder *b, Value x, int axis, Value indices);
Value ir_put(Builder *b, Opcode combine, Value x, int axis, Value indices, Value updates);
/* NumPy's take_along_axis. */
Value ir_take_along(Builder *b, Value x, int axis, Value indices);
/* `starts` has a scalar for each axis, or NULL for 0. */
Value ir_dynamic_update(Builder *b, Value x, const Value *starts, Value update);
Value ir_argsort(Builder *b, Value x);
Value ir_argsort_first(Builder *b, Value x, Dim count);
/* `im` may be NULL. compose/fourier.h is the usual way to this. */
Value ir_fourier(Builder *b, Value roots, Value re, Value im, Dim kept);

/* Contracting. */
Value ir_reduce(Builder *b, Opcode combine, Value x, AxisSet axes);      /* keeps the axes, as 1 */
Value ir_reduce_away(Builder *b, Opcode combine, Value x, AxisSet axes); /* drops them */
Value ir_window(Builder *b, Opcode combine, Value x, const Window *windows);
Value ir_scan(Builder *b, Opcode combine, Value x, int axis);
Value ir_dot(Builder *b, Value x, Value y); /* batch axes broadcast */
Value ir_conv(Builder *b, Value x, Value filter, const Window *windows, int groups);
Dim window_output_size(Window window, Dim input);
/* The operands' shapes must already agree. */
Value ir_attention(Builder *b, const Value *operands, int axis, bool is_capped, bool zeroes_nan);
Value ir_pack(Builder *b, Value x, Panels panels);
/* One operand into tiles, and three out of them. */
Value ir_tile_transform(Builder *b, const Value *operands, Transform transform, Shape shape);

/* Checks. A condition that is false whatever the symbols is an error in the program's body, and
 * a check that always fails in a region, which may never run. `what` says what went wrong. */
void ir_check(Builder *b, Value condition, const char *what); /* all of its elements */
void ir_require(Builder *b, Dim condition, const char *what);
void ir_require_at_most(Builder *b, Dim x, Dim y, const char *what);
/* For an extent whose positions, or whose own value, are kept as int32. */
void ir_require_int32(Builder *b, Dim extent);
Dim ir_require_equal(Builder *b, Dim x, Dim y, const char *what); /* returns the simpler one */

/* For a condition that the graph does not ask for, but its compiled form does. Compiling
 * says so. */
void ir_limit(Builder *b, Dim condition, const char *what);

/* Unification. The builder learns the equalities between the caller's sizes that it checks outside
 * every region. Where it has learned some, build the program again: inherit them first, which also
 * defines the entry symbols, and give each parameter its unified shape. */
bool ir_has_learned(const Builder *b);
void ir_inherit_equalities(Builder *b, const Builder *earlier);
Dim ir_unified(const Builder *b, Dim size);
Value ir_with_unified_shape(Builder *b, Value x);

/* What is known before the run. Each gives NULL, and no error, where the value is not. */
const Literal *ir_known_literal(Builder *b, Value x); /* evaluates whatever it takes */
const Dim *ir_known_dims(Builder *b, Value x);        /* each element of integers or bools */
bool ir_is_known_at_shape_time(Value x);
/* The value of one element that x, which has one too, merely moves or widens; or else x. */
Value ir_source_of(Builder *b, Value x);
/* A size that no element of x exceeds, where the way x is computed gives one. */
bool ir_known_bound(Builder *b, Value x, Dim *bound);

/* An integer scalar as a size: its expression where it has one, and otherwise a new symbol, checked
 * to lie between 0 and `bound`. A value known at shape time ignores the bound. */
Dim ir_size(Builder *b, Value x, Dim bound);

/* A loop: begin, build the body from `state`, and end. `state` then holds the results. */
typedef struct Loop {
    Inst *inst;
    Value *state;
    Value index; /* counted loops: an int32 scalar */
    Value limit;
    int count;
    Inst *resume; /* where the builder was */
} Loop;

Loop ir_while_begin(Builder *b, Value go, Value *state, int count);
void ir_while_end(Builder *b, Loop *loop, Value go_on);
/* Lets ir_known_bound take a parameter to lie from 0 to below `limit`, from before the loop. */
void ir_note_counter(Builder *b, Value parameter, Value limit);
/* Runs `trips` times, an integer scalar. */
Loop ir_for_begin(Builder *b, Value trips, Value *state, int count);
void ir_for_end(Builder *b, Loop *loop);

/* The body assigns the next values to `state`. */
#define IR_FOR(b, loop, trips, state, count) \
    for (Loop loop = ir_for_begin(b, trips, state, count); (loop).inst; ir_for_end(b, &(loop)))

/* A choice: add branches, enter each as often as needed to build it and to yield, then end. */
typedef struct Choice {
    Inst *inst;
    Inst *resume;
} Choice;

Choice ir_case_begin(Builder *b, Value selector, int branch_count);
void ir_case_enter(Builder *b, const Choice *choice, int branch);
void ir_case_yield(Builder *b, Value x);
Value *ir_case_end(Builder *b, const Choice *choice);

/* From the first of `count` positions `step` apart to the last, both included. */
Dim strided_extent(Dim count, int64_t step);
