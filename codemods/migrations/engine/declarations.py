"""How a mapping is declared. `docs/architecture.md` describes the templates."""

import ast
import inspect
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from ....analysis.dialects import fluid_api
from ....analysis.dialects.context import Target
from ....analysis.dialects.dialect import FLUID_1_8_5, Dialect
from ....analysis.dialects.signatures import Signature, parse_signature
from ....analysis.program.modes import Mode
from ....analysis.program.module import Module
from .examples import Case

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .site import Call, Site

STATIC: tuple[Mode, ...] = ("static",)
DYGRAPH: tuple[Mode, ...] = ("dygraph",)


@dataclass(frozen=True)
class Manual:
    """Nothing equal exists; `advice` says why, and what a person must do."""

    advice: str


Form = str | Manual | Callable[[Any], str | None]
CallRule = TypeVar("CallRule", bound=Callable[["Call"], str | None])
SiteRule = TypeVar("SiteRule", bound=Callable[["Site"], str | None])


class Options(TypedDict, total=False):
    on3: Form
    """The form for Paddle 3, where it differs."""
    drop: str
    """Arguments that change nothing, such as `use_cudnn`. Any other that a form leaves out must be at its default."""
    modes: tuple[Mode, ...]
    """Where the examples run, if not in both modes."""
    note: str
    """A corner in which the versions differ; shown in the report and by `explain`."""
    as_class: str | Callable[["Site"], str]
    """What stands for it in `isinstance`, `except` and annotations, even if its form is `Manual`."""
    as_base: str | Callable[["Site"], str]
    """What stands for it as a base class. That must take fluid's constructor arguments."""
    as_decorator: str | Callable[["Site"], str]
    """What stands for it as a decorator without parentheses."""
    covers_members: bool
    """It is a module, whose rule gets each use of a member with no arguments bound. None leaves the use as it is."""
    when: Callable[[Dialect], bool]
    """The source versions that it is for. Such an API's declaration outranks the one without a condition."""
    in_files: Callable[[Module], bool]
    """The files that a syntax rule is for, even those that use no fluid. It must glance at their text first."""


def _declaring_module() -> str:
    """The module whose top level is running, also where it declares through a function of another module."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_code.co_name == "<module>":
            return str(frame.f_globals["__name__"]).rpartition(".")[2]
    return ""


@dataclass(frozen=True)
class Declaration:
    name: str
    kind: Literal["api", "method", "syntax", "module"]
    signature: Signature | None
    form: Form
    examples: tuple[Case, ...]
    options: Options
    applies: Callable[[Any], bool] = field(default=lambda node: True)
    family: str = field(default_factory=_declaring_module)
    """The module that declares it."""

    def form_for(self, target: Target) -> Form:
        return self.options.get("on3", self.form) if target == "3" else self.form

    def is_for(self, dialect: Dialect) -> bool:
        return "when" not in self.options or self.options["when"](dialect)

    def is_for_file(self, module: Module, is_fluid_code: bool) -> bool:
        in_files = self.options.get("in_files")
        return module.fact(in_files, lambda: in_files(module)) if in_files else is_fluid_code

    def signature_in(self, dialect: Dialect) -> Signature | None:
        """One that the declaration writes out holds for every release."""
        is_recorded = self.signature is not None and self.signature is fluid_api.signature(self.name)
        return dialect.signature(self.name) if is_recorded and self.kind == "api" else self.signature

    def defaults_in(self, dialect: Dialect) -> dict[str, ast.expr]:
        """Also of the parameters that this release lacks, since the form may name them."""
        signatures = filter(None, (self.signature, self.signature_in(dialect)))
        return {name: value for signature in signatures for name, value in signature.defaults.items()}


@dataclass
class Registry:
    apis: dict[str, Declaration] = field(default_factory=dict)
    for_some_versions: dict[str, list[Declaration]] = field(default_factory=lambda: defaultdict(list))
    methods: dict[str, list[Declaration]] = field(default_factory=lambda: defaultdict(list))
    syntax: dict[type, list[Declaration]] = field(default_factory=lambda: defaultdict(list))
    amendments: dict[str, list[Declaration]] = field(default_factory=lambda: defaultdict(list))
    modules: dict[str, Declaration] = field(default_factory=dict)
    every: list[Declaration] = field(default_factory=list)
    for_some_files: list[Declaration] = field(default_factory=list)

    def declared(self, name: str, dialect: Dialect) -> Declaration | None:
        own = (each for each in self.for_some_versions.get(name, ()) if each.is_for(dialect))
        return next(own, self.apis.get(name))

    def covering(self, name: str, dialect: Dialect = FLUID_1_8_5) -> Declaration | None:
        """The declaration of this name, or of the nearest class or module that holds it."""
        while name and not self.declared(name, dialect):
            name = name.rpartition(".")[0]
        return self.declared(name, dialect)


REGISTRY: Registry = Registry()


def api(name: str, form: Form, *examples: Case, **options: "Unpack[Options]") -> None:
    """Declare what a fluid API becomes: a dotted name (its arguments stay as they are), a template or a function.

    `name` is relative to `fluid` unless it starts with `paddle.`. Its signature is that of the real source version;
    where none is recorded, write it out, as in `CUDAPlace(device_id)`.
    """
    declaration = _declare(name, "api", form, examples, options)
    if "when" in options:
        REGISTRY.for_some_versions[declaration.name].append(declaration)
    elif REGISTRY.apis.setdefault(declaration.name, declaration) is not declaration:
        raise ValueError(f"{declaration.name} is declared twice")


def mapping(name: str, *examples: Case, **options: "Unpack[Options]") -> Callable[[CallRule], CallRule]:
    """`api` for a function that chooses the template. Its docstring says what it writes."""

    def register(rule: CallRule) -> CallRule:
        api(name, rule, *examples, **options)
        return rule

    return register


def manual(names: str, advice: str, **options: "Unpack[Options]") -> None:
    """Leave these APIs, or everything undeclared in these modules, with a TODO."""
    for name in names.split():
        api(name, Manual(advice), **options)


def method(name: str, *examples: Case, **options: "Unpack[Options]") -> Callable[[CallRule], CallRule]:
    """Declare a rule for every call `self.name(...)` that fits the signature, whatever `self` is.

    The rule returns None when the call is not its own or needs no change; it must leave its own output alone.
    """

    def register(rule: CallRule) -> CallRule:
        declaration = _declare(name, "method", rule, examples, options)
        REGISTRY.methods[declaration.name.rpartition(".")[2]].append(declaration)
        return rule

    return register


def syntax(
    name: str,
    kinds: Sequence[type[ast.AST]],
    applies: Callable[[Any], bool],
    *examples: Case,
    **options: "Unpack[Options]",
) -> Callable[[SiteRule], SiteRule]:
    """Declare a rule, like `method`, for nodes that are not spelled `fluid`. `applies` is a quick test of the node."""

    def register(rule: SiteRule) -> SiteRule:
        declaration = Declaration(name, "syntax", None, rule, examples, options, applies)
        REGISTRY.every.append(declaration)
        if "in_files" in options:
            REGISTRY.for_some_files.append(declaration)
        for kind in kinds:
            REGISTRY.syntax[kind].append(declaration)
        return rule

    return register


def amendment(
    name: str, apis: Iterable[str], applies: Callable[["Site"], bool], *examples: Case, **options: "Unpack[Options]"
) -> Callable[[CallRule], CallRule]:
    """Declare a rule that builds on `call.usual_template` of other families' APIs, in the files for which it `applies`.

    The rule returns None to keep the usual template.
    """

    def register(rule: CallRule) -> CallRule:
        declaration = Declaration(name, "syntax", None, rule, examples, options, applies)
        REGISTRY.every.append(declaration)
        for amended in apis:
            REGISTRY.amendments[full_name(amended)].append(declaration)
        return rule

    return register


def module_value(name: str, *examples: Case, **options: "Unpack[Options]") -> Callable[[SiteRule], SiteRule]:
    """Declare a rule for a fluid module that is used as a value, as in `getattr(fluid.optimizer, name)`."""

    def register(rule: SiteRule) -> SiteRule:
        declaration = Declaration(full_name(name), "module", None, rule, examples, options)
        REGISTRY.every.append(declaration)
        REGISTRY.modules[declaration.name] = declaration
        return rule

    return register


def in_second_series(dialect: Dialect) -> bool:
    """For `when=`: 2.0 to 2.5."""
    return dialect.has_modern_names


def full_name(name: str) -> str:
    return fluid_api.canonical(name if name.startswith(("paddle.", "fluid.")) else f"fluid.{name}")


def _declare(
    text: str, kind: Literal["api", "method"], form: Form, examples: tuple[Case, ...], options: Options
) -> Declaration:
    name, has_signature, parameters = text.partition("(")
    name = full_name(name)
    signature = parse_signature(parameters.removesuffix(")")) if has_signature else fluid_api.signature(name)
    declaration = Declaration(name, kind, signature, form, examples, options)
    REGISTRY.every.append(declaration)
    return declaration
