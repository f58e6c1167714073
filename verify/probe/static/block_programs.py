"""Static programs made of blocks and named variables: fluid's, 2.6's, and 3.x's with PIR switched off."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable, Container, NamedTuple

from ..events import LatentFaultEvent
from ..graph import Graph
from ..isolation.files import NativeFiles
from ..paddle_names import IS_FLUID, core, dtype_name
from .block_graphs import BlockGraphBuilder, is_dense, stack_of

if TYPE_CHECKING:
    from ..journal import Stack

_READERS = ("read", "create_py_reader", "create_double_buffer_reader", "create_custom_reader")
_MARK = "unfluid_mark_"
_RESULTS = ("Out", "Output", "Y", "Loss", "Accuracy")


class DeclaredInput(NamedTuple):
    name: str
    dtype: str
    #: A size that is not known is -1.
    shape: list[int]
    lod_level: int = 0


class BlockProgram:
    def __init__(self, program: Any) -> None:
        self.program = program
        self._block = program.global_block()
        self._parts: dict[bool, Any] = {}

    @property
    def size(self) -> int:
        return len(self._block.ops)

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
        """What to fetch for each marked value that this program computes."""
        names = [name for op in self._block.ops if op.type in ("assign", "sum") for name in op.output_arg_names]
        return {int(name[len(_MARK) :]): name for name in names if name.startswith(_MARK)}

    def initialises(self) -> set[str]:
        """The variables that it writes from scratch: neither loaded, nor read before."""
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

    def inputs(self) -> list[DeclaredInput]:
        """What must be fed, once readers are taken out."""
        written: set[str] = set()
        needed: dict[str, None] = {}
        for op in self._block.ops:
            needed.update((name, None) for name in op.input_arg_names if name not in written)
            written.update(() if op.type in ("read", "feed") else op.output_arg_names)
        found = [self._block.var(name) for name in needed if self._block.has_var(name) and "@" not in name]
        return [
            DeclaredInput(var.name, dtype_name(var.dtype), list(var.shape), var.lod_level)
            for var in found
            if not var.persistable and is_dense(var) and (var.name not in written or var.is_data)
        ]

    def without_readers(self) -> BlockProgram:
        if not self.reader_outputs():
            return self
        return BlockProgram(self._keeping(readers=False))

    def only_readers(self) -> Any:
        return self._keeping(readers=True)

    def without_feeds_and_fetches(self) -> tuple[BlockProgram, list[str]]:
        """Of an exported program, with what it fetches."""
        fetches = sorted((op.attr("col"), op.input("X")[0]) for op in self._block.ops if op.type == "fetch")
        plain = self._without([op.type in ("feed", "fetch", *_READERS) for op in self._block.ops])
        return BlockProgram(plain), [name for _, name in fetches]

    def _keeping(self, readers: bool) -> Any:
        if readers not in self._parts:
            self._parts[readers] = self._without([(op.type in _READERS) != readers for op in self._block.ops])
        return self._parts[readers]

    def _without(self, dropped: list[bool]) -> Any:
        clone = self.program.clone()
        block = clone.global_block()
        for index in reversed(range(len(dropped))):
            if dropped[index]:
                block.desc._remove_op(index, index + 1)
                del block.ops[index]
        return clone

    def computing_only(self, value: Any, parameters: Container[str]) -> tuple[Any, Any, set[str]] | None:
        """The part that needs neither data nor weights, the value in it, and what it stores; None if the value does."""
        needing = {each.name for each in self.inputs()}
        dropped, used = [], set()
        for op in self._block.ops:
            names = [*op.input_arg_names, *op.output_arg_names]
            dropped.append(op.type in _READERS or any(name in needing or name in parameters for name in names))
            if dropped[-1]:
                needing.update(op.output_arg_names)
            else:
                used.update(names)
        stored = {name for name in used if self._block.has_var(name) and self._block.var(name).persistable}
        return None if value.name in needing else (self._without(dropped), value.name, stored)

    def constants(self) -> list[float]:
        ops = [op for block in self.program.blocks for op in block.ops]
        found = [op.attr(name) for op in ops for name in ("value", "fp32_values") if op.has_attr(name)]
        return [float(number) for each in found for number in (each if isinstance(each, list) else [each])]

    def for_evaluation(self, loss: Any) -> tuple[BlockProgram, Any]:
        """Call it before the backward pass is appended."""
        return BlockProgram(self.program.clone(for_test=True)), loss.name

    def guard_files(self, files: NativeFiles) -> None:
        for op in self._block.ops:
            if op.type in ("save", "save_combine") and op.attr("file_path"):
                if not (op.has_attr("save_to_memory") and op.attr("save_to_memory")):
                    op._set_attr("file_path", files.for_writing(op.attr("file_path")))
            elif op.type in ("load", "load_combine") and "\0" not in op.attr("file_path"):
                op._set_attr("file_path", files.for_reading(op.attr("file_path")))

    def graph(
        self, roots: list[Any], parameters: Container[str], stopped_at: Callable[[Any], Stack] | None = None
    ) -> tuple[Graph, dict[int, Any]]:
        """The forward graph, and what to fetch for each of its values.

        With `stopped_at`, which says where the program stopped a variable, it is all that a backward pass goes through.
        """
        builder = BlockGraphBuilder(parameters, stopped_at)
        builder.add_block(self._block)
        return builder.finish([getattr(root, "name", root) for root in roots])

    def gather_indices(self) -> list[tuple[Any, Stack]]:
        """What to fetch for the index of each `gather` outside inner blocks, with its line."""
        return [(op.input("Index")[0], stack_of(op)) for op in self._block.ops if op.type == "gather" and IS_FLUID]

    def latent_faults(self) -> list[LatentFaultEvent]:
        """The gradient operators that fail on Paddle 1.5 and older, though every installable version runs them."""
        found = []
        ops = [(block, op) for block in self.program.blocks for op in block.ops]
        constants = {name for _, op in ops if op.type.startswith("fill_") for name in op.output_arg_names}
        into_constant = {op.output("Out")[0] for _, op in ops if op.type == "scatter" and op.input("X")[0] in constants}
        for block, op in ops:
            integer = op.type == "expand_grad" and "int" in dtype_name(block._var_recursive(op.input("X")[0]).dtype)
            lacking = op.type == "scatter_grad" and not ("X@GRAD" in op.output_names and op.output("X@GRAD"))
            if integer or (lacking and op.input("Out@GRAD")[0].partition("@")[0] in into_constant):
                found.append(LatentFaultEvent(stack_of(op), op.type))
        return found

    def results(self) -> list[Any]:
        """The floating-point values that no operator reads."""
        used = self.uses()
        last = [op for op in self._block.ops if used.isdisjoint(op.output_arg_names) and not op.has_attr("sub_block")]
        names = [name for op in last for slot in op.output_names if slot in _RESULTS for name in op.output(slot)]
        found = [self._block.var(name) for name in dict.fromkeys(names)]
        return [var.name for var in found if is_dense(var) and not var.persistable and "float" in dtype_name(var.dtype)]

    def loss_of(self, mark: Any) -> Any:
        return next(op.input_arg_names[0] for op in self._block.ops if mark in op.output_arg_names)

    def is_state(self, fetched: Any) -> bool:
        """Whether a fetch is of a parameter, a gradient or other state, which is compared in its own right."""
        name = getattr(fetched, "name", fetched)
        var = self._block.vars.get(name) if isinstance(name, str) else None
        return var is None or var.persistable or "@GRAD" in name
