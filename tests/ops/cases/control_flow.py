"""Calls, branches and loops, as functions and as TensorFlow 1's Switch and Merge."""

from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf
from oracle import Build, Cases, R, f32, i32, reference_to

T: TypeAlias = tf.Tensor
OPEN = tf.TensorShape([None])
THREE, ZERO, YES, NO = np.int32(3), np.int32(0), np.bool_(True), np.bool_(False)


def version_1(build: Build) -> Build:
    def old(*inputs: T) -> Any:
        tf.compat.v1.disable_control_flow_v2()
        try:
            return build(*inputs)
        finally:
            tf.compat.v1.enable_control_flow_v2()

    return old


def with_gradient(build: Build) -> Build:
    def both(x: T, *rest: T) -> list[Any]:
        y = build(x, *rest)
        return [y, tf.convert_to_tensor(tf.gradients(tf.sin(y), x)[0])]

    return both


def repeat(n: Any, step: Build, x: Any, shape: Any = None) -> Any:
    """x after `step(i, x)` for each i below n."""
    shapes = shape and [tf.TensorShape([]), shape]
    return tf.while_loop(lambda i, _: i < n, lambda i, x: (i + 1, step(i, x)), [0, x], shapes)[1]


def choice(x: T, p: T) -> T:
    return tf.cond(p, lambda: tf.tanh(x) * x, lambda: x - 1)


def nested_choice(x: T, p: T, q: T) -> T:
    return tf.cond(p, lambda: choice(x * 2, q), lambda: choice(x, p) + choice(x, q))


def choice_of_sizes(x: T, p: T) -> T:
    return tf.cumsum(tf.cond(p, lambda: tf.concat([x, x], 0), lambda: tf.boolean_mask(x, x > 0)))


def dead_branch(x: T) -> T:
    return tf.cond(tf.constant(1) < 2, lambda: x, lambda: tf.strings.to_number(tf.as_string(x)))


def guarded(x: T, i: T) -> T:
    return tf.cond(i < tf.size(x), lambda: tf.gather(x, i), lambda: tf.constant(-1.0))


def powers(x: T, n: T) -> T:
    return repeat(n, lambda _, y: tf.tanh(y * x), x)


def triangle(x: T) -> T:
    """A loop in a branch in a loop, with an inner trip count that depends on the outer counter."""
    inner: Build = lambda i, y: repeat(i, lambda _, z: z * 0.9 + x, y)  # noqa: E731
    return repeat(4, lambda i, y: tf.cond(tf.equal(i, 2), lambda: -y, lambda: inner(i, y)), x)


def grows(x: T) -> T:
    return repeat(40, lambda i, y: tf.concat([y, x[:1] * tf.cast(i, x.dtype)], 0), x, OPEN)


def doubles(x: T, n: T) -> T:
    return repeat(n, lambda _, y: tf.concat([y, -y], 0), x, OPEN)


def shrinks(x: T) -> T:
    keep: Build = lambda y: [tf.boolean_mask(y, y > tf.reduce_min(y))]  # noqa: E731
    return tf.while_loop(lambda y: tf.size(y) > 2, keep, [x], [OPEN])


def broadcasts(h: T, x: T) -> T:
    return repeat(2, lambda _, y: y * x, h, OPEN)


def counted_range(x: T) -> T:
    return repeat(50, lambda i, y: y + tf.reduce_sum(tf.range(2 * i)), x)


def counts_down(x: T) -> list[Any]:
    n, y = tf.while_loop(lambda n, _: n >= 0, lambda n, y: (n - 2, y + 1), [tf.size(x), x])
    return [tf.fill([-n], 7), y]


def invariant_axis(x: T) -> T:
    body: Build = lambda i, axis, y: (i + 1, axis, tf.cumsum(y, axis))  # noqa: E731
    return tf.while_loop(lambda i, *_: i < 2, body, [0, tf.rank(x) - 1, x])[2]


def shared_condition(x: T) -> T:
    """The body reads what the condition computed."""
    halves = []

    def goes_on(y: T) -> T:
        halves.append(y / 2)
        return tf.reduce_sum(halves[0]) > 1

    return tf.while_loop(goes_on, lambda y: [tf.minimum(y, halves[0])], [x])


def references(x: T, p: T) -> list[Any]:
    """A reference through every kind of node, and one trip of a loop."""
    entered = R.RefEnter(data=reference_to(tf.ensure_shape(x, [2])), frame_name="f")
    first = R.Enter(data=p, frame_name="f")
    merges = [R.RefMerge(inputs=[entered, entered])[0], R.Merge(inputs=[first, first])[0]]
    go = R.LoopCond(input=merges[1])
    done, again = R.RefSwitch(data=merges[0], pred=go)
    nexts = [R.RefNextIteration(data=R.AssignAdd(ref=again, value=again))]
    nexts.append(R.NextIteration(data=~R.Switch(data=merges[1], pred=go)[1]))
    for merge, value in zip(merges, nexts, strict=True):
        merge.op._update_input(1, value)
    return [R.RefExit(data=done) + 0]


def merge_index(x: T, p: T) -> Any:
    no, yes = R.Switch(data=x, pred=p)
    return R.Merge(inputs=[yes * 2, no + 1])


def two_predicates(x: T, p: T, q: T) -> T:
    """The sides of an inner choice meet its predicate in another order than the outer's."""
    (not_p, if_p), (not_q, if_q) = R.Switch(data=x, pred=p), R.Switch(data=x * 2, pred=q)
    return R.Merge(inputs=[R.Merge(inputs=[if_p + if_q, not_q * if_p])[0], not_p])[0]


def called(x: T) -> Any:
    inner = tf.function(lambda a: tf.nn.top_k(a, 2))
    return tf.function(lambda a, b: [inner(a)[1], inner(b)[0], tf.as_string(a)])(x, -x)[:2]


def stateful(x: T, i: T) -> Any:
    @tf.function
    def checked(a: T) -> T:
        tf.debugging.Assert(a[0] > 0, [a])
        return a

    return tf.switch_case(i, [lambda: checked(x), lambda: checked(-x)])


def add_cases(c: Cases) -> None:
    x = f32(0.5, -1, 2)
    both: dict[str, list[Any]] = {
        "choice": [with_gradient(choice), x, YES],
        "other_choice": [with_gradient(choice), x, NO],
        "nested_choice": [with_gradient(nested_choice), x, YES, NO],
        "choice_of_sizes": [choice_of_sizes, x, NO],
        "dead_branch": [dead_branch, x],
        "guarded": [guarded, x, THREE],
        "powers": [with_gradient(powers), x, THREE],
        "no_trips": [powers, x, ZERO],
        "triangle": [triangle, x],
        "grows": [grows, x],
        "doubles": [doubles, x, THREE],
        "shrinks": [shrinks, f32(3, 1, 4, 1, 5)],
        "broadcasts": [broadcasts, f32(2), x],
        "counted_range": [counted_range, i32(1)],
        "counts_down": [counts_down, i32(1, 2, 3, 4)],
        "invariant_axis": [invariant_axis, c.floats(2, 3)],
        "complex_state": [powers, c.complexes(2) / 4, THREE],
    }
    for name, (build, *inputs) in both.items():
        c.add(name, build, *inputs)
        c.add(f"{name}_v1", version_1(build), *inputs)
    c.add("called", called, x)
    branches: Build = lambda x, i: tf.switch_case(i, [lambda: x, lambda: x[1:], lambda: -x])  # noqa: E731
    for index in (1, -1, 7):
        c.add(f"case_{index}", branches, x, np.int32(index))
    c.add("stateful_case", stateful, x, ZERO)
    c.fails("stateful_case_fails", "the assertion failed", stateful, x, np.int32(1))
    c.add("shared_condition", version_1(shared_condition), f32(9, 8))
    c.add("references", references, f32(1, 2), YES)
    c.add("merge_index", merge_index, x, NO)
    c.add("two_predicates", two_predicates, x, YES, NO)
    taken: Build = lambda x, p: R.Switch(data=x, pred=p)[1] + 1  # noqa: E731
    c.add("fetched_branch", taken, x, YES)
    c.fails("fetched_dead_branch", "its branch is not taken", taken, x, NO)
