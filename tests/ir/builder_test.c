#include "tests/support/builder_bench.h"

#include "ir/verify.h"

static Value shape_of_x(Bench *t)
{
    return ir_dims(&t->builder, TYPE_I32, t->x->shape.dims, 3);
}

static void folds_shape_arithmetic(void **state)
{
    BENCH;
    Value shape = shape_of_x(t), two = ir_int(b, TYPE_I32, 2);
    Value parts[] = {ir_take(b, shape, 0, ir_int(b, TYPE_I64, 0)), ir_int(b, TYPE_I32, -1)};
    assert_dims(t, ir_stack(b, parts, 2, 0), "[n, -1]");
    assert_dims(t, ir_reverse(b, shape, AXIS(0)), "[4, m, n]");
    assert_dims(t, ir_reduce(b, OP_MUL, shape, AXIS(0)), "[4*n*m]");
    assert_dims(t, ir_scan(b, OP_ADD, shape, 0), "[n, n + m, n + m + 4]");
    assert_dims(t, ir_floor_div(b, ir_mul(b, shape, two), two), "[n, m, 4]");
    assert_dims(t, ir_ge(b, shape, ir_int(b, TYPE_I32, 0)), "[1, 1, 1]");
    assert_dims(t, ir_put(b, OP_SELECT, shape, 0, ir_int(b, TYPE_I32, 1), two), "[n, 2, 4]");
    assert_dims(t, ir_add(b, shape, ir_iota(b, TYPE_I32, shape->shape, 0)), "[n, m + 1, 6]");
    assert_int_equal(ir_convert(b, shape, TYPE_U8)->op, OP_CONVERT);
    assert_int_equal(count_in(b->region, OP_CHECK), 0);
    assert_valid(t);
}

static void finds_sizes_beside_fed_elements(void **state)
{
    BENCH;
    Value parts[] = {shape_of_x(t), ir_parameter(b, TYPE_I32, SHAPE(DIM(1)))};
    Value mixed = ir_convert(b, ir_concat(b, parts, 2, 0), TYPE_I64);
    assert_null(ir_known_dims(b, mixed));
    assert_dims(t, ir_slice_axis(b, mixed, 0, DIM(1), DIM(2)), "[m, 4]");
    Dim fed = ir_size(b, ir_slice_axis(b, mixed, 0, DIM(3), DIM(1)), t->n);
    assert_true(dim_equal(fed, ir_size(b, parts[1], t->n)));
    assert_true(dim_equal(dim_bound(fed), t->n));
    assert_valid(t);
}

/* Every operation that folds on sizes gives what it gives on the same numbers as constants. */
static void folds_sizes_as_it_folds_numbers(void **state)
{
    static Value (*const operations[])(Builder *, Value, Value) = {
        ir_add, ir_sub, ir_mul, ir_div, ir_rem,       ir_min,      ir_max,
        ir_eq,  ir_ne,  ir_lt,  ir_le,  ir_floor_div, ir_floor_mod};
    for (int64_t n = 0; n < 9; n++) {
        BENCH;
        int64_t m = n * 2 % 5;
        Value pairs[2][2];
        for (int is_static = 0; is_static < 2; is_static++) {
            Dim p = is_static ? DIM(n) : t->n, q = is_static ? DIM(m) : t->m;
            Dim left[] = {p, dim_sub(p, DIM(5)), dim_sub(DIM(3), p), p};
            Dim right[] = {q, DIM(-3), dim_add(q, DIM(1)), dim_sub(DIM(-2), q)};
            pairs[is_static][0] = ir_dims(b, TYPE_I32, left, 4);
            pairs[is_static][1] = ir_dims(b, TYPE_I32, right, 4);
        }
        for (int i = 0; i < COUNT_OF(operations); i++) {
            Value symbolic = operations[i](b, pairs[0][0], pairs[0][1]);
            assert_non_null(ir_known_dims(b, symbolic));
            Value plain = operations[i](b, pairs[1][0], pairs[1][1]);
            ir_check(b, ir_eq(b, symbolic, plain), arena_printf(*state, "operation %d", i));
        }
        assert_valid(t);
        assert_null(run_bench(t, n, m).failure);
    }
}

static void broadcasts_and_checks_once(void **state)
{
    BENCH;
    Value swapped = ir_move_axis(b, t->x, 0, 1);
    assert_shape(t, ir_add(b, t->x, swapped), "[bcast(n, m), bcast(n, m), 4]");
    ir_mul(b, swapped, t->x);
    assert_int_equal(count_in(b->region, OP_CHECK), 1);
    assert_null(run_bench(t, 0, 1).failure);
    assert_string_equal(run_bench(t, 2, 3).failure,
                        "node 'here' (Op): shapes [n, m, 4] and [m, n, 4] do not broadcast");
    assert_shape(t, ir_add(b, t->x, ir_full(b, TYPE_F32, SHAPE(DIM(3), DIM(1)), 1)), "[n, 3, 4]");
    assert_non_null(run_bench(t, 2, 2).failure);
}

static void reuses_only_earlier_checks(void **state)
{
    BENCH;
    Value first = ir_neg(b, t->x);
    ir_require_at_most(b, t->n, t->m, "late");
    builder_move_before(b, first);
    ir_require_at_most(b, t->n, t->m, "early");
    assert_int_equal(count_in(b->region, OP_CHECK), 2);
    inst_remove(first->previous);
    ir_require_at_most(b, t->n, t->m, "again");
    assert_int_equal(count_in(b->region, OP_CHECK), 2);
}

static void keeps_splats_small(void **state)
{
    BENCH;
    Value ones = ir_full(b, TYPE_F16, SHAPE(DIM(1 << 20), DIM(1 << 20)), 1);
    Value twos = ir_move_axis(b, ir_add(b, ones, ones), 0, 1);
    assert_int_equal(twos->op, OP_BROADCAST);
    assert_true(literal_real(value_as_splat(twos), 0) == 2);
    Value none = ir_slice_axis(b, t->x, 2, DIM(9), DIM(0));
    assert_true(literal_real(value_as_splat(ir_reduce(b, OP_MUL, none, AXIS(2))), 0) == 1);
    assert_valid(t);
}

static void groups_the_parts_of_a_wide_concat(void **state)
{
    enum { PARTS = 128 * 128 + 1 };
    BENCH;
    Value *parts = NEW_ARRAY(b->arena, Value, PARTS);
    for (int i = 0; i < PARTS; i++)
        parts[i] = ir_full(b, TYPE_F32, SHAPE(DIM(16)), i);
    Value all = ir_concat(b, parts, PARTS, 0);
    assert_shape(t, all, "[262160]");
    EACH_INST (inst, b->region)
        assert_in_range(inst->in_count, 0, 128);
    const Literal *joined = ir_known_literal(b, all);
    for (int i = 0; i < 16 * PARTS; i++)
        assert_int_equal(literal_int(joined, i), i / 16);
}

static void infers_shapes(void **state)
{
    BENCH;
    Value matrix = ir_parameter(b, TYPE_F32, SHAPE(DIM(4), DIM(6)));
    Value filter = ir_parameter(b, TYPE_F32, SHAPE(DIM(3), DIM(2), DIM(6)));
    Value rows = ir_parameter(b, TYPE_U8, SHAPE(DIM(2), DIM(5)));
    Window window = {DIM(3), DIM(1), DIM(1), 2, 1, 1};
    Padding padding[] = {{DIM(0)}, {DIM(1), t->n}, {.interior = 2}};
    assert_shape(t, ir_dot(b, t->x, matrix), "[n, m, 6]");
    assert_shape(t, ir_conv(b, t->x, filter, &window, 2), "[n, (m + 1)/2, 6]");
    assert_shape(t, ir_pad(b, t->x, padding, ir_like(b, t->x, 0)), "[n, n + m + 1, 10]");
    assert_shape(t, ir_take(b, t->x, 2, rows), "[n, m, 2, 5]");
    assert_shape(t, ir_broadcast_axes(b, matrix, SHAPE(DIM(6), t->n, DIM(4)), (int[]){2, 0}),
                 "[6, n, 4]");
    assert_shape(t, ir_reduce_away(b, OP_MAX, t->x, AXIS(1)), "[n, 4]");
    assert_int_equal(count_in(b->region, OP_CHECK), 0);
}

static void refuses_malformed_operands(void **state)
{
    BENCH;
    Value six = ir_parameter(b, TYPE_I32, SHAPE(DIM(6))), zero = ir_int(b, TYPE_I32, 0);
    Value none = ir_slice_axis(b, six, 0, DIM(0), DIM(0));
    Shape deep = SCALAR;
    while (deep.rank <= MAX_RANK)
        shape_push(&deep, DIM(1));
    assert_refused(t, ir_add(b, t->x, six),
                   "add needs operands of one type, but has float32 and int32");
    assert_refused(t, ir_exp(b, six), "exp is not defined for int32");
    assert_refused(t, ir_reshape(b, six, SHAPE(DIM(4))), "cannot reshape [6] to [4]");
    assert_refused(t, ir_reshape(b, six, SHAPE(DIM(-2), DIM(-3))),
                   "shape [-2, -3] has a negative size");
    assert_refused(t, ir_slice_axis(b, six, 0, DIM(4), DIM(3)),
                   "3 elements from position 4 do not lie within axis 0 of [6]");
    assert_refused(t, ir_take(b, none, 0, six), "cannot gather from an empty axis");
    assert_refused(t, ir_scan(b, OP_ADD, six, 1), "axis 1 is out of range for rank 1");
    assert_refused(t, ir_broadcast(b, zero, deep),
                   "needs a tensor of rank 17, but the limit is 16");
    assert_refused(t, ir_broadcast(b, zero, SHAPE(DIM(1 << 30), DIM(1 << 30))),
                   "shape [1073741824, 1073741824] has more than 2^48 elements");
    assert_refused(t, ir_window(b, OP_MAX, t->x, &(Window){DIM(2), .dilation = 1, .spacing = 1}),
                   "strides and dilations must be positive and below 2^31");
}

static void fails_in_a_branch_only_when_it_runs(void **state)
{
    BENCH;
    Choice choice = ir_case_begin(b, ir_dim(b, TYPE_I64, t->n), 2);
    for (int branch = 0; branch < 2; branch++) {
        ir_case_enter(b, &choice, branch);
        ir_case_yield(
            b, ir_reshape(b, ir_iota(b, TYPE_I32, SHAPE(DIM(4 + branch)), 0), SHAPE(DIM(4))));
    }
    assert_shape(t, ir_case_end(b, &choice)[0], "[4]");
    assert_null(run_bench(t, 0, 1).failure);
    assert_string_equal(run_bench(t, 7, 1).failure, "node 'here' (Op): cannot reshape [5] to [4]");
}

static void builds_counted_loops(void **state)
{
    BENCH;
    Value values[] = {ir_int(b, TYPE_I32, 0), t->x};
    Dim bound;
    IR_FOR (b, loop, ir_dim(b, TYPE_I64, t->n), values, 2) {
        assert_true(ir_known_bound(b, ir_add(b, loop.index, ir_int(b, TYPE_I32, 1)), &bound));
        values[0] = ir_add(b, values[0], loop.index);
    }
    assert_true(dim_equal(bound, t->n));
    assert_ptr_equal(values[1], t->x);
    PUSH(b->arena, b->region->yields, values[0]);
    assert_valid(t);
    assert_int_equal(literal_int(run_bench(t, 5, 1).results[0], 0), 10);
    assert_int_equal(literal_int(run_bench(t, 0, 1).results[0], 0), 0);
}

static void defines_scaled_sizes_in_the_body(void **state)
{
    BENCH;
    IR_FOR (b, loop, ir_dim(b, TYPE_I32, t->m), NULL, 0) {
        Value sizes = ir_convert(b, shape_of_x(t), TYPE_F32);
        Value scaled = ir_mul(b, ir_reduce(b, OP_MAX, sizes, AXIS(0)), ir_like(b, sizes, 1e8));
        const Symbol *symbol = dim_as_symbol(ir_size(b, ir_convert(b, scaled, TYPE_I64), DIM(0)));
        assert_int_equal(symbol->kind, SYMBOL_SHAPE);
        assert_ptr_equal(symbol->definition->region, b->program->body);
    }
    assert_valid(t);
    assert_null(run_bench(t, 5, 1).failure);
    assert_null(run_bench(t, 50, 0).failure);
    assert_string_equal(run_bench(t, 50, 1).failure,
                        "node 'here' (Op): a size exceeds its bound, 2147483647");
}

static void bounds_what_the_graph_bounds(void **state)
{
    BENCH;
    Value fed = ir_parameter(b, TYPE_I32, SCALAR);
    Value hits = ir_convert(b, ir_is_nan(b, t->x), TYPE_I32);
    Dim bound;
    assert_false(ir_known_bound(b, fed, &bound));
    assert_true(ir_known_bound(b, ir_min(b, fed, ir_int(b, TYPE_I32, 10)), &bound));
    assert_true(dim_is(bound, 10));
    assert_true(ir_known_bound(b, ir_reduce(b, OP_ADD, hits, AXIS(0) | AXIS(2)), &bound));
    assert_string_equal(dim_string(*state, bound), "4*n");
}

static void a_fraction_shrinks_a_bound(void **state)
{
    BENCH;
    Value fed = ir_min(b, ir_parameter(b, TYPE_I32, SCALAR), ir_int(b, TYPE_I32, 3000));
    Value x = ir_convert(b, fed, TYPE_F32), tenth = ir_like(b, x, 0.1);
    const Value sizes[] = {ir_mul(b, x, tenth), ir_mul(b, tenth, x), ir_div(b, x, tenth)};
    const int64_t greatest[] = {300, 300, 30000};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        Dim bound;
        assert_true(ir_known_bound(b, ir_convert(b, sizes[i], TYPE_I32), &bound));
        assert_in_range(bound.constant, greatest[i], greatest[i] + 1);
    }
}

static void verifier_rejects_broken_programs(void **state)
{
    static const char *const faults[] = {
        "invalid IR: neg %1 from node here: has an operand that is not defined here",
        "invalid IR: abs %2 from node here: has an operand of the wrong type",
        "invalid IR: abs %2 from node here: has an operand of another shape",
        "invalid IR: abs %2 from node here: mentions a symbol that is not defined here",
    };
    for (int fault = 0; fault < COUNT_OF(faults); fault++) {
        BENCH;
        Value first = ir_neg(b, t->x), second = ir_abs(b, first);
        if (fault == 0)
            first->in[0] = second;
        else if (fault == 1)
            second->type = TYPE_F64;
        else
            second->shape.dims[0] =
                fault == 2 ? t->m : symbol_create(b->program->pool, "d", SYMBOL_DATA, 0, 9)->dim;
        assert_false(program_verify(b->program, &t->diag));
        assert_string_equal(t->diag.message, faults[fault]);
    }
}

static void narrow_floats_round_to_even(void **state)
{
    (void)state;
    for (uint16_t bits = 0; bits < 0x7bff; bits++) {
        float low = half_to_float(bits), middle = (low + half_to_float(bits + 1)) / 2;
        assert_int_equal(half_from_float(-low), bits | 0x8000);
        assert_int_equal(half_from_float(middle), bits + bits % 2);
    }
    assert_int_equal(half_from_float(65520), 0x7c00);
    assert_int_equal(bfloat16_from_float(1 + 0x1p-8f), 0x3f80);
    assert_int_equal(bfloat16_from_float(1 + 0x3p-8f), 0x3f82);
    assert_true(half_to_float(0x3555) == 0x1.554p-2f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(folds_shape_arithmetic),
        TEST(finds_sizes_beside_fed_elements),
        TEST(folds_sizes_as_it_folds_numbers),
        TEST(broadcasts_and_checks_once),
        TEST(reuses_only_earlier_checks),
        TEST(keeps_splats_small),
        TEST(groups_the_parts_of_a_wide_concat),
        TEST(infers_shapes),
        TEST(refuses_malformed_operands),
        TEST(fails_in_a_branch_only_when_it_runs),
        TEST(builds_counted_loops),
        TEST(defines_scaled_sizes_in_the_body),
        TEST(bounds_what_the_graph_bounds),
        TEST(a_fraction_shrinks_a_bound),
        TEST(verifier_rejects_broken_programs),
        TEST(narrow_floats_round_to_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
