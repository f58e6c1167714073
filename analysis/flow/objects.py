"""Variables, and the attributes of modules, classes and objects."""

import ast
import builtins
from functools import lru_cache, partial
from pathlib import Path

from ..dialects import fluid_api
from ..program import names
from ..program.module import Module
from ..program.scopes import Function as FunctionNode
from . import (
    building,
    calls,
    configs,
    expressions,
    fragments,
    layers,
    lookups,
    paddle_calls,
    registries,
    statements,
    sublayers,
)
from .graph import Location, Tensor
from .state import Interpretation
from .values import (
    MISSING,
    AbstractValue,
    Choice,
    Class,
    EvaluatedCall,
    Frame,
    Function,
    Instance,
    Library,
    Method,
    ModuleMembers,
    Passed,
    Super,
    Table,
    Unknown,
    plain,
)

_BUILTINS = frozenset({*dir(builtins), "xrange"})


def read(run: Interpretation, frame: Frame, name: str) -> AbstractValue:
    holder: Frame | None = frame
    while holder:
        if name in holder.variables:
            value = holder.variables[name]
            return run.narrow(value) if type(value) is Choice else value
        holder = holder.parent
    key = frame.scope, name
    if key not in run.symbols:
        symbol = names.lookup(frame.module, frame.scope, name)
        if name == "__name__":
            return "__main__" if frame.module is run.trace.module else frame.module.path.stem
        if isinstance(symbol, names.Variable):
            return _value_of(run, symbol)
        if symbol is None and run.looks_for_faults:
            symbol = fragments.assumed_meaning(run, frame.module, name)
        run.symbols[key] = _value_of(run, symbol or (f"builtins.{name}" if name in _BUILTINS else None))
    return run.symbols[key]


def write(run: Interpretation, frame: Frame, name: str, value: AbstractValue) -> None:
    if name in frame.scope.declared:
        is_global = frame.scope.declared[name].parent is None
        while frame.parent:
            frame = frame.parent
            if not is_global and name in frame.scope.bindings:
                break
    if frame.journal is run.journal:
        frame.variables[name] = value
    else:
        run.store(frame.variables, name, value)


def class_of(run: Interpretation, node: ast.ClassDef, frame: Frame) -> Class:
    if node not in run.classes or run.classes[node].frame is not frame:
        run.classes[node] = Class(node, frame)
    return run.classes[node]


def lineage(run: Interpretation, cls: Class) -> list[Class | str]:
    """The class and its ancestors, in the order in which they are searched."""
    if cls.lineage is None:
        cls.lineage = [cls]  # Ends the search if a class inherits from itself.
        found: list[Class | str] = [cls]
        for node in cls.node.bases:
            base = expressions.evaluate(run, cls.frame, node)
            if isinstance(base, Class) and run.calls_deep < calls.DEEPEST:
                run.calls_deep += 1
                found += lineage(run, base)
                run.calls_deep -= 1
            elif base != Library("builtins.object"):
                found.append(base.name if isinstance(base, Library) else "unknown")
        cls.lineage = list(dict.fromkeys(reversed(found)))[::-1]  # A shared ancestor comes after all its heirs.
    return cls.lineage


def library_base(run: Interpretation, cls: Class) -> str:
    bases = [base for base in lineage(run, cls) if isinstance(base, str)]
    return next(filter(layers.is_layer, bases), bases[0] if bases else "")


@lru_cache(maxsize=4096)
def library_member(owner: str, name: str) -> Library:
    return Library(fluid_api.member(owner, name))


def attribute(run: Interpretation, owner: AbstractValue, name: str, site: Location) -> AbstractValue:
    if name == "__dict__" and isinstance(owner, Library | Path):
        return ModuleMembers(owner)
    if name == "__name__" and isinstance(owner, Function | Class):
        return getattr(owner.node, "name", "<lambda>")
    if isinstance(owner, Library):
        return library_member(owner.name, name)
    if isinstance(owner, Table):
        return configs.attribute(run, owner, name, site)
    if isinstance(owner, Instance):
        return _instance_attribute(run, owner, name, site)
    if isinstance(owner, Unknown):
        if owner.candidates and name not in owner.parts:
            owner.parts[name] = lookups.attribute_of_guess(run, owner, name, site)
        if name in ("shape", "dtype") and name not in owner.parts:
            owner.parts[name] = plain()
        found = paddle_calls.tensor_attribute(owner.tensor, name) if owner.tensor else None
        return found or run.narrow(owner.part(name))
    if isinstance(owner, Tensor):
        return paddle_calls.tensor_attribute(owner, name) or Method(owner, name)
    if isinstance(owner, Choice):
        return run.each(owner, lambda option: attribute(run, option, name, site))
    if isinstance(owner, Path):
        return _value_of(run, names.member(site.module, owner, name))
    if isinstance(owner, Class):
        found = class_member(run, lineage(run, owner), name, owner, site)
        return Unknown() if found is MISSING else found
    if isinstance(owner, Super):
        cls = owner.receiver.cls if isinstance(owner.receiver, Instance | Table) else None
        ancestors = lineage(run, cls if cls and owner.after in lineage(run, cls) else owner.after)
        found = class_member(run, ancestors[ancestors.index(owner.after) + 1 :], name, owner.receiver, site)
        return Method(owner.receiver, name) if found is MISSING else found
    return Method(owner, name)


def set_attribute(run: Interpretation, owner: AbstractValue, name: str, value: AbstractValue, site: Location) -> None:
    if isinstance(owner, Choice):
        run.each(owner, lambda option: set_attribute(run, option, name, value, site))
    elif name == "stop_gradient" and isinstance(owner, Tensor | Unknown):
        building.set_flag(run, owner, value, site)
    elif isinstance(owner, Table):
        configs.set_attribute(run, owner, name, value)
    elif isinstance(owner, Instance | Class):
        if isinstance(owner, Class):  # If this is one side of a branch, the other keeps what the class defines.
            class_member(run, [owner], name, owner, site)
        run.store(owner.attributes, name, value)
        sublayers.assign(run, owner, value, site)
    else:
        run.escape([value])
        sublayers.lose_sight_of([value])
        if isinstance(owner, Unknown):
            run.store(owner.parts, name, value)


def class_member(
    run: Interpretation, ancestors: list[Class | str], name: str, receiver: AbstractValue, site: Location
) -> AbstractValue:
    """What the first of these classes that has it defines, bound to the receiver; else `MISSING`."""
    for cls in ancestors:
        if isinstance(cls, str):
            continue
        if name not in cls.attributes:
            bindings = cls.frame.module.index.opened_by[cls.node].bindings.get(name)
            if not bindings:
                continue
            cls.attributes[name] = Unknown()  # Ends the search if the attribute is defined by itself.
            cls.attributes[name] = _class_binding(run, cls, bindings)
            registries.note_registries(run, cls.frame.module, [cls.attributes[name]])
        member = run.narrow(cls.attributes[name])
        if isinstance(member, Choice) and any(isinstance(option, Function) for _, option in member.options):
            return run.each(member, partial(_bound, run, receiver=receiver, site=site))
        return _bound(run, member, receiver, site)
    return MISSING


def own_method(run: Interpretation, owner: AbstractValue, name: str, site: Location) -> Function | None:
    """The bound method, if this is an object of a project class that defines it."""
    cls = owner.cls if isinstance(owner, Instance) else None
    found = class_member(run, lineage(run, cls), name, owner, site) if cls else None
    return found if isinstance(found, Function) else None


def decorators(node: ast.AST) -> set[str]:
    """The last word of each: `no_grad` for `@fluid.dygraph.no_grad()`."""
    written = (getattr(decorator, "func", decorator) for decorator in getattr(node, "decorator_list", ()))
    return {getattr(decorator, "attr", None) or getattr(decorator, "id", "") for decorator in written}


def _instance_attribute(run: Interpretation, instance: Instance, name: str, site: Location) -> AbstractValue:
    if name in instance.attributes:
        return run.narrow(instance.attributes[name])
    found = class_member(run, lineage(run, instance.cls), name, instance, site) if instance.cls else MISSING
    if found is not MISSING:
        return found
    if name == "__dict__":
        return Table(instance.attributes, is_exact=False)
    if not instance.base and (fallback := own_method(run, instance, "__getattr__", site)):
        return calls.call_value(run, fallback, EvaluatedCall(site, [Passed(name)]))
    if name == "_sub_layers":
        return layers.sublayer_table(instance)
    if name in ("_w", "_scale", "_b", "_bias") and instance.base:  # The names before 1.7.
        return instance.attributes.get("bias" if name.startswith("_b") else "weight") or Unknown()
    parent = site.module.parent(site.node)
    if instance.base and isinstance(parent, ast.Call) and parent.func is site.node:
        return Method(instance, name)
    return instance.attributes.setdefault(name, Unknown())


def _class_binding(run: Interpretation, cls: Class, bindings: list[ast.AST]) -> AbstractValue:
    module = cls.frame.module
    node = next((node for node in bindings if "property" in decorators(node)), bindings[-1])
    if isinstance(node, FunctionNode):
        return Function(node, cls.frame, cls)
    if isinstance(node, ast.ClassDef):
        return class_of(run, node, cls.frame)
    value = names.assigned_value(module, node)
    if isinstance(value, ast.Name):  # As in `__call__ = forward`.
        found = class_member(run, [cls], value.id, cls, Location(module, value))
        if found is not MISSING:
            return found
    return expressions.evaluate(run, cls.frame, value) if value else Unknown()


def _bound(run: Interpretation, function: AbstractValue, receiver: AbstractValue, site: Location) -> AbstractValue:
    if not isinstance(function, Function):
        return function
    marks = decorators(function.node)
    if "classmethod" in marks and isinstance(receiver, Instance | Table):
        receiver = receiver.cls
    elif "staticmethod" in marks or (isinstance(receiver, Class) and "classmethod" not in marks):
        return function
    method = Function(function.node, function.frame, function.owner, receiver, function.defaults)
    return calls.call_value(run, method, EvaluatedCall(site, [])) if marks & {"property", "cached_property"} else method


def _value_of(run: Interpretation, symbol: names.Symbol | None) -> AbstractValue:
    if isinstance(symbol, str):
        return Library(symbol)
    if isinstance(symbol, names.Definition):
        frame = run.frame_of(symbol.module)
        node = symbol.node
        return class_of(run, node, frame) if isinstance(node, ast.ClassDef) else Function(node, frame)
    if isinstance(symbol, names.Variable) and symbol.scope.parent is None:
        frame = imported_frame(run, symbol.module)
        return run.narrow(frame.variables.setdefault(symbol.name, Unknown()))
    return symbol if isinstance(symbol, Path) else Unknown()


def imported_frame(run: Interpretation, module: Module) -> Frame:
    """A module's variables. Its top level runs when one of them is first needed."""
    frame = run.frame_of(module)
    if module not in run.executed and run.calls_deep < calls.DEEPEST:
        run.executed.add(module)
        run.calls_deep += 1
        with run.importing():
            statements.execute(run, frame, module.tree.body)
        run.calls_deep -= 1
        values = list(frame.variables.values())
        configs.note_configurations(module, values)
        registries.note_registries(run, module, values)
    return frame
