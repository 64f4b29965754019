#include "passes/prepare/axis_order.h"

#include "passes/rewrite.h"

#include <string.h>

Order plain_order(void)
{
    Order order;
    for (int axis = 0; axis < MAX_RANK; axis++)
        order.axes[axis] = axis;
    return order;
}

bool is_plain(Order order)
{
    return !memcmp(order.axes, plain_order().axes, sizeof order.axes);
}

Order order_before(Value transpose, Order order)
{
    for (int axis = 0; axis < rank_of(transpose); axis++)
        order.axes[axis] = transpose->permutation[order.axes[axis]];
    return order;
}

Order with_last_two_exchanged(Order order, int rank)
{
    int last = order.axes[rank - 1];
    order.axes[rank - 1] = order.axes[rank - 2];
    order.axes[rank - 2] = last;
    return order;
}

Shape shape_in_order(Value x, Order order)
{
    Shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = dim_of(x, order.axes[axis]);
    return shape;
}

/* A broadcast stays outermost, so that a constant still looks like one. */
Value in_order(Builder *b, Value x, Order order)
{
    if (is_plain(order))
        return x;
    return ir_broadcast(b, ir_transpose(b, unbroadcast(x), order.axes), shape_in_order(x, order));
}
