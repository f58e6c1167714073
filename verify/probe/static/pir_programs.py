"""Static programs in Paddle 3's default mode, where values have no names. The methods are those of `BlockProgram`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable, Container

from ..events import LatentFaultEvent
from ..frames import parse_stack
from ..graph import Graph, GraphValue, Node
from ..isolation.files import NativeFiles
from ..paddle_names import dtype_name, paddle
from .block_programs import DeclaredInput

if TYPE_CHECKING:
    from ..journal import Stack

_MARK = "unfluid_mark"
_OPTIMIZING = 2


class PirProgram:
    def __init__(self, program: Any) -> None:
        self.program = program
        self._block = program.global_block()

    @property
    def size(self) -> int:
        return len(self._block.ops)

    def mark(self, value: Any, number: int, dense_like: Any = None) -> None:
        """Copies a value by an operator whose attribute survives cloning."""
        with paddle.static.program_guard(self.program):
            if dense_like is not None and value.is_selected_row_type():
                copy = paddle._C_ops.add_n([paddle.zeros_like(dense_like), value])
            else:
                copy = paddle.assign(value)
        copy.get_defining_op().set_int_attr(_MARK, number)

    def marks(self) -> dict[int, Any]:
        return {op.attrs()[_MARK]: op.result(0) for op in self._block.ops if op.has_attr(_MARK)}

    def initialises(self) -> set[str]:
        return {op.attrs()["parameter_name"] for op in self._block.ops if op.name() == "builtin.set_parameter"}

    def uses(self) -> set[str]:
        return {op.attrs()["parameter_name"] for op in self._block.ops if op.name() == "builtin.parameter"}

    def reader_outputs(self) -> list[str]:
        return []

    def inputs(self) -> list[DeclaredInput]:
        found = [op.result(0) for op in self._block.ops if op.name() == "pd_op.data"]
        return [
            DeclaredInput(value.name, dtype_name(value.dtype), list(value.shape), _lod_level(value))
            for value in found
            if not value.persistable
        ]

    def without_readers(self) -> PirProgram:
        return self

    def computing_only(self, value: Any, parameters: Container[str]) -> tuple[Any, Any, set[str]] | None:
        mapping = paddle.pir.IrMapping()
        clone = self.program.clone(mapping)
        block, value = clone.global_block(), mapping.look_up(value)
        needing: set[Any] = set()
        dropped, stored = [], set()
        for op in block.ops:
            is_source = op.name() in ("builtin.parameter", "pd_op.data")
            is_stored = is_source and op.result(0).persistable and op.result(0).name not in parameters
            is_output = op.name() in ("pd_op.fetch", "builtin.shadow_output")
            if is_stored:
                stored.add(op.result(0).name)
            elif is_source or is_output or any(each.id in needing for each in _operands(op)):
                dropped.append(op)
                needing.update(result.id for result in op.results() if result.initialized())
        if value.id in needing:
            return None
        for op in reversed(dropped):
            block.remove_op(op)
        return clone, value, stored

    def constants(self) -> list[float]:
        found = [op.attrs()[name] for op in self._block.ops for name in ("value", "values") if op.has_attr(name)]
        return [float(number) for each in found for number in (each if isinstance(each, list) else [each])]

    def for_evaluation(self, loss: Any) -> tuple[PirProgram, Any]:
        mapping = paddle.pir.IrMapping()
        clone = self.program.clone(mapping)
        vars(clone).pop("lr_scheduler", None)
        _set_is_test(clone.global_block())
        _erase_updates(clone.global_block())
        return PirProgram(clone), mapping.look_up(loss)

    def guard_files(self, files: NativeFiles) -> None:
        """Here Paddle saves and loads through functions, which are guarded where they are defined."""

    def graph(
        self, roots: list[Any], parameters: Container[str], stopped_at: Callable[[Any], Stack] | None = None
    ) -> tuple[Graph, dict[int, Any]]:
        graph = Graph()
        indices: dict[Any, int] = {}
        results: dict[int, Any] = {}
        roots = [root for root in roots if isinstance(root, paddle.pir.Value)]
        last = max((index for index, op in enumerate(self._block.ops) if _makes_any(op, roots)), default=-1)
        for op in self._block.ops[: last + 1]:
            inputs = [indices[value.id] for value in _operands(op) if value.id in indices]
            written = [result for result in op.results() if result.initialized()]
            indices.update((result.id, graph.add(_value_of(op, result))) for result in written)
            for result in written:
                value = graph.values[indices[result.id]]
                value.stopped_at = stopped_at(result) if stopped_at else []
                value.stopped |= bool(value.stopped_at)
            results.update((indices[result.id], result) for result in written if _can_be_fetched(op, result))
            if op.name() not in ("builtin.parameter", "pd_op.data"):
                outputs = [indices[result.id] for result in written]
                stack = parse_stack(op.callstack) if op.has_attr("op_callstack") else []
                graph.nodes.append(Node(op.name().partition(".")[2], stack, {"": inputs}, {"": outputs}))
        # An attribute that became an operator of its own belongs to the line that follows it.
        for node, following in reversed(list(zip(graph.nodes, graph.nodes[1:]))):
            node.stack = node.stack or following.stack
        graph.roots = [indices[root.id] for root in roots if root.id in indices]
        used = graph.used_values()
        return graph, {index: result for index, result in results.items() if index in used}

    def gather_indices(self) -> list[tuple[Any, Stack]]:
        return []

    def latent_faults(self) -> list[LatentFaultEvent]:
        return []

    def results(self) -> list[Any]:
        last = [op for op in self._block.ops if op.num_operands() and all(each.use_empty() for each in op.results())]
        found = [each for op in last for each in op.results() if each.initialized() and each.is_dense_tensor_type()]
        return [each for each in found if not each.persistable and "float" in dtype_name(each.dtype)]

    def loss_of(self, mark: Any) -> Any:
        return mark.get_defining_op().operand_source(0)

    def is_state(self, fetched: Any) -> bool:
        if not isinstance(fetched, paddle.pir.Value):
            return True
        return bool(fetched.persistable or fetched.get_defining_op().name().endswith("_grad"))


def _value_of(op: Any, result: Any) -> GraphValue:
    parameter = op.attrs()["parameter_name"] if op.name() == "builtin.parameter" else None
    if not result.is_dense_tensor_type():
        return GraphValue(parameter=parameter)
    return GraphValue(dtype_name(result.dtype), bool(result.stop_gradient), parameter, trainable=bool(parameter))


def _can_be_fetched(op: Any, result: Any) -> bool:
    return bool(result.is_dense_tensor_type() and not result.persistable and op.name() != "pd_op.data")


def _makes_any(op: Any, values: list[Any]) -> bool:
    return any(result.is_same(value) for result in op.results() for value in values)


def _operands(op: Any) -> list[Any]:
    """What an operator reads, with what the operators in its branches or loop body read."""
    inner = [value for block in op.blocks() for inner_op in block.ops for value in _operands(inner_op)]
    return [value for value in op.operands_source() if value.initialized()] + inner


def _set_is_test(block: Any) -> None:
    for op in block.ops:
        if op.has_attr("is_test"):
            op.set_bool_attr("is_test", True)
        for inner in op.blocks():
            _set_is_test(inner)


def _erase_updates(block: Any) -> None:
    """An earlier loss of the same program may have its optimizer already, and an evaluation must not train."""
    for op in reversed(block.ops):
        if _is_training(op) and all(result.use_empty() for result in op.results()):
            op.erase()


def _is_training(op: Any) -> bool:
    """The support module gives its updates a role. Paddle's own are known by their input."""
    return bool(op.op_role == _OPTIMIZING or (op.name().endswith("_") and "param" in op.get_input_names()))


def _lod_level(value: Any) -> int:
    """Paddle 3 keeps none, so the support module notes it on the input's operation."""
    return int(value.get_defining_op().attrs().get("lod_level", 0))
