"""Migrating one file: every use, inner ones first, and then its imports."""

import ast
from collections.abc import Callable, Container, Set
from dataclasses import replace

from ....analysis.dialects import fluid_api, releases
from ....analysis.dialects.context import Context, Target
from ....analysis.dialects.dialect import Dialect
from ....analysis.dialects.signatures import BindingError
from ....analysis.program import names
from ....analysis.program.exports import hands_on, has_script_in_sight
from ....analysis.program.literals import literal
from ....analysis.program.module import Module
from ....analysis.program.outline import external_names, outline_of, reaches_fluid
from ....analysis.program.scopes import end_position, position
from ....analysis.program.source_version import SourceVersion, source_version
from ....analysis.program.stand_ins import stands_for_import
from ....analysis.usage.probes import probe_of
from ....analysis.values import observations_in
from ....sources.support_marks import is_support_module
from ...editing.editor import Code, Editor
from . import applying, uncalled
from .arguments import Argument, UncertainUnpacking, bind_arguments
from .declarations import REGISTRY, Declaration, Manual
from .earlier_output import pasted_parts
from .fluid_imports import ImportRemover, absent_import, alias_statements
from .leftovers import LOST_EXPORT, write_stand_in
from .moved import declaration_for, name_to_migrate
from .namespace import Namespace
from .partial_runs import record_partial_run
from .results import MANUAL_RULE, Guard, Migration
from .site import Call, Decline, Site
from .support.homes import SupportHome
from .templates import dotted_name, parse_template
from .unbound_fluid import unbound_fluid
from .unfit_code import unfit_for
from .use_log import UseLog

Skip = Callable[[int, str], bool]
"""Whether a comment suppresses a rule on a line."""


def rewrite(
    module: Module, target: Target, stated: SourceVersion | None, home: SupportHome, skip: Skip, needless: Set[Guard]
) -> Migration:
    migration = _migration(module, target, stated, home, skip, needless)
    unbound = [each for each in unbound_fluid(module) if not skip(each.line, each.rule)]
    return replace(migration, findings=migration.findings + unbound)


def _migration(
    module: Module, target: Target, stated: SourceVersion | None, home: SupportHome, skip: Skip, needless: Set[Guard]
) -> Migration:
    if is_support_module(module.path):
        return Migration(module.text)
    own_rules = [rule for rule in REGISTRY.for_some_files if rule.is_for_file(module, is_fluid_code=False)]
    if not (own_rules or _may_name_paddle(module)):
        return Migration(module.text)
    uses = external_names(module).values()
    imported = (absent_import(module, alias, target) for statement in module.imports() for alias in statement.names)
    paddle_names = [*uses, *filter(None, imported)]
    shows_fluid = _shows_fluid(module, paddle_names)
    if not (shows_fluid or paddle_names or own_rules):
        return Migration(module.text)

    source = stated or source_version(module)
    # Code for 2.0 to 2.5 may rest on fluid without naming it.
    is_fluid_code = shows_fluid or (source.dialect.has_modern_names and bool(paddle_names))
    is_modern = not is_fluid_code and not any(name in REGISTRY.apis for name in uses)
    failing = unfit_for(module, target) if is_modern else []
    unfit = [each for each in failing if not skip(each.line, each.rule)]
    if is_modern and not any(rule.is_for(source.dialect) for rule in own_rules):
        return Migration(module.text, findings=unfit)

    namespace = Namespace(Editor(module), Context(source.dialect, target, source.others), home, needless)
    migration = _FileMigrator(namespace, skip).run(is_fluid_code)
    return replace(migration, source=source, findings=migration.findings + unfit)


def _may_name_paddle(module: Module) -> bool:
    """A glance, before any analysis."""
    return bool(
        observations_in(module) or "import" in module.text or "paddle.fluid" in module.text or module.partial_run
    )


def _shows_fluid(module: Module, paddle_names: list[str]) -> bool:
    """Whether it is fluid code whatever version it was written for."""
    return (
        bool(observations_in(module))
        or (reaches_fluid(module) and not _is_finished(module))
        or "TODO(unfluid): paddle." in module.text
        or any(map(releases.is_only_before_2, paddle_names))
    )


def _is_finished(module: Module) -> bool:
    """Whether an earlier run saw the whole project and left nothing in this file, whatever it left in others."""
    is_output = bool(module.project.helpers_named_in(module)) and "TODO(unfluid)" not in module.text
    return is_output and not module.partial_run and not outline_of(module).fluid_names


class _FileMigrator:
    def __init__(self, namespace: Namespace, skip: Skip) -> None:
        self.namespace, self.skip = namespace, skip
        self.module, self.dialect, self.editor = namespace.module, namespace.dialect, namespace.editor
        self.log = UseLog(self.editor)
        self.left: list[ast.expr] = []
        """The names that stay in the code as they were."""

    def run(self, is_fluid_code: bool) -> Migration:
        aliases = alias_statements(self.module, self.namespace.target)
        self._rewrite_uses(is_fluid_code, aliases)
        self._report_lost_exports()
        if is_fluid_code:
            ImportRemover(self.namespace, self, self.log).run(self.left, aliases)
        support = self.namespace.finish()
        uses = self.log.uses(self.namespace.discarded)
        has_leftovers = bool(self.left) or any(fluid_api.is_paddle(use.api) for use in uses if not use.rewritten)
        self.log.notes += record_partial_run(self.editor, self.dialect, has_leftovers=has_leftovers)
        text, source_map = self.editor.render()
        findings = sorted(self.log.findings, key=lambda finding: (finding.line, finding.column))
        return Migration(text, source_map, uses, findings, self.log.notes, support, frozenset(self.namespace.guards))

    def _rewrite_uses(self, is_fluid_code: bool, aliases: Container[ast.expr]) -> None:
        module = self.module
        named = {
            self._whole_use(node): (node, name)
            for node, name in external_names(module).items()
            if node not in aliases
            and (fluid_api.is_fluid(name) or self._is_rewritten_outside_fluid(name, is_fluid_code))
        }
        others = self._unspelled_candidates(is_fluid_code)
        for definition in pasted_parts(module):  # They are modern code.
            for inner in ast.walk(definition):
                others.pop(inner, None)
                if isinstance(inner, ast.expr) and inner in named and not fluid_api.is_fluid(named[inner][1]):
                    del named[inner]
        for node in sorted({*named, *others}, key=self._inner_first):
            if node in named:
                self._rewrite_use(*named[node])
            else:
                self._offer(node, others[node])

    def _is_rewritten_outside_fluid(self, name: str, is_fluid_code: bool) -> bool:
        if REGISTRY.declared(name_to_migrate(name, self.dialect, self.namespace.target), self.dialect):
            return True
        if (owner := REGISTRY.covering(name, self.dialect)) and owner.options.get("covers_members"):
            return True
        return is_fluid_code and releases.gone_part(name, self.namespace.target) is not None

    def is_suppressed(self, node: ast.AST) -> bool:
        return node is not self.module.tree and self.skip(position(node)[0], MANUAL_RULE)

    def _inner_first(self, node: ast.AST) -> tuple[float, ...]:
        """A key that sorts each node after those inside it, and otherwise as written."""
        if node is self.module.tree:
            return (float("inf"),)
        line, column = position(node)
        return (*end_position(node), -line, -column, isinstance(node, ast.stmt))

    def _call_of(self, node: ast.expr) -> ast.Call | None:
        parent = self.module.parent(node)
        return parent if isinstance(parent, ast.Call) and parent.func is node else None

    def _whole_use(self, node: ast.expr) -> ast.expr:
        node = probe_of(self.module, node) or node
        return self._call_of(node) or node

    def _unspelled_candidates(self, is_fluid_code: bool) -> dict[ast.AST, list[Declaration]]:
        """The nodes that are not spelled `fluid`, with the method and syntax rules that may claim each."""
        found: dict[ast.AST, list[Declaration]] = {}
        for call in self.module.nodes(ast.Call) if is_fluid_code else ():
            if not isinstance(call.func, ast.Attribute) or call.func.attr not in REGISTRY.methods:
                continue
            if isinstance(names.resolve(self.module, call.func.value), names.Variable | None):
                found[call] = [each for each in REGISTRY.methods[call.func.attr] if each.is_for(self.dialect)]
        for kind, declarations in REGISTRY.syntax.items():
            fitting = (each for each in declarations if each.is_for_file(self.module, is_fluid_code))
            for declaration in (each for each in fitting if each.is_for(self.dialect)):
                for node in filter(declaration.applies, self.module.nodes(kind)):
                    found.setdefault(node, []).append(declaration)
        return found

    def _rewrite_use(self, node: ast.expr, name: str) -> None:
        if self.is_suppressed(node):
            self.left.append(node)
            return
        meant = name_to_migrate(name, self.dialect, self.namespace.target)
        declaration = REGISTRY.modules.get(name) or declaration_for(meant, self.dialect, self.namespace.target)
        try:
            if stands_for_import(node):
                self.editor.replace(node, Code(self.new_name_of(node, name)))
            elif not self._answer_probe(node, name):
                if not declaration:
                    raise Decline(_advice_for_undeclared(name, self.dialect))
                self._apply(declaration, node, meant)
        except Decline as error:
            if stands_for_import(node):  # It got its comment when it was written.
                self.log.add_leftover(node, name, str(error))
                return
            self.log.leave_with_todo(node, name, str(error))
            if not write_stand_in(self.namespace, node, name):
                self.left.append(node)

    def _answer_probe(self, node: ast.expr, name: str) -> bool:
        """Give `hasattr(fluid.module, "name")`, or `getattr` with a default, the source version's answer."""
        probe = probe_of(self.module, node)
        asked = literal(probe.args[1]) if probe else None
        if not probe or not isinstance(asked, str) or not fluid_api.is_module(name):
            return False
        member = fluid_api.member(name, asked)
        declaration = declaration_for(member, self.dialect, self.namespace.target)
        is_there = self.dialect.has_name(member)
        if is_there is None and not (declaration and declaration.name == member):
            raise Decline(f"it is not known whether fluid {self.dialect.version} had `{asked}`. Write out the answer.")
        if len(probe.args) == 2:
            answer = Code(str(is_there is not False))
        elif is_there is False:
            answer = self.editor.code(probe.args[2])
        elif declaration:
            self._apply(declaration, probe, member)
            return True
        else:
            raise Decline(f"`{asked}`: {_advice_for_undeclared(member, self.dialect)}")
        self.editor.replace(probe, answer)
        self.log.add_rewrite(node, name)
        return True

    def _apply(self, declaration: Declaration, node: ast.expr, name: str) -> None:
        form = declaration.form_for(self.namespace.target)
        call = self._call_of(node)
        site = Site(self.namespace, node, name)
        member = name.removeprefix(declaration.name)  # Such as the `.__init__` of a declared class.
        if isinstance(form, Manual):
            may_be_class = "as_class" in declaration.options and not member
            if not may_be_class or not (template := uncalled.class_template(site, declaration)):
                raise Decline(form.advice)
            self._write(declaration, site, template)
        elif declaration.options.get("covers_members"):
            site = Site(self.namespace, call or node, name)
            is_modern = any(outer in pasted_parts(self.module) for outer in self.module.ancestors(node))
            if not is_modern and (template := applying.choose_template(declaration, site)):
                self._write(declaration, site, template)
        elif declaration.kind == "module" and callable(form):
            self._write(declaration, site, str(form(site)))
        elif call and not member and applying.amendment_for(declaration, site):
            self._rewrite_call(declaration, call)
        elif isinstance(form, str) and _is_rename(declaration, form):
            if call and not member:
                _check_arguments(declaration, call, self.dialect)
            self._write(declaration, site, form + member)
        elif isinstance(form, str) and not (declaration.signature or member or call):  # A constant.
            self._write(declaration, site, form)
        elif member:
            owner = declaration.options.get("as_base", declaration.options.get("as_class"))
            if "as_base" in declaration.options and callable(owner):
                owner = owner(site)
            if not isinstance(owner, str) or member.count(".") > 1 or not member.startswith(".__"):
                raise Decline(_advice_for_undeclared(name, self.dialect))
            self._write(declaration, site, owner + member)
        elif call:
            self._rewrite_call(declaration, call)
        elif template := uncalled.class_template(site, declaration):
            self._write(declaration, site, template)
        else:
            self._wrap(declaration, site)

    def _write(self, declaration: Declaration, site: Site, template: str) -> None:
        if self._is_written_so(site, template):
            return
        rewrite = applying.prepare(declaration, site, template)
        applying.commit(site, rewrite)
        self._record(declaration, site, rewrite.helpers)

    def _is_written_so(self, site: Site, template: str) -> bool:
        """Whether the form is the very name, or a call of the twin, that stands there."""
        written = names.qualified_name(self.module, site.node.func if isinstance(site.node, ast.Call) else site.node)
        return written == template or (written != site.name and written == template.partition("(")[0])

    def _wrap(self, declaration: Declaration, site: Site) -> None:
        assert isinstance(site.node, ast.expr)
        code = uncalled.wrapper(site, declaration)
        applying.check_fits_in_string(site, code)
        self.editor.replace(site.node, code)
        self._record(declaration, site, {code.text})

    def _rewrite_call(self, declaration: Declaration, node: ast.Call) -> None:
        try:
            call = self._bind(declaration, node)
        except UncertainUnpacking:
            self._wrap(declaration, Site(self.namespace, node.func, declaration.name))
            return
        except BindingError as error:
            raise _misfit(declaration, self.dialect, str(error)) from error
        template = applying.choose_template(declaration, call)
        assert template, f"the mapping of {declaration.name} gave no template"
        self._write(declaration, call, template)

    def _bind(self, declaration: Declaration, node: ast.Call) -> Call:
        signature = declaration.signature_in(self.dialect)
        assert signature, f"{declaration.name} needs a signature"
        supplied = bind_arguments(self.module, node, signature)
        if declaration.kind == "method" and isinstance(node.func, ast.Attribute):
            supplied = {"self": Argument(node.func.value), **supplied}
        return Call(self.namespace, node, declaration.name, supplied, declaration.defaults_in(self.dialect))

    def _offer(self, node: ast.AST, rules: list[Declaration]) -> None:
        """Offer a node to each method or syntax rule, until one replaces it or leaves it with a TODO."""
        if self.is_suppressed(node):
            return
        for rule in rules:
            site = self._site_for(rule, node)
            if site and self._try_rule(rule, site):
                return

    def _site_for(self, rule: Declaration, node: ast.AST) -> Site | None:
        """None for a call that does not fit the method's signature."""
        if rule.kind != "method" or not isinstance(node, ast.Call):
            return Site(self.namespace, node, rule.name)
        try:
            return self._bind(rule, node)
        except BindingError:
            return None

    def _try_rule(self, declaration: Declaration, site: Site) -> bool:
        """Returns whether the rule replaced the node or left it with a TODO."""
        try:
            template = applying.choose_template(declaration, site)
            rewrite = applying.prepare(declaration, site, template) if template else None
            applying.commit(site, rewrite)
        except Decline as error:
            self.log.leave_with_todo(site.node, declaration.name, str(error))
            return True
        if rewrite or site.statements_before or site.statements_after:
            self._record(declaration, site, rewrite.helpers if rewrite else set())
        else:
            self.log.add_notes_of(site)
        return bool(rewrite)

    def _report_lost_exports(self) -> None:
        """The import goes all the same, or nothing of the package could be used."""
        module = self.module
        for alias in (alias for statement in module.imports() for alias in statement.names):
            if not hands_on(module, alias) or self.is_suppressed(alias):
                continue
            name = f"{names.imported_symbol(module, alias)}{'.*' if alias.name == '*' else ''}"
            advice = f"{LOST_EXPORT}, and no longer does. Those outside this run must change."
            if has_script_in_sight(module):
                self.log.add_note(alias, name, advice)
            else:
                self.log.leave_with_todo(alias, name, f"{advice} Export here what they need of modern Paddle.")

    def new_name_of(self, node: ast.AST, name: str) -> str:
        declaration = declaration_for(name, self.dialect, self.namespace.target)
        if not declaration:
            raise Decline(_advice_for_undeclared(name, self.dialect))
        form, site = declaration.form_for(self.namespace.target), Site(self.namespace, node, name)
        if isinstance(form, Manual):
            raise Decline(form.advice)
        if not isinstance(form, str) or not _is_rename(declaration, form):
            raise Decline(
                "its successor takes other arguments, and not all its uses can be seen: it is in `__all__`, or its "
                "name has other meanings too. Import it under a name of its own, and migrate again."
            )
        code = applying.code_for(site, form + name.removeprefix(declaration.name)).text
        self._record(declaration, site, {code} if form.startswith("support.") else set())
        return code

    def _record(self, declaration: Declaration, site: Site, helpers: Set[str]) -> None:
        self.log.add_rewrite(site.node, site.name, helpers)
        if note := declaration.options.get("note"):
            self.log.add_note(site.node, site.name, note)
        self.log.add_notes_of(site)


def _is_rename(declaration: Declaration, template: str) -> bool:
    parameters = declaration.signature.parameters if declaration.signature else ()
    return bool(dotted_name(parse_template(template))) and template.partition(".")[0] not in parameters


def _check_arguments(declaration: Declaration, call: ast.Call, dialect: Dialect) -> None:
    """A rename keeps the arguments, and only those that it was declared for are known to exist on the target."""
    declared, written = declaration.signature, declaration.signature_in(dialect)
    if not declared or not written or declared.is_open:
        return
    for index, name in enumerate(written.positional[: len(call.args)]):
        if declared.positional[index : index + 1] != (name,) and "when" not in declaration.options:
            raise Decline(f"its successor takes another argument in the place of `{name}`. Pass it by keyword.")
    for keyword in (each.arg for each in call.keywords if each.arg):
        if keyword not in written.parameters:
            raise _misfit(declaration, dialect, f"fluid {dialect.version} has no argument `{keyword}` here")
        if keyword not in declared.parameters and "when" not in declaration.options:
            raise Decline(f"its successor is not known to take `{keyword}`. If the default will do, remove that.")


def _misfit(declaration: Declaration, dialect: Dialect, reason: str) -> Decline:
    signature = declaration.signature_in(dialect)
    assert signature
    return Decline(f"{reason}. Make the call fit `{signature.text}`.")


def _advice_for_undeclared(name: str, dialect: Dialect) -> str:
    owner = name.rpartition(".")[0]
    if not fluid_api.is_fluid(name):
        return f"Paddle {dialect.version} had this name, and the target does not. Replace it by hand."
    if fluid_api.is_module(name):
        return "the module is used as a value, so what is taken from it cannot be seen. Name each API that is needed."
    if dialect.signature(name) is None and fluid_api.star_exports(owner) and owner != "fluid.core":
        return f"fluid {dialect.version} does not export this name, so its meaning is not known. Replace it by hand."
    return "this is an internal of fluid with no public successor. Replace it with public `paddle` calls."
