"""What `getattr`, `globals()`, `eval` and `import_module` may give for a name that is only known at run time."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ..dialects import gradient_needs
from ..program import names
from ..program.module import Module, per_module
from . import calls, objects
from .graph import Location, call_stack
from .state import MOST_CALLEES, Interpretation
from .values import (
    MISSING,
    AbstractValue,
    Choice,
    Class,
    EvaluatedCall,
    Function,
    Instance,
    Library,
    Unknown,
    is_code,
    options_of,
    tensors_in,
)

_SETTING = re.compile(r":\s*[\"']?(\w+)")
_PLACEHOLDER = re.compile(r"%\w|\{[^}]*\}")


def look_up(run: Interpretation, owner: AbstractValue, name: AbstractValue, site: Location) -> AbstractValue:
    """`getattr(owner, name)`."""
    if isinstance(name, Choice):
        return run.each(name, lambda option: look_up(run, owner, option, site))
    if isinstance(name, str):
        return objects.attribute(run, owner, name, site)
    if not run.looks_for_faults:
        return Unknown()
    return Unknown(
        candidates=cache(lambda: [found for each in _possible(owner) for found in _members(run, each, site)])
    )


def attribute_of_guess(run: Interpretation, guessed: Unknown, name: str, site: Location) -> Unknown:
    def candidates() -> list[AbstractValue]:
        owners = (owner for owner in _possible(guessed) if isinstance(owner, Path | Class | Instance))
        return [objects.attribute(run, owner, name, site) for owner in owners]

    return Unknown(candidates=cache(candidates))


def import_module(run: Interpretation, name: AbstractValue, site: Location) -> AbstractValue:
    """The module of that name; or else one of the package with which the name is written to start."""
    if isinstance(name, str):
        found = names.import_target(site.module, name) if all(map(str.isidentifier, name.split("."))) else None
        return Library(found) if isinstance(found, str) else found or Unknown()
    package = next(iter(_written_parts(site)), "").rpartition(".")[0]
    is_named = run.looks_for_faults and all(map(str.isidentifier, package.split(".")))
    home = names.import_target(site.module, package) if is_named else None
    if not isinstance(home, Path):
        return Unknown()
    folder = home.parent if home.name == "__init__.py" else home
    return Unknown(candidates=lambda: [*sorted(folder.glob("[!_]*.py"))[:MOST_CALLEES]])


def call_guess(run: Interpretation, guessed: Unknown, call: EvaluatedCall) -> AbstractValue:
    """Call each candidate that takes such arguments, and allow that it is none of them."""

    def call_each() -> AbstractValue:
        fitting = [callee for callee in _possible(guessed) if _takes(run, callee, call)]
        return calls.call_value(run, run.guess([*fitting[: MOST_CALLEES - 1], Unknown()]), call)

    if _is_worth_trying(run, call):
        return call_each()
    calls.call_unknown(run, call)
    return Unknown(candidates=cache(lambda: [option for _, option in options_of(call_each())]))


def receivers(run: Interpretation, guessed: Unknown, call: EvaluatedCall) -> AbstractValue:
    """What a method is called on: one of the candidates, or something else."""
    if not _is_worth_trying(run, call):
        return guessed
    owners = [owner for owner in _possible(guessed) if isinstance(owner, Path | Class | Instance)]
    return run.guess([*owners[: MOST_CALLEES - 1], guessed])


def _is_worth_trying(run: Interpretation, call: EvaluatedCall) -> bool:
    """Candidates are many, and show no more than they do in their own files until they meet tensors or training."""
    is_worth = run.trains or any(tensors_in(call.values()))
    run.has_skimmed |= not is_worth
    return is_worth


def _possible(value: AbstractValue) -> list[AbstractValue]:
    if isinstance(value, Unknown):
        return value.candidates() if value.candidates else []
    return [option for _, option in options_of(value)]


def _members(run: Interpretation, owner: AbstractValue, site: Location) -> list[AbstractValue]:
    every = dict.fromkeys(_names_in(run, owner, site) if run.spare_items > 0 else ())
    run.spare_items -= len(every)
    parts = _written_parts(site)
    spelled = [name for name in every if all(part in name for part in parts)]
    if not parts and (owner == site.module.path or not isinstance(owner, Path)):
        # Another module may be a collection of models. These owners hold all sorts, so the code's strings decide.
        mentioned = [name for name in spelled if any(name in _strings(module) for module in run.globals)]
        needs_mention = isinstance(owner, Library) or (isinstance(owner, Instance) and owner.layer)
        spelled = mentioned if mentioned or needs_mention else spelled
    running = {activation.function.node for activation in call_stack(run.activation)}
    found = (objects.attribute(run, owner, name, site) for name in spelled)
    return [
        member
        for member in found
        if isinstance(member, Path | Library if isinstance(owner, Library) else Path)
        or (is_code(member) and getattr(member, "node", None) not in running)
    ]


def _names_in(run: Interpretation, owner: AbstractValue, site: Location) -> Iterator[str]:
    if isinstance(owner, Path):
        yield from _public_names(site.module.project.imported(owner), set())
    elif owner == Library("fluid.layers"):  # Any other operator would be as sound as an unknown one.
        yield from sorted(gradient_needs.DEMANDING_OPERATORS)
    elif cls := owner.cls if isinstance(owner, Instance) else owner if isinstance(owner, Class) else None:
        if isinstance(owner, Instance):
            if not all(isinstance(key, str) for key in owner.attributes):
                return  # It is one of those that were set under an unknown name.
            yield from (str(key) for key, value in owner.attributes.items() if is_code(value))
        for ancestor in objects.lineage(run, cls):
            body = ancestor.node.body if isinstance(ancestor, Class) else ()
            for method in (node for node in body if isinstance(node, ast.FunctionDef)):
                if not method.name.startswith("__") and "property" not in objects.decorators(method):
                    yield method.name


def _public_names(module: Module | None, seen: set[Module]) -> Iterator[str]:
    """Those of its definitions and imports, star imports included."""
    if not module or module in seen:
        return
    seen.add(module)
    scope = module.index.globals
    for name, bindings in scope.bindings.items():
        if not name.startswith("_") and isinstance(bindings[-1], ast.FunctionDef | ast.ClassDef | ast.alias):
            yield name
    for statement in scope.star_imports:
        if isinstance(path := names.import_target(module, statement.module or "", statement.level), Path):
            yield from _public_names(module.project.imported(path), seen)


def _written_parts(site: Location) -> list[str]:
    """The fixed pieces of a name that is put together in the lookup itself, as in `"build_" + kind`."""
    node = site.node
    arguments = node.args if isinstance(node, ast.Call) else []
    is_getattr = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "getattr"
    pending: list[ast.AST] = [node.slice] if isinstance(node, ast.Subscript) else [*arguments[is_getattr:][:1]]
    parts = []
    while pending:
        match pending.pop():
            case ast.Constant(str(text)):
                parts += _PLACEHOLDER.split(text)
            case ast.BinOp(left, ast.Add(), right):
                pending += [right, left]
            case ast.BinOp(template, ast.Mod()) | ast.Call(ast.Attribute(template, "format")):
                pending.append(template)
            case ast.JoinedStr(pieces):
                pending += reversed(pieces)
    return list(filter(None, parts))


@per_module
def _strings(module: Module) -> frozenset[str]:
    """Its string constants, but those that name a tensor or a layer, and the values in YAML that it spells out."""
    labels = {keyword.value for call in module.nodes(ast.Call) for keyword in call.keywords if keyword.arg == "name"}
    constants = (node for node in ast.walk(module.tree) if isinstance(node, ast.Constant) and node not in labels)
    texts = {node.value for node in constants if isinstance(node.value, str)}
    loaded = (call.args[0] for call in module.nodes(ast.Call) if call.args and "load" in getattr(call.func, "attr", ""))
    documents = (str(node.value) for node in loaded if isinstance(node, ast.Constant))
    return frozenset(texts.union(*map(_SETTING.findall, documents)))


def _takes(run: Interpretation, callee: AbstractValue, call: EvaluatedCall) -> bool:
    """Whether Python would accept the call, as far as can be told."""
    if isinstance(callee, Class):
        callee = objects.class_member(run, objects.lineage(run, callee), "__init__", Instance(callee), call.site)
        if callee is MISSING:
            return True
    if not isinstance(callee, Function):
        return is_code(callee) or isinstance(callee, Library)
    signature = callee.node.args
    positional = [parameter.arg for parameter in signature.posonlyargs + signature.args]
    given = len(call.positional) + (callee.receiver is not MISSING)
    required = set(positional[given : len(positional) - len(signature.defaults)])
    named = {*positional[given:], *(parameter.arg for parameter in signature.kwonlyargs)}
    return bool(
        (signature.vararg or given <= len(positional))
        and (signature.kwarg or call.keywords.keys() <= named)
        and (not call.is_exact or required <= call.keywords.keys())
    )
