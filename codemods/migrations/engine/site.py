"""What a mapping sees of the place that it rewrites."""

import ast
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from ....analysis.dialects.context import Target
from ....analysis.dialects.dialect import Dialect
from ....analysis.program.literals import UNKNOWN, literal
from ....analysis.program.modes import (
    Mode,
    may_be_called_in_dygraph,
    mode_at,
    reachable_modes,
    serves_static_code,
    shows_static_code,
)
from ....analysis.program.module import Module
from ....analysis.values import Facts, Value, value_of
from ...editing.editor import Editor
from .arguments import Argument
from .results import Guard

if TYPE_CHECKING:
    from .namespace import Namespace

REMOVE = "pass"
"""The template of a call that does nothing on the target. Its statement or `with` item goes; as a value it
becomes None."""
_MAY_SKIP = (ast.Lambda, ast.IfExp, ast.BoolOp)
"""A statement can run without what is inside these."""


class Decline(Exception):
    """The code is left with a TODO. The message says why, and what a person must do."""


class Site:
    """A node, and the operands that its template may name."""

    def __init__(self, namespace: "Namespace", node: ast.AST, name: str) -> None:
        self.namespace, self.node, self.name = namespace, node, name
        self.editor: Editor = namespace.editor
        self.module: Module = namespace.editor.module
        self.target: Target = namespace.target
        self.dialect: Dialect = namespace.dialect
        self.operands: dict[str, Argument] = {}
        self.handled: set[str] = set()
        self.notes: list[str] = []
        self.version_notes: list[str] = []
        self.statements_before: list[str] = []
        self.statements_after: list[str] = []
        self.after_others: list[tuple[ast.stmt, str]] = []
        """Code that goes after other statements, once this site is rewritten."""
        self.new_variable: str | None = None
        """The new code is assigned to it before the statement, and the site reads it."""
        self.needless_statements: list[ast.stmt] = []
        """Simple statements that only served this site, and go once it is rewritten."""

    @cached_property
    def mode(self) -> Mode | None:
        return mode_at(self.module, self.node)

    @property
    def may_be_static_on_3(self) -> bool:
        """2.x starts in dygraph mode, so there only a file that shows or serves static code may be."""
        if self.target != "3" or self.mode == "dygraph":
            return False
        is_static = self.dialect.starts_in_static_mode or self.mode == "static"
        return is_static or shows_static_code(self.module) or serves_static_code(self.module)

    @property
    def may_be_dygraph(self) -> bool:
        """Code with no sign of a mode may be, if dygraph is the default, or if dygraph code is within reach."""
        if self.mode:
            return self.mode == "dygraph"
        is_in_reach = "dygraph" in reachable_modes(self.module) or may_be_called_in_dygraph(self.module, ())
        return is_in_reach or not self.dialect.starts_in_static_mode

    @property
    def is_statement(self) -> bool:
        """Whether its value is thrown away."""
        return isinstance(self.module.parent(self.node), ast.Expr)

    def __getitem__(self, name: str) -> ast.expr | None:
        """The operand as it is written in the file; None for a default or an unpacked item."""
        operand = self.operands[name]
        return None if operand.is_synthetic or operand.key is not None else operand.node

    def bind(self, **nodes: ast.expr) -> None:
        """Let the template name these nodes of the file."""
        self.operands.update((name, Argument(node)) for name, node in nodes.items())
        self.handled.update(nodes)

    def bind_variable(self, operand: str, variable: str) -> None:
        """Let the template name a variable that is in scope here."""
        self.operands[operand] = Argument(ast.Name(variable, ast.Load()), is_synthetic=True)

    def literal(self, name: str) -> Any:
        """The value written in the call, or else fluid's default; UNKNOWN for any other expression.

        A template may leave out an operand whose value it has asked for and got.
        """
        operand = self.operands[name]
        return self._seen(name, literal(operand.node) if operand.key is None else UNKNOWN)

    def constant(self, name: str) -> Any:
        """As `literal`, but following names. Use it only where no form suits every value: the name drops out."""
        node = self[name]
        return self._seen(name, self.value_at(node).constant) if node else self.literal(name)

    def ignore(self, *names: str) -> None:
        """Let the template leave these operands out."""
        self.handled.update(names)

    def value(self, name: str) -> Value:
        return self.value_at(self[name])

    def value_at(self, node: ast.AST | None) -> Value:
        """Where a limit or a variable's name decides an answer, this site gets a note."""
        return value_of(self.module, node, self.note)

    def proved(self, name: str) -> Facts:
        return self.value(name).proved

    def is_helper_call(self, node: ast.AST | None, *names: str) -> bool:
        """Whether an earlier run wrote this call of a helper: of one of these, if any are named."""
        called = (
            self.module.project.helpers_named_in(self.module).get(node.func) if isinstance(node, ast.Call) else None
        )
        return called is not None and (not names or called.removeprefix("support.") in names)

    def depends_on(self, fact: Callable[[Dialect], bool], behaviour: str) -> bool:
        """A fact of the dialect. Ask it last: if the code also fits a version that differs, the site gets a note."""
        holds = fact(self.dialect)
        if other := next((each for each in self.namespace.other_dialects if fact(each) != holds), None):
            having, lacking = (self.dialect, other) if holds else (other, self.dialect)
            self.version_notes[:] = [
                f"in Paddle {having.version} {behaviour}, but not in {lacking.version}. This code fits both, and is "
                f"rewritten as written for {self.dialect.version}; `--paddle` says otherwise."
            ]
        return holds

    def goes_plain(self, helper: str) -> bool:
        """Whether `--plain` drops this helper here. Ask it last, and only where a run of this line shows the need."""
        statement = self.module.statement(self.node)
        around = takewhile(lambda outer: outer is not statement, self.module.ancestors(self.node))
        is_wrapper = isinstance(self, Call) and not isinstance(self.node, ast.Call)
        if is_wrapper or (self.node is not statement and any(isinstance(outer, _MAY_SKIP) for outer in around)):
            return False
        guard = Guard(helper, statement.lineno)
        self.namespace.guards.add(guard)
        if guard in self.namespace.needless:
            self.note(f"the verified run did without `{helper}` here. Other options or data may need it.")
        return guard in self.namespace.needless

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def before(self, template: str) -> None:
        """Add a simple statement before this one. The operands that it names must be safe to repeat."""
        self.statements_before.append(template)

    def after(self, template: str) -> None:
        self.statements_after.append(template)

    def _seen(self, name: str, value: Any) -> Any:
        if value is not UNKNOWN:
            self.handled.add(name)
        return value


class Call(Site):
    """A call whose operands are fluid's parameters, and `self` for a method."""

    def __init__(
        self,
        namespace: "Namespace",
        node: ast.AST,
        name: str,
        supplied: Mapping[str, Argument],
        defaults: Mapping[str, ast.expr],
    ) -> None:
        super().__init__(namespace, node, name)
        self.supplied, self.defaults = supplied, defaults
        self.usual_template = ""
        """For an amendment: what the API's own mapping writes."""
        self.operands.update((name, Argument(value, is_synthetic=True)) for name, value in defaults.items())
        self.operands.update(supplied)

    def is_default(self, name: str) -> bool:
        """Whether the argument is left out, or written with the value that it would then have."""
        if name not in self.supplied:
            return True
        argument = self.supplied[name]
        value = literal(argument.node) if argument.key is None else UNKNOWN
        return value is not UNKNOWN and name in self.defaults and value == literal(self.defaults[name])

    def same_arguments(self, without: tuple[str, ...] = ()) -> str:
        """The template of the arguments, for a successor that has the same parameters but for those left out."""
        by_position = getattr(self.node, "args", ())
        arguments: list[str] = []
        needs_keywords = False
        for name in self.supplied:
            if name == "self":
                continue
            if name in without or self[name] not in by_position:
                needs_keywords = True
            if name not in without:
                arguments.append(f"{name}={name}" if needs_keywords else name)
        return ", ".join(arguments)
