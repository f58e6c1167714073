"""Calls that a newer Python or library refuses, and methods that went."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import partial

from ...analysis.program import names
from ...analysis.program.calls import called_name, callee_of, receiver_of, unpacks
from ...analysis.program.literals import literal
from ...analysis.program.module import Module
from .mending import Mender, Outdated
from .removed_names import REMOVALS, starred_name

_RENAMED_METHODS = {
    "tostring": ("NumPy 2.3 and Python 3.9 removed it", "tobytes"),
    "isAlive": ("Python 3.9 removed it", "is_alive"),
    **{f"iter{name}": ("only Python 2 has it", name) for name in ("items", "keys", "values")},
}
#: With the library that the file must name.
_REMOVED_METHODS = {
    "textsize": ("PIL", "Pillow 10 removed it. Take the size from `textbbox((0, 0), text)[2:]`."),
    "getsize": ("PIL", "Pillow 10 removed it from fonts. Take the size from `getbbox(text)[2:]`."),
    "itemset": ("numpy", "NumPy 2 removed it. Assign to the element."),
    "ptp": ("numpy", "NumPy 2 removed it. Call `numpy.ptp(array)`."),
    "getchildren": ("xml.etree", "Python 3.9 removed it. Call `list(element)`."),
    "getiterator": ("xml.etree", "Python 3.9 removed it. Call `iter`."),
}
_STACKS = ("stack", "vstack", "hstack", "dstack", "column_stack")
#: NumPy's functions, each with its old keyword and the new one. Without a new one, the argument goes second.
_RENAMED_KEYWORDS = {
    "reshape": ("newshape", ""),
    "unravel_index": ("dims", "shape"),
    **dict.fromkeys(("percentile", "quantile", "nanpercentile", "nanquantile"), ("interpolation", "method")),
    **dict.fromkeys(("histogram", "histogram2d", "histogramdd"), ("normed", "density")),
}
_REFUSE_ONE_ARGUMENT = {
    "numpy.fromstring": "since NumPy 2.3 it reads no bytes. Unless it gets `sep`, hand on `numpy.frombuffer`.",
    "yaml.load": "PyYAML 6 wants a loader. Unless it gets one, hand on `yaml.full_load`.",
    "yaml.load_all": "PyYAML 6 wants a loader. Unless it gets one, hand on `yaml.full_load_all`.",
}
_REFUSING_NAMES = frozenset(name.rpartition(".")[2] for name in _REFUSE_ONE_ARGUMENT)
_TELLING_WORDS = frozenset(
    {*_RENAMED_METHODS, *_REMOVED_METHODS, *_STACKS, *(old for old, _ in _RENAMED_KEYWORDS.values())}
    | {"has_key", "fromstring", "asscalar", "getargspec", "yaml", "setdefaultencoding", "reload"}
)
_REFUSES_COPY = re.compile(r"copy *= *False")


def changed_calls(module: Module) -> Iterator[Outdated]:
    if module.words.isdisjoint(_TELLING_WORDS) and not _REFUSES_COPY.search(module.text):
        return
    for call in module.nodes(ast.Call):
        name = called_name(call)
        if name in _FUNCTIONS or isinstance(call.func, ast.Name):  # A bare name may be any function's alias.
            callee = callee_of(module, call) or _unbound_callee(module, call)
            finder = _FUNCTIONS.get(callee.rpartition(".")[2])
            if finder and (found := finder(module, call, callee)):
                yield found
        if name in _METHODS and _is_foreign_method(module, call) and (found := _of_method(module, call, name)):
            yield found
    yield from _handed_on(module)


def _handed_on(module: Module) -> Iterator[Outdated]:
    """As to `map`, where the arguments cannot be seen. The calls of an alias are followed."""
    for node in module.nodes(ast.Attribute):
        parent = module.parent(node) if node.attr in _REFUSING_NAMES else None
        is_argument = isinstance(parent, ast.keyword) or (isinstance(parent, ast.Call) and node is not parent.func)
        if is_argument and (name := names.qualified_name(module, node) or "") in _REFUSE_ONE_ARGUMENT:
            yield Outdated(node, f"{name}: {_REFUSE_ONE_ARGUMENT[name]}", is_certain=False)


def _unbound_callee(module: Module, call: ast.Call) -> str:
    """Python 2's `reload`, or what a star import gives. `removed_names` reports such a name that is gone."""
    if not isinstance(call.func, ast.Name) or call.func.id not in _FUNCTIONS or names.resolve(module, call.func):
        return ""
    if call.func.id == "reload":
        return "reload"
    name = starred_name(module, call.func.id)
    return "" if name in REMOVALS else name


def _is_foreign_method(module: Module, call: ast.Call) -> bool:
    """Unlike `six.iteritems(table)`, or a method that the file defines itself."""
    if not isinstance(call.func, ast.Attribute) or f"def {call.func.attr}(" in module.text:
        return False
    return isinstance(names.resolve(module, call.func.value), names.Variable | None)


def _of_method(module: Module, call: ast.Call, name: str) -> Outdated | None:
    def owner(mender: Mender) -> str:
        return mender.atom(receiver_of(call))

    if name in _RENAMED_METHODS and not call.args:
        cause, new = _RENAMED_METHODS[name]
        return Outdated(call, f"{name}: {cause}. Call `{new}`.", lambda m: m.write(call.func, f"{owner(m)}.{new}"))
    if name == "has_key" and len(call.args) == 1:
        message = "has_key: only Python 2 has it. Write `key in table`."
        return Outdated(call, message, lambda m: m.write(call, f"{m.atom(call.args[0])} in {owner(m)}"))
    if name not in _REMOVED_METHODS or _REMOVED_METHODS[name][0] not in module.text:
        return None
    message = f"{name}: {_REMOVED_METHODS[name][1]}"
    if name in ("textsize", "getsize") and len(call.args) == 1:
        start = "textbbox((0, 0), " if name == "textsize" else "getbbox("
        return Outdated(call, message, lambda m: m.write(call, f"{owner(m)}.{start}{_arguments(m, call)})[2:]"))
    return Outdated(call, message)


def _yaml_load(module: Module, call: ast.Call, name: str) -> Outdated | None:
    if name not in ("yaml.load", "yaml.load_all") or len(call.args) + len(call.keywords) != 1 or unpacks(call):
        return None
    new = name.replace("load", "full_load")
    return Outdated(call, f"{name}: PyYAML 6 wants a loader. `{new}` is what it did.", partial(_rename, call, new))


def _fromstring(module: Module, call: ast.Call, name: str) -> Outdated | None:
    is_text = len(call.args) > 3 or any(word.arg == "sep" and literal(word.value) != "" for word in call.keywords)
    if name != "numpy.fromstring" or is_text or unpacks(call):
        return None

    def mend(mender: Mender) -> None:
        arguments = _arguments(mender, call, without="sep")
        mender.write(call, f"{mender.spelled('numpy.frombuffer', call)}({arguments}).copy()")

    message = "numpy.fromstring: since NumPy 2.3 it reads no bytes. Write `numpy.frombuffer(...).copy()`."
    return Outdated(call, message, mend if call.args else None)


def _asscalar(module: Module, call: ast.Call, name: str) -> Outdated | None:
    if name != "numpy.asscalar":
        return None

    def mend(mender: Mender) -> None:
        mender.write(call, f"{mender.atom(call.args[0])}.item()")

    message = "numpy.asscalar: NumPy removed it. Write `array.item()`."
    return Outdated(call, message, mend if len(call.args) == 1 and not unpacks(call) else None)


def _array_without_copy(module: Module, call: ast.Call, name: str) -> Outdated | None:
    given = {word.arg: word.value for word in call.keywords}
    if "copy" not in given or literal(given["copy"]) is not False or name != "numpy.array":
        return None

    def mend(mender: Mender) -> None:
        mender.write(call, f"{mender.spelled('numpy.asarray', call)}({_arguments(mender, call, without='copy')})")

    message = "numpy.array: with `copy=False`, NumPy 2 raises where it has to copy. Write `numpy.asarray`."
    return Outdated(call, message, mend if given.keys() <= {"copy", "dtype", "order"} else None, is_certain=False)


def _renamed_keyword(module: Module, call: ast.Call, name: str) -> Outdated | None:
    library, _, function = name.rpartition(".")
    old, new = _RENAMED_KEYWORDS[function]
    word = next((word for word in call.keywords if word.arg == old), None)
    if not word or library != "numpy":
        return None

    def mend(mender: Mender) -> None:
        arguments = _arguments(mender, call, renamed={old: new})
        mender.write(call, f"{mender.editor.code(call.func).text}({arguments})")

    advice = f"Write `{new}=`." if new else "Pass it by position."
    fits = new or (len(call.args) == 1 and word is call.keywords[0] and not unpacks(call))
    return Outdated(call, f"{name}: NumPy removed the keyword `{old}`. {advice}", mend if fits else None)


def _stack_of_iterator(module: Module, call: ast.Call, name: str) -> Outdated | None:
    first = call.args[0] if call.args else None
    is_lazy = isinstance(first, ast.GeneratorExp) or callee_of(module, first) in ("builtins.map", "builtins.zip")
    if not first or not is_lazy or not name.startswith("numpy."):
        return None

    def mend(mender: Mender) -> None:
        code = mender.editor.code(first).text
        listed = f"[{code[1:-1]}]" if isinstance(first, ast.GeneratorExp) else f"list({code})"
        is_alone = module.span(first)[1] == module.span(call)[1]  # Then it shares the call's parentheses.
        mender.write(*((call, f"{mender.editor.code(call.func).text}({listed})") if is_alone else (first, listed)))

    return Outdated(call, f"{name}: NumPy no longer takes an iterator here. Pass a list.", mend)


def _getargspec(module: Module, call: ast.Call, name: str) -> Outdated | None:
    if name != "inspect.getargspec":
        return None

    def mend(mender: Mender) -> None:
        _rename(call, "inspect.getfullargspec", mender)
        if isinstance(getattr(module.parent(call), "targets", [None])[0], ast.Tuple | ast.List):
            mender.write(call, f"{mender.editor.code(call).text}[:4]")

    message = "inspect.getargspec: Python 3.11 removed it. Write `getfullargspec`, whose `varkw` was `keywords`."
    return Outdated(call, message, None if re.search(r"\.keywords\b|import .*getargspec", module.text) else mend)


def _default_encoding(module: Module, call: ast.Call, name: str) -> Outdated | None:
    statement = module.statement(call)
    is_reload = module.code(call) == "reload(sys)" and names.resolve(module, call.func) is None
    if not is_reload and name != "sys.setdefaultencoding":
        return None
    message = f"{called_name(call)}: only Python 2 has it, and Python 3 needs no default encoding. Remove the line."
    return Outdated(call, message, (lambda m: m.editor.remove(statement)) if module.parent(call) is statement else None)


def _rename(call: ast.Call, name: str, mender: Mender) -> None:
    mender.write(call.func, mender.spelled(name, call))


def _arguments(mender: Mender, call: ast.Call, without: str = "", renamed: dict[str, str] | None = None) -> str:
    """A keyword that is renamed to nothing is passed by position."""
    code = mender.editor.code
    starts: dict[str | None, str] = {None: "**", **{old: new and f"{new}=" for old, new in (renamed or {}).items()}}
    words = (starts.get(w.arg, f"{w.arg}=") + code(w.value).text for w in call.keywords if w.arg != without)
    return ", ".join([*(code(each).text for each in call.args), *words])


_METHODS = frozenset({*_RENAMED_METHODS, *_REMOVED_METHODS, "has_key"})
#: By the last part of the canonical name, which each gets in full.
_FUNCTIONS: dict[str, Callable[[Module, ast.Call, str], Outdated | None]] = {
    **dict.fromkeys(("load", "load_all"), _yaml_load),
    **dict.fromkeys(_STACKS, _stack_of_iterator),
    **dict.fromkeys(("reload", "setdefaultencoding"), _default_encoding),
    **dict.fromkeys(_RENAMED_KEYWORDS, _renamed_keyword),
    "fromstring": _fromstring,
    "asscalar": _asscalar,
    "array": _array_without_copy,
    "getargspec": _getargspec,
}
