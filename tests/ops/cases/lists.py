"""TensorLists, Optionals, and the sums of both."""

from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf
from oracle import Build, Cases, R, f32, i32, i64

from cases.control_flow import NO, THREE, YES, repeat, triangle, with_gradient

T: TypeAlias = tf.Tensor
F = tf.float32


def empty(dtype: Any = F, limit: int = -1) -> T:
    return R.EmptyTensorList(element_shape=-1, max_num_elements=limit, element_dtype=dtype)


def reserve(n: Any, shape: Any = -1, dtype: Any = F) -> T:
    return R.TensorListReserve(element_shape=shape, num_elements=n, element_dtype=dtype)


def of(x: T) -> T:
    return R.TensorListFromTensor(tensor=x, element_shape=-1)


def push(items: T, *elements: T) -> T:
    for x in elements:
        items = R.TensorListPushBack(input_handle=items, tensor=x)
    return items


def pop(items: T, dtype: Any = F) -> Any:
    return R.TensorListPopBack(input_handle=items, element_shape=-1, element_dtype=dtype)


def put(items: T, i: Any, x: T, grows: bool = False) -> T:
    return R.TensorListSetItem(
        input_handle=items, index=i, item=x, resize_if_index_out_of_bounds=grows
    )


def get(items: T, i: Any, shape: Any = -1, dtype: Any = F) -> T:
    return R.TensorListGetItem(
        input_handle=items, index=i, element_shape=shape, element_dtype=dtype
    )


def stack(items: T, dtype: Any = F, count: int = -1) -> T:
    return R.TensorListStack(
        input_handle=items, element_shape=-1, element_dtype=dtype, num_elements=count
    )


def concat(items: T, unset: Any = ()) -> Any:
    return R.TensorListConcatV2(
        input_handle=items, element_shape=-1, leading_dims=i64(*unset), element_dtype=F
    )


def split(x: T, lengths: Any) -> T:
    return R.TensorListSplit(tensor=x, element_shape=-1, lengths=lengths)


def resize(items: T, n: Any) -> T:
    return R.TensorListResize(input_handle=items, size=n)


def described(x: T) -> list[Any]:
    lists = [reserve(tf.size(x), i32(-1, 2)), empty()]
    shapes = [R.TensorListElementShape(input_handle=v, shape_type=tf.int64) for v in lists]
    return [*shapes, R.TensorListLength(input_handle=lists[0]), R.Shape(input=lists[0])]


def scattered(x: T, at: T) -> list[Any]:
    lists = [
        R.TensorListScatter(tensor=x, indices=at, element_shape=-1),
        R.TensorListScatterV2(tensor=x, indices=at, element_shape=-1, num_elements=6),
        R.TensorListScatterIntoExistingList(input_handle=of(-x), tensor=x, indices=at),
    ]
    some = R.TensorListGather(
        input_handle=lists[1], indices=at - 1, element_shape=-1, element_dtype=F
    )
    return [some, *map(stack, lists)]


def pushed_to_each(x: T) -> list[Any]:
    lists = R.Pack(values=[of(x), empty()])
    lists = R.TensorListPushBackBatch(input_handles=lists, tensor=x[:2] * 2)
    return [stack(items) for items in R.Unpack(value=lists, num=2)]


def ragged_in_loop(x: T) -> list[Any]:
    items = repeat(tf.size(x), lambda i, v: push(v, x[: i + 1]), empty())
    return [*concat(items), get(items, 1), pop(items)[1]]


def nested(x: T, n: T) -> list[Any]:
    """Lists of different lengths in a list."""
    row: Build = lambda i: repeat(i, lambda k, v: push(v, x * tf.cast(k, F)), push(empty(), x))  # noqa: E731
    rows = repeat(n, lambda i, v: push(v, row(i)), empty(tf.variant))
    twice = R.AddN(inputs=[rows, R.ZerosLike(x=rows), rows])
    return [stack(get(twice, i, dtype=tf.variant)) for i in (0, 2)]


def branches(x: T, p: T) -> T:
    return stack(tf.cond(p, lambda: push(of(x), x[0] * 2), lambda: reserve(2, tf.shape(x)[1:])))


def fibonacci(x: T) -> T:
    """The first trip reads nothing, so the elements' shape is not yet known there."""

    def step(i: T, items: T) -> T:
        return put(
            items, i, tf.cond(i < 2, lambda: x, lambda: get(items, i - 1) + get(items, i - 2))
        )

    return stack(repeat(6, step, reserve(6)))


def optional(x: T, p: T) -> list[Any]:
    value = tf.cond(p, lambda: R.OptionalFromValue(components=[x, of(x)]), R.OptionalNone)
    total = R.AddN(inputs=[value, R.ZerosLike(x=value), value])

    def contents() -> T:
        y, items = R.OptionalGetValue(
            optional=total, output_types=[F, tf.variant], output_shapes=[None, []]
        )
        return y * stack(items)

    has_value = R.OptionalHasValue(optional=total)
    return [has_value, tf.cond(has_value, contents, lambda: x[1:])]


def nothing() -> Any:
    return R.OptionalGetValue(optional=R.OptionalNone(), output_types=[F], output_shapes=[[]])


def either_value(x: T, p: T) -> Any:
    some: Build = lambda y: R.OptionalFromValue(components=[y])  # noqa: E731
    value = tf.cond(p, lambda: some(x[1:]), lambda: some(-x))
    return R.OptionalGetValue(optional=value, output_types=[F], output_shapes=[None])


def unlike_branches(x: T) -> T:
    """The branches keep values of different ranks and types for their gradients."""
    square: Build = lambda y: tf.reduce_sum(tf.tanh(y[:, None] * y), 0)  # noqa: E731
    scale: Build = lambda y: y * tf.reduce_max(tf.abs(y))  # noqa: E731
    return repeat(3, lambda i, y: tf.cond(tf.equal(i, 1), lambda: square(y), lambda: scale(y)), x)


def second_gradient(x: T) -> Any:
    y = repeat(3, lambda _, z: tf.sin(z) * x, x)
    return tf.gradients(tf.gradients(y, x)[0] ** 2, x)


def add_cases(c: Cases) -> None:
    x, rows = f32(0.5, -1, 2), c.floats(3, 2)
    c.add("described", described, x)
    c.add(
        "get_and_set", lambda x, i: [get(of(x), i), stack(put(of(x), i, -x[0]))], rows, np.int32(2)
    )
    c.add("holes", lambda x: [stack(put(reserve(3), 1, x), count=3), get(reserve(2), 0, i32(2))], x)
    c.add("all_holes", lambda: [stack(reserve(n, i32(2))) for n in (0, 3)])
    c.add("integer_holes", lambda: stack(put(reserve(3, dtype=tf.int32), 1, i32(4, 5)), tf.int32))
    c.add("complex", lambda z: stack(push(of(z), z[0]), z.dtype), c.complexes(2, 2))
    c.add("pop", lambda x: (lambda v, y: [stack(push(v, -y)), y])(*pop(of(x))), rows)
    c.add(
        "resize",
        lambda x, n: [stack(resize(resize(of(x), 1), n)), stack(resize(of(x), 2))],
        x,
        THREE,
    )
    c.add("resize_after_pop", lambda x: stack(resize(pop(of(x))[0], 4)), x)
    c.add("set_beyond", lambda x, i: stack(put(pop(of(x))[0], i, x[0], True)), x, np.int32(5))
    c.add("scattered", scattered, rows, i32(3, 1, 2))
    c.add("pushed_to_each", pushed_to_each, rows)
    joined: Build = lambda a, b: R.TensorListConcatLists(input_a=a, input_b=b, element_dtype=F)  # noqa: E731
    c.add("concat_lists", lambda x: stack(joined(of(x), put(reserve(2), 1, -x[0]))), rows)
    c.add(
        "concat",
        lambda x: R.TensorListConcat(input_handle=of(x), element_dtype=F),
        c.floats(3, 2, 2),
    )
    c.add("concat_holes", lambda x: concat(put(reserve(3), 1, x), (1, 9, 4)), rows)
    c.add("split_evenly", lambda x: stack(split(x, i64(2, 2))), c.floats(4, 2))
    c.add("split", lambda x, n: [*concat(split(x, n)), get(split(x, n), 2)], rows, i64(1, 0, 2))
    c.add("ragged", lambda x: concat(push(empty(), x, x[1:], x[:0], -x)), rows)
    c.add("ragged_in_loop", ragged_in_loop, x)
    c.add("ragged_hole", lambda x: get(put(put(reserve(3), 0, x), 1, x[1:]), 2, i32(2)), x)
    c.add("nested", nested, x, THREE)
    c.add("branches", branches, rows, YES)
    c.add("other_branch", branches, rows, NO)
    c.add("fibonacci", fibonacci, x)
    c.add(
        "many_pushes", lambda x: stack(repeat(40, lambda _, v: push(v, x, -x), of(x[None]))), f32(1)
    )
    c.add(
        "limited",
        lambda x, n: stack(repeat(n, lambda _, v: push(v, x), empty(F, 50))),
        f32(1),
        np.int32(40),
    )
    c.add(
        "grows_by_setting",
        lambda x: stack(repeat(20, lambda i, v: put(v, 2 * i, x, True), empty())),
        f32(1),
    )
    c.add(
        "sum", lambda x: stack(R.AddN(inputs=[put(reserve(3), i % 2, x * i) for i in range(5)])), x
    )
    c.add("sum_of_one", lambda x: stack(R.AddN(inputs=[of(x)])), x)
    c.add(
        "ragged_sum",
        lambda x: concat(R.AddN(inputs=[put(reserve(2), i % 2, x[i % 2 :]) for i in range(3)])),
        x,
    )
    c.add("optional", optional, x, YES)
    c.add("optional_none", optional, x, NO)
    c.add("either_value", either_value, x, NO)
    c.add("unlike_branches_gradient", with_gradient(unlike_branches), x / 2)
    c.add("scan_gradient", with_gradient(lambda x: tf.scan(lambda a, y: tf.tanh(a * y), x)), rows)
    c.add("triangle_gradient", with_gradient(triangle), x)
    c.add("second_gradient", second_gradient, x)

    outside = "an index is outside the list"
    c.fails("get_outside", outside, lambda x, i: get(of(x), i), x, THREE)
    c.fails("set_outside", outside, lambda x, i: stack(put(of(x), i, x[0])), x, THREE)
    c.fails("pop_empty", "pops from an empty list", lambda x: pop(of(x))[1], f32())
    c.fails("full", "the list is full", lambda x: stack(push(empty(F, 1), x, x)), x)
    c.fails("no_shape", "no element, and no full shape", lambda: stack(reserve(2)))
    c.fails("stack_ragged", "elements differ in shape", lambda x: stack(push(empty(), x, x[1:])), x)
    c.fails("wrong_count", "`num_elements`", lambda x: stack(of(x), count=2), x)
    c.fails("split_too_little", "do not add up", lambda x, n: get(split(x, n), 0), x, i64(1, 1))
    c.fails(
        "sum_of_lengths", "different lengths", lambda x: stack(R.AddN(inputs=[of(x), of(x[1:])])), x
    )
    c.fails(
        "sum_of_shapes",
        "different shapes",
        lambda x: get(R.AddN(inputs=[push(empty(), y) for y in (x, x[1:])]), 0),
        x,
    )
    c.fails("no_value", "the optional has no value", nothing)
