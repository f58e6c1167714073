"""Compiles the user's code with calls of the probe at its loops, counters and rewritten statements.

Files and line numbers stay as they are, so tracebacks and `inspect` show the user's own text.
"""

from __future__ import annotations

import ast
import builtins
import os
import runpy
import types
from importlib import machinery
from typing import Any, Iterator

from ..frames import is_users
from ..isolation.mirror import unmirrored
from ..patching import wrap
from ..session import Session
from .counters import COMPARISONS, Counters
from .loops import Loops

_PROBE = "__unfluid__"
#: Exceptions that tell a loop that its data is at an end, in the order of preference.
_ENDS_OF_DATA = ("EOFException", "StopIteration")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_LOOPS = (ast.For, ast.While)


class Compiler:
    def __init__(self, session: Session, loops: Loops) -> None:
        self._plan = session.plan
        counters = Counters(session, loops)
        vars(builtins)[_PROBE] = types.SimpleNamespace(
            ran=session.coverage.ran,
            items=loops.items,
            looping=loops.looping,
            goes_on=loops.goes_on,
            end_of_data=loops.end_of_data,
            limit=counters.limit,
            remainder=counters.remainder,
            compare=counters.compare,
        )

    def install(self) -> None:
        wrap(machinery.SourceFileLoader, "get_code", self._code_of_module)
        wrap(runpy, "_get_code_from_file", self._code_of_file)  # how a spawned process reads the main script

    def compile_file(self, file: str) -> types.CodeType:
        with open(file, "rb") as opened:
            source = opened.read()
        tree = ast.parse(source, file)
        real = os.path.realpath(unmirrored(self._plan.mirror, os.path.abspath(file)))
        try:
            _Statements(real, self._plan.rewritten.get(real, [])).visit(tree)
            if self._plan.rehearse:
                _ControlFlow(real).visit(tree)
            return compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)
        except (RecursionError, SyntaxError):  # too deeply nested, for the walk or with the added blocks
            return compile(source, file, "exec", dont_inherit=True)

    def _code_of_module(self, original: Any, loader: Any, name: str) -> Any:
        return self.compile_file(loader.path) if is_users(loader.path) else original(loader, name)

    def _code_of_file(self, original: Any, *args: Any) -> Any:
        found = original(*args)
        if not args[-1].endswith(".py"):
            return found
        return (self.compile_file(args[-1]), *found[1:]) if isinstance(found, tuple) else self.compile_file(args[-1])


def _call(name: str, at: ast.AST, *arguments: Any) -> ast.Call:
    function = ast.Attribute(ast.Name(_PROBE, ast.Load()), name, ast.Load())
    given = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.copy_location(ast.Call(function, given, []), at)


def _statement(name: str, at: ast.AST, *arguments: Any) -> ast.stmt:
    return ast.copy_location(ast.Expr(_call(name, at, *arguments)), at)


class _Statements(ast.NodeTransformer):
    """Python 3.7 places some statements on another line than later versions do, so they are known by their order."""

    def __init__(self, file: str, wanted: list[int]) -> None:
        self._file = file
        self._wanted = set(wanted)
        self._position = 0

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr) or not self._wanted:
            return node
        if not isinstance(node, ast.stmt):
            return self.generic_visit(node)
        self._position += 1
        position = self._position
        self.generic_visit(node)
        if position not in self._wanted:
            return node
        return [_statement("ran", node, f"{position} {self._file}"), node]


class _ControlFlow(ast.NodeTransformer):
    def __init__(self, file: str) -> None:
        self._file = file
        self._in_loop = False
        #: The exception that ends the data, for the loops that lie directly in the `try` that handles it.
        self._ends_by: str | None = None

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """A generator's loops run in turns with those of its consumer, which are the ones to cut."""
        if any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in _inside(node, _SCOPES)):
            return node
        return self._within(node, in_loop=False, ends_by=None)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        return node

    def visit_Try(self, node: ast.Try) -> ast.AST:
        return self._within(node, self._in_loop, _handled_end_of_data(node) or self._ends_by)

    def visit_For(self, node: ast.For) -> ast.AST:
        can_run_dry = self._mark_end_of_data(node)
        self._within(node, in_loop=True, ends_by=None)
        node.iter = _call("items", node.iter, node.iter, can_run_dry)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        can_run_dry = self._mark_end_of_data(node)
        self._within(node, in_loop=True, ends_by=None)
        test = node.test
        if isinstance(test, ast.Compare) and len(test.ops) == 1 and isinstance(test.ops[0], (ast.Lt, ast.LtE)):
            test = _call("limit", test, type(test.ops[0]).__name__, test.left, test.comparators[0])
        node.test = ast.copy_location(ast.BoolOp(ast.And(), [test, _call("goes_on", node)]), node)
        return ast.copy_location(ast.With([ast.withitem(_call("looping", node, can_run_dry), None)], [node]), node)

    def visit_If(self, node: Any) -> ast.AST:
        self.generic_visit(node)
        node.test = self._condition(node.test)
        found: ast.AST = node
        return found

    visit_IfExp = visit_If

    def _within(self, node: ast.AST, in_loop: bool, ends_by: str | None) -> ast.AST:
        outer = self._in_loop, self._ends_by
        self._in_loop, self._ends_by = in_loop, ends_by
        self.generic_visit(node)
        self._in_loop, self._ends_by = outer
        return node

    def _mark_end_of_data(self, loop: ast.For | ast.While) -> bool:
        """A loop that ends by an exception has to be cut by it too, since its handler resets the loader."""
        tries = [each for each in _inside(loop, _SCOPES + _LOOPS) if isinstance(each, ast.Try)]
        places = [(each.body, _handled_end_of_data(each)) for each in tries] + [(loop.body, self._ends_by)]
        for body, exception in places:
            if exception:
                body.insert(0, _statement("end_of_data", body[0], exception))
                return True
        return False

    def _condition(self, test: ast.expr) -> ast.expr:
        if isinstance(test, ast.BoolOp):
            test.values = [self._condition(each) for each in test.values]
        elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test.operand = self._condition(test.operand)
        elif isinstance(test, ast.BinOp) and isinstance(test.op, ast.Mod):
            return _call("remainder", test, self._site(test), test.left, test.right, 0)
        elif isinstance(test, ast.Compare) and len(test.ops) == 1:
            left, right, comparison = test.left, test.comparators[0], type(test.ops[0]).__name__
            if isinstance(left, ast.BinOp) and isinstance(left.op, ast.Mod):
                if comparison in ("Eq", "NotEq") and not any(isinstance(each, ast.Call) for each in ast.walk(right)):
                    test.left = _call("remainder", test, self._site(test), left.left, left.right, right)
            elif self._in_loop and comparison in COMPARISONS:
                return _call("compare", test, self._site(test), comparison, left, right)
        return test

    def _site(self, node: ast.expr) -> str:
        return f"{self._file}:{node.lineno}:{node.col_offset}"


def _inside(node: ast.AST, borders: tuple[type, ...]) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, borders):
            yield child
            yield from _inside(child, borders)


def _handled_end_of_data(node: ast.Try) -> str | None:
    handled = [each for handler in node.handlers if handler.type for each in ast.walk(handler.type)]
    names = {getattr(each, "attr", getattr(each, "id", None)) for each in handled}
    return next((name for name in _ENDS_OF_DATA if name in names), None)
