"""Tensors and fetched arrays of shape `[1]` where Python wants a number."""

import ast

from ....analysis.usage.conversions import converted_to_numbers, converted_together, may_convert
from ....analysis.values import Kind
from ...editing.editor import Code
from ...editing.precedence import Precedence
from ..engine import DYGRAPH, Example, Script, Site, syntax


@syntax(
    "tensor-as-number",
    [ast.Call, ast.BinOp],
    may_convert,
    Example(
        """
        loss, total = layers.mean(x), 0
        total += loss.numpy()
        steps = list(range(layers.fill_constant([1], 'int64', 2)))
        float(loss), float(loss.numpy()), int(layers.shape(x)[0]), '%s %.3f' % ('loss', total / 2), steps
        """,
        modes=DYGRAPH,
    ),
    Example(
        """
        import math, struct
        losses = [layers.mean(x), layers.mean(y)]
        packed = struct.pack('iff', 1, losses[0], losses[1].numpy())
        math.fsum(losses), math.fsum(loss.numpy() for loss in losses), list(struct.unpack('iff', packed))
        """,
        modes=DYGRAPH,
    ),
    Script(
        """
        rows = fluid.data('x', [None, 1]) * 2
        (found,) = fluid.Executor(fluid.CPUPlace()).run(feed={'x': np.float32([[1], [2]])}, fetch_list=[rows])
        result = ['%d %.2f' % (place, row) for place, row in enumerate(found)]
        result += [float(found[0]), [int(found[place]) for place in range(2)], list(map(float, found))]
        result += [[int(row > 3) for row in found], [float(row) for row in found[:, :1]]]
        """
    ),
    Script(
        """
        import math
        loss = layers.mean(fluid.data('x', [None, 2]))
        exe, feed = fluid.Executor(fluid.CPUPlace()), {'x': np.float32([[1, 2]])}
        (value,) = exe.run(feed=feed, fetch_list=[loss])
        fetched = exe.run(feed=feed, fetch_list=[loss, loss * 2], return_numpy=False)
        capped = '%.2f %.2lf %.2f' % (np.exp([min(value.sum(), 100)]), max(1, value), abs(value))
        result = [capped, float(value), '%.2f' % value, math.exp(value), float(np.array(fetched[1]))]
        result.append('%d%%' % np.exp(value))
        """
    ),
    Script(
        """
        class Meter:
            total = 0.0
            def update(self, value):
                self.total += value
            def __str__(self):
                return '%.3f' % self.total
        class Trainer:
            def step(self):
                return exe.run(feed={'x': np.float32([[1, 2]])}, fetch_list=[loss, loss * 2])
        loss = layers.mean(fluid.data('x', [None, 2]))
        exe, meter, history, pattern = fluid.Executor(fluid.CPUPlace()), Meter(), [], '%s %.2f'
        values = Trainer().step()
        meter.update(values[0])
        accuracy = fluid.metrics.Accuracy()
        accuracy.update(values[0], 2)
        history.append(values[1])
        named = dict(zip('ab', values))
        result = [pattern % (name, value) for name, value in zip('ab', values)]
        result += [str(meter), '%f' % (sum(history) / 2), float(named['b']), [float(v) for k, v in named.items()]]
        result += [list(map(float, values)), '%f %f' % tuple(values), float(np.array(values[:1]))]
        result.append('%f' % accuracy.eval())
        """
    ),
    Script(
        """
        weight = layers.create_parameter([1], 'float32', 'w', default_initializer=fluid.initializer.Constant(2.5))
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(fluid.default_startup_program())
        stored = np.array(fluid.global_scope().find_var('w').get_tensor())
        (value,) = exe.run(fetch_list=[weight * 2])
        result = ['%.1f' % stored, float(np.around(value, 1)), float(np.maximum(value, 1)), float(value.round(1))]
        result += [float(np.mean([value, value], axis=0)), float(stored.ravel()), float(np.mean(value))]
        """
    ),
    Script(
        """
        weight = layers.create_parameter([1], 'float32', 'w', default_initializer=fluid.initializer.Constant(2.5))
        fluid.Executor(fluid.CPUPlace()).run(fluid.default_startup_program())
        fluid.save(fluid.default_main_program(), 'model')
        result = [float(fluid.load_program_state('model')['w']), float(fluid.executor._fetch_var('w'))]
        """
    ),
)
def tensor_as_number(site: Site) -> str | None:
    """`.item()` where a tensor or a fetched array of shape `[1]` becomes a number, which NumPy 2.4 refuses."""
    module, node = site.module, site.node
    assert isinstance(node, ast.expr)
    arrays = [value for value in converted_to_numbers(module, node) if _may_be_array(site, value)]
    for array in arrays:
        _make_number(site, array)
    container = converted_together(module, node)
    if container and _may_hold_arrays(site, container):
        code = site.editor.code(container).placed(Precedence.LAMBDA)
        numbers = f"{site.namespace.helper_name('as_numbers')}({code})"
        if isinstance(container, ast.GeneratorExp):  # It may share its parentheses with the call.
            numbers = f"({site.namespace.helper_name('as_numbers')}{code})"
        site.editor.replace(container, Code(numbers))
    elif not arrays:
        return None
    site.bind(converted=node)
    return "converted"


@syntax(
    "array-as-element",
    [ast.Assign],
    lambda node: isinstance(node.targets[0], ast.Subscript) and len(node.targets) == 1,
    Example(
        """
        losses, grid, rows = np.zeros(len('ab')), np.zeros([2, 2]), np.zeros([2, 6])
        losses[1] = layers.mean(x).numpy()
        grid[0, 1] = layers.mean(y).numpy()
        rows[1] = v.numpy()
        losses, grid, rows
        """,
        modes=DYGRAPH,
        gradients=False,
    ),
)
def array_as_element(site: Site) -> None:
    """`.item()` where an array of shape `[1]` is stored as one element of another, which NumPy 2.4 refuses."""
    node = site.node
    assert isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Subscript)
    indices = getattr(target.slice, "elts", [target.slice])
    if all(site.value_at(index).proved.is_number for index in indices):
        table = site.value_at(target.value).proved
        if table.is_a(Kind.ARRAY) and table.rank == len(indices) and _may_be_array(site, node.value):
            _make_number(site, node.value)


def _make_number(site: Site, value: ast.expr) -> None:
    code = site.editor.code(value)
    if site.value_at(value).proved.kinds <= {Kind.TENSOR, Kind.ARRAY}:
        site.editor.replace(value, Code(f"{code.placed(Precedence.ATOM)}.item()"))
    else:
        numpy = site.namespace.module_name("np")
        site.editor.replace(value, Code(f"{numpy}.asarray({code.placed(Precedence.LAMBDA)}).item()"))


def _may_be_array(site: Site, node: ast.expr) -> bool:
    """Whether a tensor, its `.numpy()` or a fetched array may reach here with its axis."""
    if isinstance(node, ast.Constant | ast.Starred):
        return False
    if isinstance(node, ast.Subscript) and (source := site.value_at(node.value).proved).is_tensor:
        return source.least_rank > 1  # An element is left 0-d here.
    value = site.value_at(node)
    return value.likely.may_have_tensor_axes or value.kind_by_use is Kind.TENSOR


def _may_hold_arrays(site: Site, container: ast.expr) -> bool:
    facts = site.value_at(container).likely
    may_have_rows = facts.is_a(Kind.ARRAY) and facts.may_be_read_tensor and facts.rank != 1
    return may_have_rows or any(item.may_have_tensor_axes for item in facts.items)
