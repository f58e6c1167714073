"""Static programs made of blocks and named variables: fluid's, 2.6's, and 3.x's with PIR switched off."""

from __future__ import annotations

from typing import Any

from ..frames import parse_stack
from ..graph import ATTRIBUTES, Graph, Node, Value
from ..isolation.guard import WriteGuard
from ..versions import core, dtype_name

_BACKWARD_OR_UPDATE = 0x1 | 0x2 | 0x10  # operator roles: backward, optimize, learning-rate schedule
_READERS = ("read", "create_py_reader", "create_double_buffer_reader", "create_custom_reader")
_MARK = "unfluid_mark_"
#: Outputs that hold no data, or scratch data, once the operator has run.
_AUXILIARY = ("XShape", "Mask", "SavedMean", "SavedVariance", "ReserveSpace", "MeanOut", "VarianceOut", "StepScopes")
_RESULTS = ("Out", "Output", "Y", "Loss", "Accuracy")


class BlockProgram:
    def __init__(self, program: Any) -> None:
        self.program = program
        self._block = program.global_block()

    def mark(self, value: Any, number: int, dense_like: Any = None) -> None:
        """Copies a value under a name that survives cloning, before weight decay or clipping change it in place."""
        if self.program.current_block() is not self._block or not self._block.has_var(value.name):
            return
        copy = self._block.create_var(name=f"{_MARK}{number}", dtype=value.dtype, stop_gradient=True)
        with self.program._backward_role_guard():
            if dense_like is not None and value.type == core.VarDesc.VarType.SELECTED_ROWS:
                zeros = self._block.create_var(name=f"{copy.name}_zeros", dtype=value.dtype, stop_gradient=True)
                self._block.append_op(type="fill_zeros_like", inputs={"X": [dense_like]}, outputs={"Out": [zeros]})
                self._block.append_op(type="sum", inputs={"X": [zeros, value]}, outputs={"Out": [copy]})
            else:
                self._block.append_op(type="assign", inputs={"X": [value]}, outputs={"Out": [copy]})

    def marks(self) -> dict[int, Any]:
        names = [name for op in self._block.ops if op.type in ("assign", "sum") for name in op.output_arg_names]
        return {int(name[len(_MARK) :]): name for name in names if name.startswith(_MARK)}

    def initialises(self) -> set[str]:
        written: set[str] = set()
        others: set[str] = set()
        for op in self._block.ops:
            loads = op.type in ("load", "load_combine")
            others.update(name for name in op.input_arg_names if name not in written)
            (others if loads else written).update(op.output_arg_names)
        return written - others

    def uses(self) -> set[str]:
        return {name for block in self.program.blocks for op in block.ops for name in op.input_arg_names}

    def reader_outputs(self) -> list[str]:
        return [name for op in self._block.ops if op.type == "read" for name in op.output("Out")]

    def inputs(self) -> list[tuple[str, str, list[int], int]]:
        """Name, dtype, shape and LoD level of what must be fed, once readers are taken out."""
        written: set[str] = set()
        needed: dict[str, None] = {}
        for op in self._block.ops:
            needed.update((name, None) for name in op.input_arg_names if name not in written)
            written.update(() if op.type in ("read", "feed") else op.output_arg_names)
        found = [self._block.var(name) for name in needed if self._block.has_var(name) and "@" not in name]
        return [
            (var.name, dtype_name(var.dtype), list(var.shape), var.lod_level)
            for var in found
            if not var.persistable and _is_dense(var) and (var.name not in written or var.is_data)
        ]

    def without_readers(self) -> BlockProgram:
        if not self.reader_outputs():
            return self
        return BlockProgram(self._keeping(readers=False))

    def only_readers(self) -> Any:
        return self._keeping(readers=True)

    def _keeping(self, readers: bool) -> Any:
        clone = self.program.clone()
        block = clone.global_block()
        for index, op in reversed(list(enumerate(block.ops))):
            if (op.type in _READERS) != readers:
                block.desc._remove_op(index, index + 1)
                del block.ops[index]
        return clone

    def for_evaluation(self, loss: Any) -> tuple[BlockProgram, Any]:
        """Call it before the backward pass is appended."""
        return BlockProgram(self.program.clone(for_test=True)), loss.name

    def guard_files(self, guard: WriteGuard) -> None:
        for op in self._block.ops:
            if op.type in ("save", "save_combine") and op.attr("file_path"):
                if not (op.has_attr("save_to_memory") and op.attr("save_to_memory")):
                    op._set_attr("file_path", guard.for_writing(op.attr("file_path")))
            elif op.type in ("load", "load_combine") and "\0" not in op.attr("file_path"):
                op._set_attr("file_path", guard.for_reading(op.attr("file_path")))

    def graph(self, roots: list[Any], parameters: Any, inner_blocks: bool = False) -> tuple[Graph, dict[int, Any]]:
        """The forward graph, and what to fetch for each of its values."""
        graph = Graph()
        current: dict[str, int] = {}
        fetches: dict[str, int] = {}

        def add(block: Any, name: str) -> int:
            var = block._find_var_recursive(name)
            dense = var is not None and _is_dense(var)
            value = Value(dtype_name(var.dtype) if dense else "", var is not None and bool(var.stop_gradient))
            value.parameter = name if name in parameters else None
            current[name] = graph.add(value)
            return current[name]

        def add_operators(block: Any) -> None:
            for op in block.ops:
                if op.type in ("feed", "fetch") or (
                    op.has_attr("op_role") and op.attr("op_role") & _BACKWARD_OR_UPDATE
                ):
                    continue
                if inner_blocks and op.has_attr("sub_block"):
                    add_operators(self.program.block(op._block_attr_id("sub_block")))
                inputs = {
                    slot: [current[name] if name in current else add(block, name) for name in op.input(slot)]
                    for slot in op.input_names
                }
                slots = [slot for slot in op.output_names if slot not in _AUXILIARY]
                outputs = {slot: [add(block, name) for name in op.output(slot)] for slot in slots}
                stack = parse_stack(op.attr("op_callstack")) if op.has_attr("op_callstack") else []
                attributes = {name: op.attr(name) for name in ATTRIBUTES if op.has_attr(name)}
                graph.nodes.append(Node(op.type, stack, inputs, outputs, attributes))
                if op.type != "conditional_block":  # the branch not taken leaves its outputs empty
                    fetches.update((name, current[name]) for slot in slots for name in op.output(slot))

        add_operators(self._block)
        names = [getattr(root, "name", root) for root in roots]
        graph.roots = [current[name] for name in names if name in current]
        used = {value for node in graph.nodes for value in node.read}.union(graph.roots)
        wanted = {index: name for name, index in fetches.items() if index in used and graph.values[index].dtype}
        return graph, {index: name for index, name in wanted.items() if not graph.values[index].parameter}

    def gradient_operators(self) -> list[dict[str, Any]]:
        """The gradient operators that fail on Paddle 1.5 and older, though every installable version runs them."""
        found = []
        ops = [(block, op) for block in self.program.blocks for op in block.ops]
        constants = {name for _, op in ops if op.type.startswith("fill_") for name in op.output_arg_names}
        into_constant = {op.output("Out")[0] for _, op in ops if op.type == "scatter" and op.input("X")[0] in constants}
        for block, op in ops:
            integer = op.type == "expand_grad" and "int" in dtype_name(block._var_recursive(op.input("X")[0]).dtype)
            lacking = op.type == "scatter_grad" and not ("X@GRAD" in op.output_names and op.output("X@GRAD"))
            if integer or (lacking and op.input("Out@GRAD")[0].partition("@")[0] in into_constant):
                stack = parse_stack(op.attr("op_callstack")) if op.has_attr("op_callstack") else []
                found.append({"op": op.type, "stack": stack})
        return found

    def results(self) -> list[Any]:
        """The floating-point values that no operator reads."""
        used = self.uses()
        last = [op for op in self._block.ops if used.isdisjoint(op.output_arg_names) and not op.has_attr("sub_block")]
        names = [name for op in last for slot in op.output_names if slot in _RESULTS for name in op.output(slot)]
        found = [self._block.var(name) for name in dict.fromkeys(names)]
        return [
            var.name for var in found if _is_dense(var) and not var.persistable and "float" in dtype_name(var.dtype)
        ]

    def loss_of(self, mark: Any) -> Any:
        return next(op.input_arg_names[0] for op in self._block.ops if mark in op.output_arg_names)

    def is_state(self, fetched: Any) -> bool:
        """Whether a fetch is of a parameter, a gradient or other state, which is compared in its own right."""
        name = getattr(fetched, "name", fetched)
        var = self._block.vars.get(name) if isinstance(name, str) else None
        return var is None or var.persistable or "@GRAD" in name


def _is_dense(var: Any) -> bool:
    return str(var.type).endswith(("LOD_TENSOR", "DENSE_TENSOR"))
