"""Programs, scopes, and the names in them."""

from ..engine import STATIC, Example, Manual, Script, api

_TWO_PROGRAMS = Script("""
    programs, startup = [fluid.Program(), fluid.Program()], fluid.Program()
    outputs = []
    for program in programs:
        with fluid.program_guard(program, startup), fluid.unique_name.guard(), fluid.name_scope("model"):
            x = fluid.data("x", [None, 3])
            outputs.append(layers.fc(x, 2))
            is_current = fluid.default_main_program() is program and fluid.default_startup_program() is startup
    exe = fluid.Executor(fluid.CPUPlace())
    with fluid.scope_guard(fluid.Scope()):
        exe.run(startup)
        fluid.global_scope().find_var("fc_0.w_0").get_tensor().set(np.ones((3, 2), "float32"), fluid.CPUPlace())
        feed = {"x": np.ones((4, 3), "float32")}
        result = [exe.run(program, feed, [output]) for program, output in zip(programs, outputs)]
    result += [is_current, fluid.global_scope().find_var("fc_0.w_0") is None]
""")
api("Program", "paddle.static.Program", Example("isinstance(x.block.program, fluid.Program)", modes=STATIC))
api("program_guard", "paddle.static.program_guard", _TWO_PROGRAMS)
api("scope_guard", "paddle.static.scope_guard", _TWO_PROGRAMS)
api(
    "default_main_program",
    "paddle.static.default_main_program",
    "fluid.default_main_program() is x.block.program",
    modes=STATIC,
)
api(
    "default_startup_program",
    "paddle.static.default_startup_program",
    "fluid.default_startup_program() is x.block.program",
    modes=STATIC,
)
api("global_scope", "paddle.static.global_scope", "[fluid.global_scope().find_var('absent')]")
api("Scope", "paddle.static.Scope", "fluid.Scope().find_var('absent'), fluid.core.Scope().new_scope().find_var('a')")
api("name_scope", "paddle.static.name_scope", "with fluid.name_scope('a'):\n    z = x + y\nz", modes=STATIC)
api("device_guard", "paddle.static.device_guard", "with fluid.device_guard('cpu'):\n    z = x + y\nz", modes=STATIC)
for _name in ("switch_main_program", "switch_startup_program"):
    api(
        f"framework.{_name}",
        f"paddle.base.framework.{_name}",
        f"new = fluid.Program()\nold = fluid.framework.{_name}(new)\n"
        f"now = [fluid.default_main_program() is new, fluid.default_startup_program() is new]\n"
        f"now, fluid.framework.{_name}(old) is new",
        on3=Manual("in Paddle 3 it does not return the previous program. Use `with paddle.static.program_guard(...)`."),
        modes=STATIC,
    )

api("unique_name.generate", "paddle.utils.unique_name.generate", "[fluid.unique_name.generate('a') for _ in range(2)]")
api(
    "unique_name.guard",
    "paddle.utils.unique_name.guard",
    "with fluid.unique_name.guard('p_'):\n    name = fluid.unique_name.generate('a')\nname",
)
api(
    "unique_name.switch",
    "paddle.utils.unique_name.switch",
    "fluid.unique_name.generate('a')\nfluid.unique_name.switch()\nfluid.unique_name.generate('a')",
)
api("unique_name.generator", "paddle.base.unique_name.generator", "fluid.unique_name.generator.prefix")
api(
    "unique_name.UniqueNameGenerator",
    "paddle.base.unique_name.UniqueNameGenerator",
    "fluid.unique_name.UniqueNameGenerator('p_')('a')",
)

api(
    "framework._get_var",
    "(program or paddle.static.default_main_program()).global_block().var(name)",
    "x.shape and fluid.framework._get_var('x') + fluid.framework._get_var('x', x.block.program)",
    on3="support.lookup(program or paddle.static.default_main_program(), name)",
    modes=STATIC,
)
api("framework.grad_var_name", "var_name + '@GRAD'", "fluid.framework.grad_var_name('w')")
