/* Blocks a product so that its operands are reused from cache. */
#include "base/integer.h"
#include "ir/builder.h"
#include "ir/index.h"
#include "passes/plan/planner.h"
#include "passes/tiles.h"

static bool is_row_of_constants(Value value)
{
    return value->op == OP_BROADCAST && without_reshapes(value->in[0])->op == OP_CONSTANT &&
           dim_equal(shape_count(value->in[0]->shape), dim_of(value->in[0], -1));
}

/* Sums that begin at their bias save an add for each register. */
static Value find_bias_sum(const Kernel *kernel)
{
    Value sum = NULL;
    EACH (user, kernel->body) {
        for (int i = 0; i < (*user)->in_count; i++) {
            if ((*user)->in[i] != kernel->hero)
                continue;
            if (sum || (*user)->op != OP_ADD || !is_row_of_constants((*user)->in[1 - i]))
                return NULL;
            sum = *user;
        }
    }
    return sum;
}

void schedule_product(const Plan *plan, Kernel *kernel)
{
    const Target *target = plan->target;
    Value hero = kernel->hero, weights = hero->in[1];
    ProductSchedule *product = &kernel->product;
    ProductShape shape = product->shape = product_shape(hero);
    int lanes = target_lanes(target, type_bytes(hero->type));
    Tile tile =
        choose_tile(hero, target, weights->op == OP_PACK ? weights->panels->width / lanes : 0);
    product->tile_rows = tile.rows;
    product->bias_sum = find_bias_sum(kernel);
    kernel->lanes = tile.vectors * lanes;
    kernel->panels =
        shape.groups > 1 ? DIM(shape.groups) : dim_ceil_div(shape.columns, DIM(kernel->lanes));

    bool has_batch = !dim_is(shape.batch, 1);
    kernel->steps = has_batch ? shape.batch : dim_ceil_div(shape.rows, DIM(tile.rows));
    kernel->step_elements = dim_mul(has_batch ? shape.rows : DIM(tile.rows), dim_of(hero, -1));

    /* Weights that fit in the first cache stay there while the rows stream past. Larger ones are
     * read a panel at a time, against a block of rows that stays in the second. */
    enum { MANY = 512 };
    double element = type_bytes(hero->type), depth = (double)dim_estimate(shape.depth, MANY);
    double weight_bytes = element * depth * (double)dim_estimate(dim_of(hero, -1), MANY);
    double tile_bytes = element * tile.rows * (double)dim_estimate(dim_of(hero->in[0], -1), MANY);
    bool weights_stay = weight_bytes <= (double)target->l1_bytes * 0.6;
    double block = (double)target->l2_bytes / 2 * shape.groups / (tile_bytes + 1);
    product->block_tiles = weights_stay ? 1 : (int64_t)block + 1;
    product->prefetches = weights->op == OP_PACK && !weights_stay && tile.rows > 1;
}
