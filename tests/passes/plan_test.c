/* What the plan decides. That any plan gives right results is for the random tests of codegen. */
#include "ir/builder.h"
#include "passes/passes.h"
#include "plan/queries.h"
#include "tests/support/test.h"

static Builder *begin(Arena *arena)
{
    Diag *diag = NEW(arena, Diag);
    diag->arena = arena;
    Builder b = builder_create(program_create(arena), diag);
    return arena_copy(arena, &b, sizeof b);
}

static Dim open_size(Builder *b)
{
    Symbol *symbol = symbol_create(b->program->pool, "n", SYMBOL_ENTRY, 0, DIM_SYMBOL_LIMIT);
    PUSH(b->arena, b->program->entry_symbols, symbol);
    return symbol->dim;
}

static Value fed(Builder *b, Shape shape)
{
    Value x = ir_parameter(b, TYPE_F32, shape);
    PUSH(b->arena, b->program->inputs, ((Port){"x", .value = x}));
    return x;
}

static Value weights(Builder *b, Shape shape)
{
    Literal *literal = literal_create(b->arena, TYPE_F32, shape);
    uint64_t seed = (uint64_t)b->program->inst_count << 32;
    for (int64_t at = 0; at < literal->count; at++)
        literal_set_int(literal, at, random_between(&seed, -3, 3));
    return ir_constant(b, literal);
}

static Value relu(Builder *b, Value x)
{
    return ir_max(b, x, ir_like(b, x, 0));
}

static Value dense(Builder *b, Value x, int64_t width)
{
    Value product = ir_dot(b, x, weights(b, SHAPE(dim_of(x, -1), DIM(width))));
    return relu(b, ir_add(b, product, weights(b, SHAPE(DIM(width)))));
}

static Value convolve(Builder *b, Value x, int64_t side, int64_t channels, int groups)
{
    Window window = {DIM(side), DIM(side / 2), DIM(side / 2), 1, 1, 1};
    Shape filter = SHAPE(DIM(side), DIM(side), dim_div(dim_of(x, -1), DIM(groups)), DIM(channels));
    return ir_conv(b, x, weights(b, filter), (Window[]){window, window}, groups);
}

static const Plan *planned(Builder *b, Value y, bool exact)
{
    PUSH(b->arena, b->program->outputs, ((Port){"y"}));
    PUSH(b->arena, b->program->body->yields, y);
    Target *target = NEW(b->arena, Target);
    assert_true(target_describe(target, "x86_64-linux-gnu", "x86-64-v3", NULL, b->diag));
    for (const Pass *pass = ir_passes; pass->name; pass++)
        pass->run(b->program, &(PassContext){target, exact, b->diag});
    assert_null(b->diag->message);
    return plan_create(b->program, target, (PlanOptions){0});
}

static int count_kernels(const Plan *plan, KernelKind kind)
{
    int count = 0;
    EACH (kernel, plan->kernels)
        count += (*kernel)->kind == kind;
    return count;
}

static void a_dense_layer_is_one_kernel_that_writes_the_output(void **arena)
{
    Builder *b = begin(*arena);
    const Plan *plan = planned(b, dense(b, fed(b, SHAPE(DIM(8), DIM(64))), 64), false);
    assert_int_equal(plan->tasks.count, 1);
    assert_int_equal(count_kernels(plan, KERNEL_PRODUCT), 1);
    assert_non_null(plan->kernels.items[0]->product.bias_sum);
    assert_int_equal(plan_workspace_estimate(plan, (Assumed){1}), 0);
    assert_true(dim_is(plan->tasks.items[0]->most_parts, 1));
}

static void equal_layers_share_code_and_two_slots(void **arena)
{
    Builder *b = begin(*arena);
    Value x = fed(b, SHAPE(DIM(4), DIM(64)));
    for (int layer = 0; layer < 6; layer++)
        x = dense(b, x, 64);
    const Plan *plan = planned(b, x, false);
    assert_int_equal(plan->kernels.count, 6);
    EACH (kernel, plan->kernels)
        assert_ptr_equal((*kernel)->code, plan->kernels.items[0]);
    assert_int_equal(plan_workspace_estimate(plan, (Assumed){1}), 2 * 4 * 64 * sizeof(float));
}

static const Task *first_of_layers(Arena *arena, int layers, int64_t width)
{
    Builder *b = begin(arena);
    Value x = fed(b, SHAPE(DIM(1), DIM(width)));
    for (int layer = 0; layer < layers; layer++)
        x = dense(b, x, width);
    return planned(b, x, false)->tasks.items[0];
}

static void other_layers_push_small_weights_out_of_the_cache(void **arena)
{
    const Kernel *alone = last_kernel(first_of_layers(*arena, 1, 128));
    const Kernel *among_many = last_kernel(first_of_layers(*arena, 40, 128));
    assert_int_equal(alone->product.weights_level, 2);
    assert_int_equal(among_many->product.weights_level, 3);
    assert_true(cost_time(among_many->cost) > cost_time(alone->cost));
}

static void one_row_of_an_open_batch_shares_cold_weights_among_threads(void **arena)
{
    Builder *b = begin(*arena);
    Dim batch = open_size(b);
    Value x = fed(b, SHAPE(batch, DIM(512)));
    const Task *task = planned(b, dense(b, dense(b, x, 512), 512), false)->tasks.items[0];
    assert_true(assumed_size(task->most_parts, (Assumed){1}, NULL) >= 2);
}

static void a_value_read_at_two_places_is_stored(void **arena)
{
    Builder *b = begin(*arena);
    Value x = ir_exp(b, fed(b, SHAPE(DIM(100))));
    Value head = ir_slice_axis(b, x, 0, DIM(0), DIM(99));
    const Plan *plan = planned(b, ir_sub(b, ir_slice_axis(b, x, 0, DIM(1), DIM(99)), head), false);
    assert_int_equal(plan->kernels.count, 2);
    assert_int_equal(plan->kernels.items[0]->root->op, OP_EXP);
}

static void a_dense_block_grows_in_place(void **arena)
{
    Builder *b = begin(*arena);
    Value x = convolve(b, fed(b, SHAPE(DIM(1), DIM(8), DIM(8), DIM(16))), 1, 16, 1);
    for (int layer = 0; layer < 3; layer++)
        x = ir_concat(b, (Value[]){x, relu(b, convolve(b, x, 1, 32, 1))}, 2, 3);
    const Plan *plan = planned(b, x, false);
    assert_int_equal(plan->tasks.count, 4);
    assert_int_equal(count_kernels(plan, KERNEL_PRODUCT), 4);
    assert_int_equal(plan_workspace_estimate(plan, (Assumed){1}), 0);
}

static void a_wide_middle_runs_in_bands_at_any_batch(void **arena)
{
    Builder *b = begin(*arena);
    Dim batch = open_size(b);
    Value x = fed(b, SHAPE(batch, DIM(128), DIM(128), DIM(16)));
    x = relu(b, convolve(b, x, 1, 96, 1));
    x = relu(b, convolve(b, x, 3, 96, 96));
    const Plan *plan = planned(b, convolve(b, x, 1, 16, 1), false);
    assert_int_equal(plan->tasks.count, 1);
    assert_int_equal(plan->tasks.items[0]->stages.count, 3);
    const int64_t one_middle_image = (int64_t)128 * 128 * 96 * 4;
    assert_in_range(plan_workspace_estimate(plan, (Assumed){100}), 1, one_middle_image / 4);
}

static void exact_forbids_winograd(void **arena)
{
    for (int exact = 0; exact <= 1; exact++) {
        Builder *b = begin(*arena);
        Value x = fed(b, SHAPE(DIM(1), DIM(32), DIM(32), DIM(64)));
        const Plan *plan = planned(b, convolve(b, x, 3, 64, 1), exact);
        assert_int_equal(count_kernels(plan, KERNEL_TRANSFORM), exact ? 0 : 2);
    }
}

/* That n/2 - (n + 1)/2 is never positive takes a proof; its numeric range does not show it. */
static void a_provable_crop_is_not_padded(void **arena)
{
    Builder *b = begin(*arena);
    Dim n = open_size(b);
    Dim crop = dim_sub(dim_div(n, DIM(2)), dim_ceil_div(n, DIM(2)));
    Window window = {DIM(2), DIM(0), crop, 1, 1, 1};
    Value x = fed(b, SHAPE(DIM(1), n, DIM(3)));
    Value y = ir_conv(b, x, weights(b, SHAPE(DIM(2), DIM(3), DIM(32))), &window, 1);
    assert_int_equal(planned(b, y, true)->kernels.count, 1);
}

static void a_loop_updates_its_list_in_place(void **arena)
{
    Builder *b = begin(*arena);
    Value rows = fed(b, SHAPE(DIM(1000), DIM(16))), list = ir_exp(b, rows);
    IR_FOR (b, loop, ir_int(b, TYPE_I32, 1000), &list, 1)
        list = ir_put(b, OP_ADD, list, 0, loop.index, ir_take(b, rows, 0, loop.index));
    const Plan *plan = planned(b, list, false);
    int loops = 0;
    EACH (task, plan->tasks) {
        if ((*task)->kind != TASK_WHILE)
            continue;
        loops++;
        EACH (inner, (*task)->bodies[0])
            assert_in_range((*inner)->bytes.constant, 0, sizeof(int32_t));
    }
    assert_int_equal(loops, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_dense_layer_is_one_kernel_that_writes_the_output),
        TEST(equal_layers_share_code_and_two_slots),
        TEST(other_layers_push_small_weights_out_of_the_cache),
        TEST(one_row_of_an_open_batch_shares_cold_weights_among_threads),
        TEST(a_value_read_at_two_places_is_stored),
        TEST(a_dense_block_grows_in_place),
        TEST(a_wide_middle_runs_in_bands_at_any_batch),
        TEST(exact_forbids_winograd),
        TEST(a_provable_crop_is_not_padded),
        TEST(a_loop_updates_its_list_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
