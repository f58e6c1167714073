"""Names and modules that Python, NumPy, Pillow and their neighbours no longer have."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...analysis.program import names
from ...analysis.program.calls import calls_named
from ...analysis.program.module import Module, per_module
from ...analysis.program.scopes import bound_name
from . import numpy_names
from .mending import Mender, Outdated, import_line


class Removal(NamedTuple):
    cause: str
    successor: str | None = None
    advice: str = "Replace it by hand."
    is_certain: bool = True

    @property
    def needs_new_numpy(self) -> bool:
        return (self.successor or "").startswith(("numpy.exceptions.", "numpy.lib.", "numpy.trapezoid"))


def _moved(cause: str, owner: str, pairs: str) -> dict[str, Removal]:
    """From words such as `clock=time.perf_counter`."""
    split = (pair.split("=") for pair in pairs.split())
    return {f"{owner}.{old}".lstrip("."): Removal(cause, new) for old, new in split}


_ABSTRACT = """Awaitable ByteString Callable Collection Container Coroutine Generator Hashable ItemsView Iterable
    Iterator KeysView Mapping MappingView MutableMapping MutableSequence MutableSet Reversible Sequence Set Sized
    ValuesView"""
_PYTHON_2 = "only Python 2 has it"
_PILLOW, _SCIPY, _SKLEARN = "Pillow 10 removed it", "SciPy 1.3 removed it", "scikit-learn removed it"
REMOVALS = {
    **{f"collections.{n}": Removal("Python 3.10 removed it", f"collections.abc.{n}") for n in _ABSTRACT.split()},
    **_moved("Python 3.8 removed it", "time", "clock=time.perf_counter"),
    **_moved("Python 3.8 removed it", "cgi", "escape=html.escape"),
    **_moved("Python 3.9 removed it", "fractions", "gcd=math.gcd"),
    **_moved("Python 3.9 removed it", "base64", "encodestring=base64.encodebytes decodestring=base64.decodebytes"),
    "numpy.asscalar": Removal("NumPy removed it", advice="Write `array.item()`."),
    "inspect.getargspec": Removal(
        "Python 3.11 removed it", advice="Use `getfullargspec`, whose `varkw` was `keywords`."
    ),
    "inspect.formatargspec": Removal("Python 3.11 removed it", advice="Use `inspect.signature`."),
    "platform.linux_distribution": Removal("Python 3.8 removed it", advice="Use the package `distro`."),
    "imp": Removal("Python 3.12 removed it", advice="Use `importlib`.", is_certain=False),
    "distutils": Removal("Python 3.12 removed it", advice="From then on, require `setuptools`.", is_certain=False),
    **_moved(_PILLOW, "PIL.Image", "ANTIALIAS=PIL.Image.LANCZOS LINEAR=PIL.Image.BILINEAR CUBIC=PIL.Image.BICUBIC"),
    **_moved("Pillow 9 removed it", "PIL", "PILLOW_VERSION=PIL.__version__"),
    **_moved(_SCIPY, "scipy.misc", "logsumexp=scipy.special.logsumexp comb=scipy.special.comb"),
    **{
        f"scipy.misc.{name}": Removal(_SCIPY, advice="Use Pillow or imageio, and mind that it rescaled to 0..255.")
        for name in "imread imresize imsave imrotate toimage fromimage bytescale".split()
    },
    **_moved(_SKLEARN, "sklearn.externals", "joblib=joblib six=six"),
    "sklearn.cross_validation": Removal(_SKLEARN, advice="Use `sklearn.model_selection`."),
    "sklearn.utils.linear_assignment_": Removal(_SKLEARN, advice="Use `scipy.optimize.linear_sum_assignment`."),
    **_moved(_PYTHON_2, "", "cPickle=pickle Queue=queue StringIO=io cStringIO=io ConfigParser=configparser"),
    **_moved(_PYTHON_2, "", "commands=subprocess __builtin__=builtins SocketServer=socketserver copy_reg=copyreg"),
    "urllib2": Removal(_PYTHON_2, advice="Use `urllib.request`."),
    **_moved(_PYTHON_2, "urllib", "urlretrieve=urllib.request.urlretrieve urlopen=urllib.request.urlopen"),
    **_moved(_PYTHON_2, "urllib", "quote=urllib.parse.quote urlencode=urllib.parse.urlencode"),
    **_moved(_PYTHON_2, "itertools", "izip=builtins.zip imap=builtins.map izip_longest=itertools.zip_longest"),
    **_moved(_PYTHON_2, "sys", "maxint=sys.maxsize"),
}
_CHANGED_CALLS = ("numpy.asscalar", "inspect.getargspec")
"""A call of these is left to `changed_calls`, which can mend it."""
_BUILTINS = _moved(
    _PYTHON_2,
    "",
    """xrange=builtins.range unicode=builtins.str basestring=builtins.str long=builtins.int unichr=builtins.chr
    raw_input=builtins.input reduce=functools.reduce reload=importlib.reload""",
)
_LAST_PARTS = {name.rpartition(".")[2] for name in REMOVALS} | numpy_names.REMOVED | numpy_names.UNRELIABLE
_OWNERS = {name.partition(".")[0] for name in REMOVALS} | {"numpy"}
_OWNER_STARRED = re.compile(rf"from (?:{'|'.join(sorted(_OWNERS))})[\w.]* import \*")
_NAME = re.compile(r"[A-Za-z_][\w.]*")


def removed_names(module: Module) -> Iterator[Outdated]:
    words = module.words
    if not words.isdisjoint(_BUILTINS) or ("import *" in module.text and _OWNER_STARRED.search(module.text)):
        yield from _unbound_names(module)
    if words.isdisjoint(_LAST_PARTS):
        return
    uses: list[ast.expr] = [
        node for node in module.nodes(ast.Attribute) if node.attr in _LAST_PARTS and isinstance(node.ctx, ast.Load)
    ]
    if "getattr" in words:
        uses += calls_named(module, "getattr")
    for node in uses:
        name = names.qualified_name(module, node) or ""
        if name in _CHANGED_CALLS and getattr(module.parent(node), "func", None) is node:
            continue
        if (removal := _removal(name)) and name not in _restored(module):
            yield _at_use(node, name, removal)
    for statement in module.imports():
        yield from filter(None, (_at_import(module, statement, alias) for alias in statement.names))


def _removal(name: str) -> Removal | None:
    owner, _, last = name.rpartition(".")
    if name in REMOVALS or owner != "numpy" or not (last in numpy_names.REMOVED or last in numpy_names.UNRELIABLE):
        return REMOVALS.get(name)
    is_certain = last in numpy_names.REMOVED
    cause = "NumPy removed it" if is_certain else "some releases of NumPy since 1.24 lack it"
    return Removal(cause, numpy_names.successor(last), numpy_names.advice(last) or "Replace it by hand.", is_certain)


@per_module
def _restored(module: Module) -> set[str | None]:
    """The names that the file sets, as by `np.float = float`."""
    targets = (node for node in module.nodes(ast.Attribute) if isinstance(node.ctx, ast.Store))
    return {names.qualified_name(module, node) for node in targets if node.attr in _LAST_PARTS}


@per_module
def _starred_libraries(module: Module) -> frozenset[str]:
    """Those outside the project, but for Paddle."""
    starred = (each.module or "" for each in module.index.globals.star_imports if not each.level)
    found = (names.import_target(module, name) for name in starred)
    return frozenset(each for each in found if isinstance(each, str) and not each.startswith(("fluid", "paddle")))


def starred_name(module: Module, name: str) -> str:
    """An unbound name as a member of the one library that is star-imported, or of the one beside NumPy; else empty."""
    libraries = _starred_libraries(module)
    candidates = libraries - {"numpy"} or libraries
    return f"{min(candidates)}.{name}" if len(candidates) == 1 else ""


def _unbound_names(module: Module) -> Iterator[Outdated]:
    # Any other library may give a name of Python 2, as `past.builtins` does.
    builtins = {} if _starred_libraries(module) - {"numpy"} else _BUILTINS
    for node in module.nodes(ast.Name):
        if (node.id in builtins or node.id in _LAST_PARTS) and names.resolve(module, node) is None:
            name = node.id if node.id in builtins else starred_name(module, node.id)
            if (removal := builtins.get(name) or _removal(name)) and not _reloads_sys(module, node):
                yield _at_use(node, name, removal)


def _reloads_sys(module: Module, node: ast.Name) -> bool:
    return module.code(module.statement(node)) == "reload(sys)"


def _message(name: str, removal: Removal) -> str:
    advice = f"Write `{removal.successor.removeprefix('builtins.')}`." if removal.successor else removal.advice
    return f"{name}: {removal.cause}. {advice}"


def _at_use(node: ast.expr, name: str, removal: Removal) -> Outdated:
    mend = partial(_write_successor, node, removal.successor) if removal.successor else None
    return Outdated(node, _message(name, removal), mend, removal.is_certain, removal.needs_new_numpy)


def _write_successor(node: ast.expr, successor: str, mender: Mender) -> None:
    if successor.isidentifier():  # A module.
        mender.write(node, mender.spelled(f"{successor}._", node).removesuffix("._"))
    else:
        mender.write(node, _NAME.sub(lambda name: mender.spelled(name[0], node), successor))


def _at_import(module: Module, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> Outdated | None:
    package = getattr(statement, "module", None) or ""
    parts = f"{package}.{alias.name}".lstrip(".").split(".")
    if getattr(statement, "level", 0) or parts[0] not in _OWNERS or names.import_target(module, parts[0]) != parts[0]:
        return None
    for count in range(1, len(parts) + 1):
        if removal := _removal(name := ".".join(parts[:count])):
            mend = None
            if removal.successor and _NAME.fullmatch(removal.successor) and (package or len(parts) == 1):
                home, _, last = ".".join([removal.successor, *parts[count:]]).rpartition(".")
                is_needless = home == "builtins" and last == bound_name(alias)
                line = "" if is_needless else import_line(home, last, bound_name(alias))
                mend = partial(Mender.import_instead, alias=alias, line=line)
            return Outdated(alias, _message(name, removal), mend, removal.is_certain, removal.needs_new_numpy)
    return None
