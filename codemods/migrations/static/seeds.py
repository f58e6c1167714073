"""A program's `random_seed`."""

import ast

from ....analysis.program.calls import callee_of
from ....analysis.program.literals import literal
from ....analysis.program.uses import attributes_named, statements_around
from ....analysis.values import Kind
from ..engine import REMOVE, Script, Site, syntax


def _seeded_programs(statement: ast.AST | None) -> list[ast.expr]:
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    return [target.value for target in targets if isinstance(target, ast.Attribute) and target.attr == "random_seed"]


_SEEDED = """
    def draw():
        with fluid.dygraph.guard(fluid.CPUPlace()):
            fluid.default_startup_program().random_seed = 7
            fluid.default_main_program().random_seed = 7
            return fluid.dygraph.Linear(3, 4).weight.numpy()

    result = bool((draw() == draw()).all())
"""
_SEEDED_STATIC = """
    def draw():
        main, startup = fluid.Program(), fluid.Program()
        main.random_seed = startup.random_seed = 7
        with fluid.program_guard(main, startup), fluid.unique_name.guard():
            out = layers.dropout(layers.fc(fluid.data("x", [None, 3]), 16), 0.5)
        exe = fluid.Executor(fluid.CPUPlace())
        exe.run(startup)
        return exe.run(main, {"x": np.ones((2, 3), "float32")}, [out])[0]

    result = bool((draw() == draw()).all())
"""


@syntax(
    "random-seed",
    [ast.Assign],
    lambda node: bool(_seeded_programs(node)),
    Script(_SEEDED),
    Script(_SEEDED.replace("= 7", "= 0")),
    Script(_SEEDED_STATIC),
    note="runs repeat each other, but a seed gives other random numbers than it gave on 1.8.5.",
)
def random_seed(site: Site) -> str | None:
    """Adds `paddle.seed(...)`, since a program's `random_seed` no longer governs every random operation.

    In dygraph code, which has no other use for the default programs, it replaces the assignment.
    """
    module, statement = site.module, site.node
    assert isinstance(statement, ast.Assign)
    if not _seeds_program(site, statement):
        return None
    following = next(iter(statements_around(module, statement, range(1, 2))), None)
    if isinstance(following, ast.Expr) and callee_of(module, following.value) == "paddle.seed":
        return None
    seed = statement.value
    is_last = not _seeds_program(site, following)  # One call serves a run of such assignments.
    needs_call = is_last and literal(seed) not in (0, None)  # Those two meant that there is no seed.
    is_plain = isinstance(seed, ast.Constant | ast.Name | ast.Attribute)
    if is_plain and _is_only_for_dygraph(site, statement):
        site.bind(seed=seed)
        return "paddle.seed(seed)" if needs_call else REMOVE
    if needs_call and not is_plain:
        site.editor.insert_after(statement, _seed_from_target(site, statement))
    elif needs_call:
        site.bind(seed=seed)
        site.after("paddle.seed(seed)")
    return None


def _seeds_program(site: Site, statement: ast.AST | None) -> bool:
    return any(site.value_at(program).seems(Kind.PROGRAM) for program in _seeded_programs(statement))


def _is_only_for_dygraph(site: Site, statement: ast.Assign) -> bool:
    """Whether dygraph code seeds the default programs, and never reads the seed back."""
    programs = _seeded_programs(statement)
    is_read = any(
        isinstance(node.ctx, ast.Load) and site.value_at(node.value).seems(Kind.PROGRAM)
        for node in attributes_named(site.module, "random_seed")
    )
    are_defaults = len(programs) == len(statement.targets) and all(isinstance(node, ast.Call) for node in programs)
    return site.mode == "dygraph" and are_defaults and not is_read


def _seed_from_target(site: Site, statement: ast.Assign) -> str:
    """The seed's expression may have effects, so it is read back from the program."""
    program = site.editor.code(_seeded_programs(statement)[0]).text
    return f"{site.namespace.module_name('paddle')}.seed({program}.random_seed)"
