"""The names that NumPy has removed since 1.19. ruff knows what replaces most of them."""

import json
import re
import subprocess
from functools import cache

from ruff.__main__ import find_ruff_bin

REMOVED = frozenset(
    """ALLOW_THREADS AxisError BUFSIZE CLIP ComplexWarning DataSource Inf Infinity MAXDIMS MachAr
    ModuleDeprecationWarning NAN NINF NZERO NaN PINF PZERO RAISE RankWarning Tester TooHardError
    VisibleDeprecationWarning WRAP add_docstring add_newdoc add_newdoc_ufunc alen alltrue asfarray asscalar bool8
    byte_bounds bytes0 cast cfloat clongfloat compare_chararrays compat complex complex_ cumproduct deprecate
    deprecate_with_doc disp fastCopyAndTranspose find_common_type float float_ format_parser fv get_array_wrap geterrobj
    in1d infty int int0 ipmt irr issctype issubclass_ issubsctype loads longcomplex longfloat lookfor mafromtxt mat math
    maximum_sctype mirr msort nbytes ndfromtxt nper npv obj2sctype object object0 os pmt ppmt product pv rate recfromcsv
    recfromtxt round_ safe_eval sctype2char sctypeNA sctypes set_numeric_ops set_string_function seterrobj singlecomplex
    sometrue source str str0 string_ sys trapz typeDict typeNA uint0 unicode unicode_ void0 warnings who""".split()
)
#: Some of the versions that modern Paddle runs with have these.
UNRELIABLE = frozenset({"bool", "long", "row_stack"})
_UNKNOWN_TO_RUFF = {
    **{name: name for name in ("math", "os", "sys", "warnings")},
    **{f"{stem}0": f"numpy.{stem}_" for stem in ("bytes", "object", "str")},
    "NAN": "numpy.nan",
    "alen": "builtins.len",
    "bool": "builtins.bool",
    "bool8": "numpy.bool_",
    "int0": "numpy.intp",
    "loads": "pickle.loads",
    "long": "builtins.int",
    "row_stack": "numpy.vstack",
    "trapz": "numpy.trapezoid",
    "typeDict": "numpy.sctypeDict",
    "uint0": "numpy.uintp",
    "void0": "numpy.void",
}
_RULES = ("--isolated", "--no-cache", "--select=NPY001,NPY201", "--output-format=json")


def successor(name: str) -> str | None:
    """A canonical name, or a number, either with a sign; None if no name serves for every use."""
    return _UNKNOWN_TO_RUFF.get(name) or _from_ruff()[name][0]


def advice(name: str) -> str:
    return _from_ruff()[name][1]


@cache
def _from_ruff() -> dict[str, tuple[str | None, str]]:
    """ruff is asked once about all names, so that the edits are made like any other, in any encoding or notebook."""
    asked = sorted(REMOVED | UNRELIABLE)
    code = "import numpy\n" + "".join(f"numpy.{name}\n" for name in asked)
    done = subprocess.run([find_ruff_bin(), "check", *_RULES, "-"], input=code.encode(), capture_output=True)
    found: dict[str, tuple[str | None, str]] = dict.fromkeys(asked, (None, ""))
    for item in json.loads(done.stdout):
        row, fix = item["location"]["row"], item["fix"]
        edits = {edit["location"]["row"]: edit["content"] for edit in fix["edits"]} if fix else {}
        is_safe = fix and fix["applicability"] == "safe"
        written = _canonical(edits.pop(row), "".join(edits.values())) if is_safe else None
        found[asked[row - 2]] = written, item["message"].partition(". ")[2]
    return found


def _canonical(written: str, new_import: str) -> str:
    if imported := re.search(rf"from ([\w.]+) import {re.escape(written)}\b", new_import):
        return f"{imported[1]}.{written}"
    return f"builtins.{written}" if written.isidentifier() else re.sub(r"\bnp\.", "numpy.", written)
