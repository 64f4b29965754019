/* A transpose that a match has passed on its walk back, and that it applies to the other operands
 * which it meets from there on. In transpose(x + mask), the order of x is that transpose, and
 * in_order(mask) is the mask as the result sees it. */
#pragma once

#include "ir/builder.h"

typedef struct Order {
    int axes[MAX_RANK];
} Order;

Order plain_order(void);
bool is_plain(Order order);
/* The order of a transpose's operand, given that of its result. */
Order order_before(Value transpose, Order order);
Order with_last_two_exchanged(Order order, int rank);

Shape shape_in_order(Value x, Order order);
Value in_order(Builder *b, Value x, Order order);
