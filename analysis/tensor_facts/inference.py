"""Following an expression back through names, operators and calls."""

import ast
from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce
from itertools import islice

from ..dialects import fluid_api
from ..dialects.signatures import BindingError, Signature, parse_signature
from ..origins import Origin, class_of_self, literal, origins
from ..program.functions import returns_of
from ..program.module import Module, per_module
from ..program.names import Definition, assigned_value, find_method, qualified_name, resolve
from ..program.reaching import reaching_bindings
from ..program.scopes import Scope
from .arguments import Arguments
from .callers import invoked, passed_values, returned_values
from .facts import NOTHING, TENSOR, TensorFacts, broadcast, either, evidence, number, several
from .results import FUNCTIONS, LAYERS

# Each level takes about ten Python frames. Earlier lines are usually answered already, so few chains get this deep.
_DEEPEST = 40
_MOST_ORIGINS = 12
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_CONTAINERS = (ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.JoinedStr, ast.Constant)
_NUMBERS = {
    "builtins.len": number("int").natural(),
    "builtins.int": number("int"),
    "builtins.float": number("float"),
}
_METHODS = frozenset({"astype", "detach", "numpy", "randint", "reshape"})
_NO_TENSOR = TensorFacts(is_tensor=False)
_ASTYPE = parse_signature("dtype")
_NUMPY_ARRAY = parse_signature("object, dtype=None")
_NUMPY_FILLED = parse_signature("shape, dtype='float64'")


def tensor_facts(module: Module, node: ast.AST, *, guess: bool = False) -> TensorFacts:
    """What is certain about an expression's value.

    With `guess`, also trust what callers pass and what `self.` attributes are given, which unseen code may do
    otherwise. That is evidence, fit only for choosing between forms that are each safe.
    """
    return module.fact(("tensor facts", guess), lambda: _Inference(guess)).facts(module, node)


class _Inference:
    """One for each asking file, so that its answers do not depend on which files came before."""

    def __init__(self, guess: bool) -> None:
        self.guess = guess
        self.known: dict[ast.AST, TensorFacts] = {}
        self.depth = 0

    def facts(self, module: Module, node: ast.AST) -> TensorFacts:
        if node not in self.known and self.depth < _DEEPEST and node in module.index.parents:
            self.known[node] = NOTHING  # What a cycle sees.
            self.depth += 1
            found = origins(module, node, guess=self.guess)
            if found == [Origin(module, node)]:
                self.known[node] = self._of_origin(module, node)
            else:
                self.known[node] = self._of_any(found)
            if isinstance(node, ast.Name) and (module.scope(node), node.id) in _reshaped_in_place(module):
                self.known[node] = self.known[node].shaped(None)
            self.depth -= 1
        return self.known.get(node, NOTHING)

    def _of_any(self, candidates: Iterable[Origin]) -> TensorFacts:
        found = list(islice(candidates, _MOST_ORIGINS + 1))
        if not 0 < len(found) <= _MOST_ORIGINS:
            return NOTHING
        each = [self.facts(origin.module, origin.node) for origin in found]
        return evidence(each) if self.guess else reduce(either, each)

    def _of_origin(self, module: Module, node: ast.AST) -> TensorFacts:
        if isinstance(node, ast.Call):
            return self._called(module, node)
        if isinstance(node, ast.arg) and self.guess:
            return self._of_any(passed_values(module, node)[:_MOST_ORIGINS])
        if isinstance(node, ast.BinOp):
            return _operated(self.facts(module, node.left), node.op, self.facts(module, node.right))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return self.facts(module, node.operand).natural(False)
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and isinstance(node.ops[0], _ORDERINGS):
            left, right = self.facts(module, node.left), self.facts(module, node.comparators[0])
            return broadcast(left, right).typed("bool").natural() if left.is_tensor else NOTHING
        if isinstance(node, ast.Subscript):
            return self._indexed(module, node)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            return self._bound(module, node)
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            return number("int" if isinstance(node.value, int) else "float").natural()
        if self.guess and isinstance(node, ast.Tuple) and len(node.elts) > 1:
            return self._result(module, node)
        return _NO_TENSOR if isinstance(node, _CONTAINERS) else NOTHING

    def _bound(self, module: Module, target: ast.Name) -> TensorFacts:
        parent = module.parent(target)
        if isinstance(parent, ast.AugAssign):
            before = self._of_any(Origin(module, binding) for binding in reaching_bindings(module, target))
            return _operated(before, parent.op, self.facts(module, parent.value))
        if isinstance(parent, ast.For | ast.comprehension) and isinstance(parent.iter, ast.Call):
            is_counted = qualified_name(module, parent.iter.func) == "builtins.range"
            return number("int") if is_counted else NOTHING
        if isinstance(parent, ast.Tuple | ast.List) and not any(isinstance(n, ast.Starred) for n in parent.elts):
            packed = assigned_value(module, parent)
            return self.facts(module, packed).item(parent.elts.index(target)) if packed else NOTHING
        return NOTHING

    def _indexed(self, module: Module, node: ast.Subscript) -> TensorFacts:
        if self.guess and isinstance(key := literal(node.slice), str):
            return self._of_any(Origin(module, value) for value in _values_by_key(module).get(key, ()))
        source = self.facts(module, node.value)
        if source.items:
            return NOTHING if isinstance(node.slice, ast.Slice) else source.item(literal(node.slice))
        if not source.is_tensor:
            return NOTHING
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        picks = [part for part in parts if not isinstance(part, ast.Slice)]
        result = source.like().natural(source.is_natural)
        if any(self.facts(module, part).kind != "int" for part in picks):  # It may hold a slice or a tuple.
            return result.shaped(None, 1)
        if source.shape is None or len(parts) > len(source.shape):
            return result.shaped(None, max(max(source.least_rank, len(parts)) - len(picks), 1))
        sliced = [
            None if part.lower or part.upper or part.step else size
            for part, size in zip(parts, source.shape, strict=False)
            if isinstance(part, ast.Slice)
        ]
        return result.shaped([*sliced, *source.shape[len(parts) :]] or [1])

    def _called(self, module: Module, call: ast.Call) -> TensorFacts:
        name = qualified_name(module, call.func)
        if name is None:
            facts = self._called_method(module, call) or self._called_layer(module, call)
            if facts == NOTHING and self.guess:
                return self._of_any(value for called in invoked(module, call) for value in returned_values(called))
            return facts
        if name in FUNCTIONS:
            arguments = self._arguments(module, call, fluid_api.signature(name))
            return FUNCTIONS[name](arguments) if arguments else NOTHING
        if self.guess and name.startswith("fluid.layers.") and isinstance(module.parent(call), ast.BinOp):
            return TENSOR
        return self._called_numpy(module, call, name) or _NUMBERS.get(name, NOTHING)

    def _called_numpy(self, module: Module, call: ast.Call, name: str) -> TensorFacts | None:
        """Arrays matter for what `to_variable` and `assign` make of them."""
        if name in ("numpy.array", "numpy.asarray") and (arguments := self._arguments(module, call, _NUMPY_ARRAY)):
            written = _written_array(arguments.supplied["object"])
            return arguments.with_dtype(written) if "dtype" in arguments.supplied else written
        if name in ("numpy.zeros", "numpy.ones") and (arguments := self._arguments(module, call, _NUMPY_FILLED)):
            shape = arguments.integers("shape") or ([None] if arguments.tensor("shape").is_number else None)
            return arguments.with_dtype(_NO_TENSOR.shaped(shape))
        return TensorFacts(kind="int") if name == "numpy.random.randint" else None

    def _called_method(self, module: Module, call: ast.Call) -> TensorFacts | None:
        if not isinstance(call.func, ast.Attribute) or call.func.attr not in _METHODS:
            return None
        name, source = call.func.attr, self.facts(module, call.func.value)
        if name == "astype":
            arguments = self._arguments(module, call, _ASTYPE)
            return arguments.with_dtype(source) if arguments else NOTHING
        if name == "randint":
            is_generator = all(made.callee == "numpy.random.RandomState" for made in origins(module, call.func.value))
            return TensorFacts(kind="int") if is_generator else NOTHING
        if name == "reshape":
            return source.shaped(None)
        if not source.is_tensor:
            return NOTHING
        return source if name == "detach" else replace(source, is_tensor=False)

    def _called_layer(self, module: Module, call: ast.Call) -> TensorFacts:
        """A sublayer counts as what its class makes it, since other code does not swap it for another kind."""
        is_sublayer = isinstance(call.func, ast.Attribute) and class_of_self(module, call.func.value) is not None
        results = []
        for made in origins(module, call.func, guess=self.guess or is_sublayer)[: _MOST_ORIGINS + 1]:
            maker = resolve(made.module, made.node.func) if isinstance(made.node, ast.Call) else None
            if isinstance(maker, str) and maker in LAYERS:
                results.append(LAYERS[maker](self.facts(module, call.args[0]) if call.args else NOTHING))
            elif isinstance(maker, Definition) and isinstance(maker.node, ast.ClassDef):
                results.append(self._returned(find_method(maker, "__call__") or find_method(maker, "forward")))
            else:
                return NOTHING
        return reduce(either, results) if len(results) <= _MOST_ORIGINS else NOTHING

    def _returned(self, method: Definition | None) -> TensorFacts:
        if not method or method.node.decorator_list:
            return NOTHING
        returns = returns_of(method.module, method.node)
        if not 0 < len(returns) <= _MOST_ORIGINS:
            return NOTHING
        return reduce(either, (self._result(method.module, node.value) for node in returns))

    def _result(self, module: Module, value: ast.expr | None) -> TensorFacts:
        if isinstance(value, ast.Tuple) and len(value.elts) > 1:
            return several(*(self.facts(module, item) for item in value.elts))
        return self.facts(module, value) if value else NOTHING

    def _arguments(self, module: Module, call: ast.Call, signature: Signature | None) -> Arguments | None:
        if not signature:
            return None
        try:
            supplied = signature.bind_call(call)
        except BindingError:
            return None
        return Arguments(module, supplied, signature.defaults, signature.parameters[0], partial(self.facts, module))


@per_module
def _values_by_key(module: Module) -> dict[object, list[ast.expr]]:
    """What the file keeps under each key of any dictionary. Inputs are commonly kept under their own names."""
    pairs = [pair for table in module.nodes(ast.Dict) for pair in zip(table.keys, table.values, strict=True)]
    for statement in module.nodes(ast.Assign):
        if isinstance(target := statement.targets[0], ast.Subscript):
            pairs.append((target.slice, statement.value))
    for call in module.nodes(ast.Call):
        if qualified_name(module, call.func) in fluid_api.INPUTS:
            pairs.append((_first_argument(call, "name"), call))
    values: dict[object, list[ast.expr]] = {}
    for key, value in pairs:
        if isinstance(key, ast.Constant):
            values.setdefault(key.value, []).append(value)
    return values


@per_module
def _reshaped_in_place(module: Module) -> set[tuple[Scope, str]]:
    """The variables whose tensor `reshape(inplace=True)` gives another shape without binding them again."""
    found = set()
    for keyword in module.nodes(ast.keyword):
        call = module.parent(keyword)
        if keyword.arg == "inplace" and literal(keyword.value) is not False and isinstance(call, ast.Call):
            tensor = _first_argument(call, "x")
            rebound = {getattr(name, "id", None) for name in getattr(module.parent(call), "targets", ())}
            if isinstance(tensor, ast.Name) and tensor.id not in rebound:
                found.add((module.scope(call), tensor.id))
    return found


def _first_argument(call: ast.Call, keyword: str) -> ast.expr | None:
    return call.args[0] if call.args else next((word.value for word in call.keywords if word.arg == keyword), None)


def _operated(left: TensorFacts, operator: ast.operator, right: TensorFacts) -> TensorFacts:
    if not isinstance(operator, _ARITHMETIC):
        return NOTHING
    is_natural = left.is_natural and right.is_natural and not isinstance(operator, ast.Sub)
    if left.is_number and right.is_number:
        if "float" in (left.kind, right.kind) or isinstance(operator, ast.Div):
            return number("float").natural(is_natural)
        is_int = left.kind == right.kind == "int" and not isinstance(operator, ast.Pow)
        return number("int" if is_int else None).natural(is_natural)
    # A string's `%` and a list's `*` take tensors too.
    may_be_other = left.is_tensor is False or isinstance(operator, ast.Mod)
    if left.is_tensor or (right.is_tensor and (left.is_number or not may_be_other)):
        return broadcast(left, right).natural(is_natural)
    return NOTHING


def _written_array(node: ast.expr) -> TensorFacts:
    """The array that numpy makes of nested lists of numbers."""
    level, shape = [literal(node)], []
    while all(isinstance(value, list | tuple) and value for value in level):
        shape.append(len(level[0]))
        level = [item for value in level for item in value]
    kinds = {type(value) for value in level}
    if not shape or not kinds <= {int, float}:
        return _NO_TENSOR
    return _NO_TENSOR.shaped(shape).typed(None, "float" if float in kinds else "int")
