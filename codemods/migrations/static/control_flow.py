"""Branches, loops and counters in a graph, and the calls that look into a running graph."""

import ast

from ....analysis.usage.branch_results import branches_differ_in_dtype
from ..engine import STATIC, Call, Decline, Example, Manual, Script, api, mapping

_FLAGS = {"yes": "bool[1] = [True]", "no": "bool[1] = [False]", "which": "int32[1] = [1]"}


def _branching_on_3(call: Call) -> str:
    """The support module's function of that name; Paddle 3's loses gradients or writes. In dygraph, Paddle's."""
    name = call.name.rpartition(".")[2]
    arguments = {
        "cond": "pred, true_fn, false_fn",
        "case": "pred_fn_pairs, default=default",
        "switch_case": "branch_index, branch_fns, default=default",
        "while_loop": "cond, body, loop_vars, is_test=is_test",
    }[name]
    is_choice = name != "while_loop" and not call.may_be_dygraph
    if is_choice and isinstance(call.node, ast.Call) and branches_differ_in_dtype(call.module, call.node):
        raise Decline("on Paddle 3 all branches must give the same dtype. Cast their results; --target 2.6 keeps this.")
    owner = "paddle.static.nn" if call.mode == "dygraph" else "support"
    return f"{owner}.{name}({arguments}, name=name)"


def _trained_through(*branchings: str) -> Script:
    """A program that trains on each expression of `h`, which needs a gradient, and `x`, which takes none."""
    return Script(f"""
        x, step, result = fluid.data("x", [None, 2]), layers.autoincreased_step_counter(), []
        odd, loss = step % 2 > 0, 0
        for number, branching in enumerate([{", ".join(f"lambda h: {each}" for each in branchings)}]):
            weight = layers.create_parameter([2], "float32", f"w{{number}}", is_bias=True)
            loss = layers.reduce_sum(layers.square(branching(x * weight + 1))) + loss
            result.append(weight)
        fluid.optimizer.SGD(0.01).minimize(loss)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        result = [exe.run(feed={{"x": np.eye(2, dtype="float32")}}, fetch_list=result) for _ in range(4)]
    """)


api(
    "layers.cond",
    "paddle.static.nn.cond",
    Example("layers.cond(yes, lambda: x * 2, lambda: x + y)", _FLAGS),
    Example(
        "def whole():\n    return layers.fill_constant([2], 'int32', 2)\n"
        "layers.cond(yes, lambda: layers.fill_constant([2], 'float32', 1), whole)",
        _FLAGS,
        modes=STATIC,
        gradients=False,
        left_on=("3",),
    ),
    Example(
        "layers.cond(pred=no, true_fn=lambda: (x, y * 2), false_fn=lambda: (y * 3, x * x))", _FLAGS, gradients=False
    ),
    Example(
        "[layers.cond(flag, lambda: layers.reduce_mean(x), lambda: x * 2) * 3 for flag in (yes, no)]",
        _FLAGS,
        gradients=False,
    ),
    Example("layers.cond(no, lambda: layers.fc(x, 3), lambda: layers.fc(y, 3, act='tanh'))", _FLAGS, modes=STATIC),
    Script("""
        step = layers.autoincreased_step_counter()
        total = layers.create_global_var([1], 1.0, "float32", persistable=True)

        def double():
            layers.assign(total * 2, total)

        def count():
            layers.increment(total)

        layers.cond(step > 2, double)
        layers.case([(step < 2, count), (step < 4, double)], count)
        shown = total + 0.5
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        result = [exe.run(fetch_list=[shown]) for _ in range(6)]
    """),
    _trained_through(
        "layers.cond(odd, lambda: x, lambda: h * 3)",
        "layers.cond(odd, lambda: h * 3, lambda: x * 2) + h",
        "layers.cond(odd, lambda: h * 3, lambda: h) + h",
        "layers.concat(layers.cond(odd, lambda: [h * 1, h * 2], lambda: [h * 3, h * h]))",
    ),
    on3=_branching_on_3,
    note="where branches return several tensors, some of them constant, 1.8.5 could lose a gradient that now flows.",
)
api(
    "layers.case",
    "paddle.static.nn.case",
    Example("layers.case([(no, lambda: x * 2), (yes, lambda: x * y)], default=lambda: y * 3)", _FLAGS),
    _trained_through("layers.case([(step > 2, lambda: x * 2), (odd, lambda: h), (step > 9, lambda: h * 2)])"),
    on3=_branching_on_3,
)
api(
    "layers.switch_case",
    "paddle.static.nn.switch_case",
    Example("layers.switch_case(which, {0: lambda: x * 2, 1: lambda: x * y}, lambda: y * 3)", _FLAGS, modes=STATIC),
    _trained_through("layers.switch_case(step, [lambda: h * 5, lambda: x * 2, lambda: h, lambda: h * 2])"),
    on3=_branching_on_3,
)
api(
    "layers.while_loop",
    "paddle.static.nn.while_loop",
    Example(
        "i, end = layers.fill_constant([1], 'int64', 0), layers.fill_constant([1], 'int64', 3)\n"
        "layers.while_loop(lambda i, h: i < end, lambda i, h: [i + 1, layers.tanh(h + y)], [i, x * 1])",
        gradients=False,
    ),
    Script("""
        x, kept = fluid.data("x", [2]), layers.create_global_var([2], 0.5, "float32", persistable=True)
        i, j, h = layers.zeros([1], "int64"), layers.zeros([1], "int64"), x * 2
        def step(count, state, total):
            _, state = layers.while_loop(lambda k, s: k <= i, lambda k, s: [k + 1, s * 0.9], [j, state])
            return [count + 1, layers.tanh(state) * h + x, total + h]
        layers.while_loop(lambda count, *_: count < 3, step, [i, h, kept])
        _, doubled = layers.while_loop(lambda count, s: count < 5, lambda count, s: [count + 1, s * 2], [i, h + 1])
        layers.while_loop(lambda count, s: count < 6, lambda count, s: [count + 1, s - 1], [i, doubled])
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        fetched = [h.name, doubled, kept, i * 1, j * 1]
        result = [exe.run(feed={"x": np.float32([1, -2])}, fetch_list=fetched) for _ in range(2)]
    """),
    on3=_branching_on_3,
    note="1.8.5's gradient through a static loop was incomplete. It is now whole where a loop variable starts with "
    "`stop_gradient = False`, and absent where it starts from constants or inputs alone.",
)
api(
    "layers.While",
    "paddle.static.nn.control_flow.While",
    """
    weight, state = layers.create_parameter([2], 'float32'), layers.fill_constant([2], 'float32', 1)
    i, end = layers.fill_constant([1], 'int64', 0), layers.fill_constant([1], 'int64', 3)
    goes_on = layers.less_than(i, end)
    with layers.While(goes_on).block():
        layers.assign(state * weight * 3, state)
        layers.less_than(layers.increment(i), end, cond=goes_on)
    state + weight
    """,
    Example(
        """
        i, end = layers.fill_constant([1], "int64", 0), layers.fill_constant([1], "int64", 3)
        total, goes_on = layers.fill_constant([6], "float32", 1.0), layers.less_than(i, end)
        with layers.While(goes_on).block():
            layers.assign(total * v + 1, total)
            layers.increment(i)
            layers.assign(layers.less_than(i, end), goes_on)
        total, i
        """,
        gradients=False,
    ),
    Example(
        """
        i, end = layers.fill_constant([1], "int64", 0), layers.fill_constant([1], "int64", 3)
        states, goes_on = layers.array_write(x * 1, i), layers.less_than(i, end)
        with layers.While(cond=goes_on).block():
            state = layers.fc(layers.array_read(states, i), 6, act="tanh")
            layers.array_write(state, layers.increment(i), states)
            layers.assign(layers.less_than(i, end), goes_on)
        layers.array_read(states, end)
        """
    ),
    on3="support.While",
    modes=STATIC,
    note="training through a variable that the loop `assign`s to differs: 1.8.5 lost part of that gradient, 2.6 has "
    "all of it, and on Paddle 3 `minimize` refuses. Tensor arrays train alike.",
)
api(
    "layers.Switch",
    "paddle.static.nn.control_flow.Switch",
    Script("""
        step = layers.cast(layers.autoincreased_step_counter(begin=0), "float32")
        rate = layers.create_global_var([1], 0.0, "float32", persistable=True, name="rate")
        late = layers.create_global_var([1], 0.0, "float32", persistable=True, name="late")
        with layers.Switch() as switch:
            with switch.case(step < 2):
                layers.assign(step * 0.1, rate)
            with switch.case(step < 4):
                layers.assign(np.array([0.5], "float32"), rate)
            with switch.default():
                layers.increment(late)
                with layers.Switch() as inner, inner.case(late > 1):
                    layers.assign(rate / 2, rate)
        doubled = rate * 2
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        result = [exe.run(fetch_list=[rate, late, doubled]) for _ in range(12)]
    """),
    Script("""
        weight = layers.create_parameter([1], "float32", is_bias=True)
        loss = layers.square(weight - 3)
        with fluid.default_main_program()._lr_schedule_guard():
            rate = layers.create_global_var([1], 0.0, "float32", persistable=True, name="warmed_up")
            step = layers.learning_rate_scheduler._decay_step_counter()
            with layers.control_flow.Switch() as switch:
                with switch.case(step < 3):
                    layers.assign(0.2 * (step / 3), rate)
                with switch.default():
                    layers.assign(layers.polynomial_decay(0.2, 8, 0.0), rate)
        fluid.optimizer.SGD(rate).minimize(loss)
        test = fluid.default_main_program().clone(for_test=True)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        result = [(exe.run(fetch_list=[loss, rate]), exe.run(test, fetch_list=[loss])) for _ in range(7)]
    """),
    on3="support.Switch",
    modes=STATIC,
)


@mapping(
    "layers.increment",
    "count = layers.fill_constant([1], 'int64', 2)\nlayers.increment(count)\ncount",
    "count = layers.fill_constant([1], 'float32', 2)\nlayers.increment(count, 0.5, False), count",
)
def increment(call: Call) -> str:
    """`paddle.increment`, which works in place; on a copy where `in_place` is false."""
    return "paddle.increment(x if in_place else paddle.assign(x), value=value)"


api(
    "layers.autoincreased_step_counter",
    "paddle.optimizer.lr.autoincreased_step_counter",
    Script("""
        counters = [layers.autoincreased_step_counter(), layers.autoincreased_step_counter("by two", 5, 2)]
        counters.append(layers.autoincreased_step_counter() * 2)
        test = fluid.default_main_program().clone(for_test=True)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        result = [exe.run(program, fetch_list=counters) for program in (None, None, test, None)]
    """),
    on3="support.autoincreased_step_counter",
    modes=STATIC,
)
api(
    "layers.Print",
    "paddle.static.Print(input, first_n=first_n, message=message, summarize=summarize,"
    " print_tensor_name=print_tensor_name, print_tensor_type=print_tensor_type, print_tensor_shape=print_tensor_shape,"
    " print_tensor_lod=print_tensor_lod, print_phase=print_phase)",
    "layers.Print(x * 2)",
    "layers.Print(x * 2, 1, 'doubled', 3, False, True, False, False, 'forward')",
    modes=STATIC,
)
api(
    "layers.py_func",
    "paddle.static.py_func",
    Example(
        """
        out = fluid.default_main_program().current_block().create_var(name="out", dtype="float32", shape=[-1, 6])
        layers.py_func(lambda x: np.tanh(x), x, out, lambda out, grad: np.array(grad) * (1 - np.square(out)), x)
        """
    ),
    on3=Manual(
        "Paddle 3 cannot call Python from a static graph. Write the function with `paddle` operations, or compute it "
        "between two runs; `--target 2.6` handles it."
    ),
    modes=STATIC,
)
