/* Boxes on images: cropping to them and drawing them. A box is (top, left, bottom, right), as
 * fractions of the image. */
#include "compose/formula.h"
#include "compose/indexing.h"
#include "registry/op.h"

#include <string.h>

static Value box_side(Builder *b, Value boxes, int side)
{
    ir_require_equal(b, dim_of(boxes, -1), DIM(4), "a box must have 4 coordinates");
    return ir_slice_axis(b, boxes, rank_of(boxes) - 1, DIM(side), DIM(1));
}

/* Where a crop samples one axis of its image. Each broadcasts to [boxes, height,
 * width, channels]. */
typedef struct Samples {
    Value outside, fraction;
    Value neighbours[2];
} Samples;

static bool is_nearest(Op *op)
{
    return attr_choice(op, "method", "bilinear|nearest");
}

static Samples sample_axis(Builder *b, Op *op, Value boxes, int axis, Dim from, Dim to)
{
    Shape per_box = SHAPE(dim_of(boxes, 0), DIM(1), DIM(1), DIM(1));
    Value begin = ir_reshape(b, box_side(b, boxes, axis - 1), per_box);
    Value end = ir_reshape(b, box_side(b, boxes, axis + 1), per_box);
    Value last = ir_dim(b, TYPE_F32, dim_sub(from, DIM(1)));
    Value steps = ir_dim(b, TYPE_F32, dim_sub(to, DIM(1)));
    Value i = positions_along(b, TYPE_I32, to, axis, 4);
    Formulas f = FORMULAS(b, begin, end, last, steps, i);
    Samples s;
    s.outside = compute(&f, "step = (end - begin) * last / steps;"
                            "at = fused(begin, last, float32(i) * step);"
                            "at = steps > 0 ? at : rounded_product(0.5 * (begin + end), last);"
                            "at < 0 || at > last");
    s.fraction = compute(&f, is_nearest(op) ? "at = round_away(at); 0" : "at - floor(at)");
    s.neighbours[0] = compute(&f, "int32(floor(at))");
    s.neighbours[1] = compute(&f, "int32(ceil(at))");
    return s;
}

typedef struct Crops {
    Value image; /* which one each box cuts */
    Samples y, x;
} Crops;

static const Pick crop_picks[] = {{NONE, 0}, {NONE, 1}, {NONE, 2}, {3, NONE}};

static Crops read_crops(Builder *b, Op *op, Shape images, Shape crops)
{
    Value boxes = input_of_rank(op, 1, 2);
    Value image = ir_ensure_shape(b, input(op, 2), SHAPE(dim_of(boxes, 0)));
    check_indices(b, image, images.dims[0]);
    ir_check(b, FORMULA(b, "is_finite(boxes)", boxes), "a box is not finite");
    Crops c = {ir_reshape(b, image, SHAPE(dim_of(boxes, 0), DIM(1), DIM(1), DIM(1)))};
    for (int axis = 1; axis <= 2; axis++) {
        ir_require_at_most(b, DIM(1), images.dims[axis], "the image must not be empty");
        ir_require_at_most(b, DIM(1), crops.dims[axis], "the crop size must be positive");
    }
    c.y = sample_axis(b, op, boxes, 1, images.dims[1], crops.dims[1]);
    c.x = sample_axis(b, op, boxes, 2, images.dims[2], crops.dims[2]);
    return c;
}

static Value read_corner(Builder *b, Value images, const Crops *c, int y, int x, Shape shape)
{
    Value at[] = {c->image, c->y.neighbours[y], c->x.neighbours[x]};
    return ir_convert(b, ir_gather(b, images, crop_picks, at, shape), TYPE_F32);
}

static Value interpolate(Builder *b, const Value ends[2], Value fraction)
{
    Value low = ends[0], high = ends[1];
    return FORMULA(b, "low + (high - low) * fraction", low, high, fraction);
}

static void lower_crop(Builder *b, Op *op)
{
    Value images = input_of_rank(op, 0, 4);
    Shape size = shape_input(op, 3);
    if (size.rank != 2)
        ir_fail(b, "the crop size must have 2 elements, but has %d", size.rank);
    Shape shape = SHAPE(dim_of(input(op, 1), 0), size.dims[0], size.dims[1], dim_of(images, 3));
    Crops c = read_crops(b, op, images->shape, shape);
    Value crops = read_corner(b, images, &c, 0, 0, shape);
    if (!is_nearest(op)) {
        Value rows[2], corners[2];
        for (int y = 0; y < 2; y++) {
            for (int x = 0; x < 2; x++)
                corners[x] = read_corner(b, images, &c, y, x, shape);
            rows[y] = interpolate(b, corners, c.x.fraction);
        }
        crops = interpolate(b, rows, c.y.fraction);
    }
    Value fill = ir_like(b, crops, attr_float(op, "extrapolation_value", 0));
    set_output(op, 0, ir_select(b, ir_or(b, c.y.outside, c.x.outside), fill, crops));
}

static void lower_crop_gradient(Builder *b, Op *op)
{
    Value gradient = input_of_rank(op, 0, 4);
    Shape shape = shape_input(op, 3);
    if (shape.rank != 4)
        ir_fail(b, "the image size must have 4 elements, but has %d", shape.rank);
    ir_require_equal(b, shape.dims[3], dim_of(gradient, 3), "the channel counts must be equal");
    Crops c = read_crops(b, op, shape, gradient->shape);
    Formulas f = FORMULAS(b, gradient, c.y.outside, c.x.outside, c.y.fraction, c.x.fraction);
    Value sum = ir_full(b, TYPE_F32, shape, 0);
    int neighbours = is_nearest(op) ? 1 : 2;
    for (int y = 0; y < neighbours; y++) {
        for (int x = 0; x < neighbours; x++) {
            compute(&f, "share = c.y.outside || c.x.outside ? 0 : gradient");
            compute(&f, y ? "share *= c.y.fraction" : "share *= 1 - c.y.fraction");
            Value share = compute(&f, x ? "share * c.x.fraction" : "share * (1 - c.x.fraction)");
            Value at[] = {c.image, c.y.neighbours[y], c.x.neighbours[x]};
            sum = ir_scatter(b, OP_ADD, sum, crop_picks, at, share);
        }
    }
    set_output(op, 0, ir_convert(b, sum, attr_type(op, "T", DT_INVALID)));
}

/* [colours, channels] */
static Value read_palette(Builder *b, Op *op, Dim channels)
{
    static const float standard[10][4] = {
        {1, 1, 0, 1},       {0, 0, 1, 1},    {1, 0, 0, 1},    {0, 1, 0, 1}, {0.5F, 0, 0.5F, 1},
        {0.5F, 0.5F, 0, 1}, {0.5F, 0, 0, 1}, {0, 0, 0.5F, 1}, {0, 1, 1, 1}, {1, 0, 1, 1},
    };
    if (op->input_count > 2 && !dim_is(shape_count(input(op, 2)->shape), 0))
        return ir_slice_axis(b, input_of_rank(op, 2, 2), 1, DIM(0), channels);

    Literal *palette = literal_create(b->arena, TYPE_F32, SHAPE(DIM(10), DIM(4)));
    memcpy(palette->data, standard, sizeof standard);
    Value colours = ir_slice_axis(b, ir_constant(b, palette), 1, DIM(0), channels);
    Value is_grey = ir_dim(b, TYPE_BOOL, dim_if_equal(channels, DIM(1)));
    return FORMULA(b, "is_grey ? 1 : colours", colours, is_grey);
}

/* Each pixel takes the colour of the last box whose outline crosses it. */
static void lower_draw_boxes(Builder *b, Op *op)
{
    static const char *const sides[] = {"top", "left", "bottom", "right"};
    Value images = input_of_rank(op, 0, 4), boxes = input_of_rank(op, 1, 3);
    Dim batch =
        ir_require_equal(b, dim_of(images, 0), dim_of(boxes, 0), "batch sizes must be equal");
    Dim count = dim_of(boxes, 1);
    Value y = positions_along(b, TYPE_I32, dim_of(images, 1), 2, 4);
    Value x = positions_along(b, TYPE_I32, dim_of(images, 2), 3, 4);
    Value box = positions_along(b, TYPE_I32, count, 1, 4);
    Formulas f = FORMULAS(b, box, y, x);
    for (int side = 0; side < 4; side++) {
        Value at = ir_insert_axis(b, box_side(b, boxes, side), 3);
        Value last = ir_dim(b, TYPE_F32, dim_sub(dim_of(images, 1 + side % 2), DIM(1)));
        define(&f, sides[side], FORMULA(b, "int32(clamp(at * last, -1, last + 1))", at, last));
    }
    Value crossing = compute(&f, "within = y >= top && y <= bottom && x >= left && x <= right;"
                                 "edge = y == top || y == bottom || x == left || x == right;"
                                 "within && edge ? box : -1");
    Value winner = ir_reduce_away(b, OP_MAX, crossing, AXIS(1));
    winner = ir_ensure_shape(b, winner, SHAPE(batch, dim_of(images, 1), dim_of(images, 2)));
    Value palette = ir_convert(b, read_palette(b, op, dim_of(images, 3)), images->type);
    Value colours = ir_dim(b, TYPE_I32, dim_of(palette, 0));
    Value colour = ir_take(b, palette, 0, ir_rem(b, winner, colours));
    winner = ir_insert_axis(b, winner, 3);
    set_output(op, 0, FORMULA(b, "winner < 0 ? images : colour", winner, images, colour));
}

const OpDef boxes_ops[] = {
    {"CropAndResize", lower_crop, .inputs = 4, .size_inputs = IN(3)},
    {"CropAndResizeGradImage", lower_crop_gradient, .inputs = 4, .size_inputs = IN(3)},
    {"DrawBoundingBoxes", lower_draw_boxes, .inputs = 2},
    {"DrawBoundingBoxesV2", lower_draw_boxes, .inputs = 3},
    {0},
};
