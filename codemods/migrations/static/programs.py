"""Programs, scopes, places, names and the rest of `fluid.framework` and `fluid.core`."""

import ast

from ..engine import REMOVE, STATIC, Call, Decline, Example, Manual, Script, Site, api, manual, mapping
from .example_model import with_model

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

for _name in ("CPUPlace", "CUDAPlace", "CUDAPinnedPlace", "XPUPlace"):
    _check = "fluid.CPUPlace().__class__.__name__" if _name == "XPUPlace" else f"fluid.{_name}.__name__"
    api(_name, f"paddle.{_name}", _check)
api("core.Place", "paddle.base.core.Place", "p = fluid.core.Place()\np.set_place(fluid.CPUPlace())\np.is_cpu_place()")
api("cpu_places", "paddle.static.cpu_places", "len(fluid.cpu_places()), len(fluid.cpu_places(3))")
api("cuda_places", "paddle.static.cuda_places", "fluid.cuda_places.__name__")
api("cuda_pinned_places", "paddle.base.cuda_pinned_places", "fluid.cuda_pinned_places.__name__")
for _name in ("is_compiled_with_cuda", "core.is_compiled_with_cuda"):
    api(_name, "paddle.is_compiled_with_cuda", f"fluid.{_name}()")
api(
    "is_compiled_with_xpu",
    "paddle.is_compiled_with_xpu",
    "fluid.is_compiled_with_cuda() and fluid.is_compiled_with_xpu()",
)
api(
    "core.get_cuda_device_count",
    "paddle.device.cuda.device_count",
    "fluid.core.get_cuda_device_count() if fluid.is_compiled_with_cuda() else 0",
)
api(
    "framework._current_expected_place",
    "paddle.framework._current_expected_place",
    "fluid.framework._current_expected_place.__name__",
)

_FILL = "t = fluid.Tensor()\nt.set(np.ones((3, 2), 'float32'), fluid.CPUPlace())\n"
api("Tensor", "paddle.base.Tensor", _FILL + "np.array(t), t.shape(), isinstance(t, fluid.LoDTensor)")
api(
    "LoDTensorArray",
    "paddle.base.core.LoDTensorArray",
    _FILL + "array = fluid.LoDTensorArray()\narray.append(t)\nnp.array(array[0])",
    on3="paddle.base.core.DenseTensorArray",
)
api(
    "core.EnforceNotMet",
    "helpers.PADDLE_ERRORS",
    Script("""
        square = layers.reshape(fluid.data("x", [None]), [2, 2])
        try:
            fluid.Executor(fluid.CPUPlace()).run(feed={"x": np.ones(3, "float32")}, fetch_list=[square])
        except fluid.core.EnforceNotMet:
            result = "caught"
    """),
    note="Paddle now raises Python's own exceptions, so this also catches those that other code raises.",
)

_DTYPES = {"BOOL": "bool", "UINT8": "uint8", "INT8": "int8", "INT16": "int16", "INT32": "int32", "INT64": "int64"}
for _name, _dtype in {**_DTYPES, "FP16": "float16", "FP32": "float32", "FP64": "float64"}.items():
    api(
        f"core.VarDesc.VarType.{_name}",
        f"paddle.{_dtype}",
        f"[tensor.dtype == fluid.core.VarDesc.VarType.{_name} for tensor in (x, a, label)]",
    )
api(
    "core.VarDesc",
    "paddle.base.core.VarDesc",
    "x.type == fluid.core.VarDesc.VarType.LOD_TENSOR, isinstance(x.dtype, fluid.core.VarDesc.VarType)",
    on3=Manual(
        "Paddle 3 describes values without `VarDesc`. Use `paddle.dtype` for dtypes, and tests such as "
        "`value.is_dense_tensor_type()` for kinds; --target 2.6 keeps it."
    ),
)


def _variable_class(site: Site) -> str:
    parent = site.module.parent(site.node)
    if isinstance(parent, ast.Compare):
        return "paddle.pir.Value"
    is_annotation = isinstance(parent, ast.arg | ast.FunctionDef | ast.AnnAssign)
    return "paddle.Tensor" if is_annotation else "(paddle.Tensor, paddle.pir.Value)"


def _parameter_class(site: Site) -> str:
    if isinstance(site.module.parent(site.node), ast.Compare):
        raise Decline("in Paddle 3 a parameter has no class of its own. Test with `isinstance` and migrate again.")
    return "paddle.base.framework.EagerParamBase" if site.mode == "dygraph" else "support.Parameter"


def _only_tested_for(advice: str) -> Manual:
    return Manual(f"on Paddle 3 this class can be tested for, but not called or changed. {advice}")


api(
    "Variable",
    "paddle.static.Variable",
    "isinstance(x, fluid.Variable), isinstance(1, (list, fluid.Variable)), isinstance(x + y, (list, fluid.Variable))",
    Example("type(x) == fluid.framework.Variable", modes=STATIC),
    on3=_only_tested_for("Values come from operations such as `paddle.static.data`; --target 2.6 keeps it."),
    as_class=_variable_class,
)
api(
    "framework.Parameter",
    "paddle.base.framework.Parameter",
    with_model("""
        result = [
            sorted(var.name for var in program.list_vars() if isinstance(var, fluid.framework.Parameter))
            for program in (main, startup)
        ]
    """),
    on3=_only_tested_for("Use `paddle.create_parameter`, or the program's own parameter; --target 2.6 keeps it."),
    as_class=_parameter_class,
)
api(
    "framework.Block",
    "paddle.base.framework.Block",
    "isinstance(x.block, fluid.framework.Block)",
    on3=_only_tested_for("Blocks come from `cond` and `while_loop`; --target 2.6 keeps it."),
    as_class="paddle.pir.Block",
    modes=STATIC,
)
api(
    "framework.Operator",
    "paddle.base.framework.Operator",
    "isinstance(x, fluid.framework.Operator)",
    on3=_only_tested_for("Build the graph with `paddle` calls; --target 2.6 keeps it."),
    as_class="paddle.pir.Operation",
)
api(
    "framework._get_var",
    "(program or paddle.static.default_main_program()).global_block().var(name)",
    "x.shape and fluid.framework._get_var('x') + fluid.framework._get_var('x', x.block.program)",
    on3="support.lookup(program or paddle.static.default_main_program(), name)",
    modes=STATIC,
)
api("framework.grad_var_name", "var_name + '@GRAD'", "fluid.framework.grad_var_name('w')")
api(
    "framework.convert_np_dtype_to_dtype_",
    "paddle.base.framework.convert_np_dtype_to_dtype_",
    "x.dtype == fluid.framework.convert_np_dtype_to_dtype_('float32')",
)
api("data_feeder.convert_dtype", "paddle.base.data_feeder.convert_dtype", "fluid.data_feeder.convert_dtype(x.dtype)")
for _name, _arguments in {
    "check_type": "1, 'n', int, 'op'",
    "check_dtype": "x.dtype, 'x', ['float32'], 'op'",
    "check_variable_and_dtype": "x, 'x', ['float32'], 'op'",
}.items():
    api(f"data_feeder.{_name}", f"paddle.base.data_feeder.{_name}", f"[fluid.data_feeder.{_name}({_arguments})]")

_OLD_IR_ONLY = Manual("this describes the old program format, which Paddle 3 does not build. --target 2.6 keeps it.")
for _name, _example in {
    "core.op_proto_and_checker_maker": "int(fluid.core.op_proto_and_checker_maker.OpRole.Backward)",
    "core.Graph": "fluid.core.Graph(x.block.program.desc).has('absent')",
    "framework.IrGraph": "fluid.framework.IrGraph(fluid.core.Graph(x.block.program.desc), for_test=True).is_test()",
    "framework.OpProtoHolder": "fluid.framework.OpProtoHolder.instance().get_op_proto('relu').type",
    "proto.framework_pb2": "fluid.proto.framework_pb2.VarType.FP32",
}.items():
    api(_name, f"paddle.base.{_name}", _example, on3=_OLD_IR_ONLY, modes=STATIC)


@mapping("require_version", "[fluid.require_version('1.6.0')]", "[fluid.require_version('1.6', max_version='1.9.0')]")
def require_version(call: Call) -> str:
    """Keeps the lower bound. An upper bound was written for 1.x and would reject the target, so it goes."""
    call.ignore("max_version")
    return "paddle.utils.require_version(min_version)"


_FLAG = "'FLAGS_check_nan_inf'"
api("get_flags", "paddle.get_flags", f"fluid.get_flags([{_FLAG}])")
api("set_flags", "paddle.set_flags", f"fluid.set_flags({{{_FLAG}: False}})\nfluid.get_flags({_FLAG})")
api("install_check.run_check", "paddle.utils.run_check", "callable(fluid.install_check.run_check)")
api("log_helper.get_logger", "paddle.base.log_helper.get_logger", "fluid.log_helper.get_logger('a', 20).level")
for _name in ("signature_safe_contextmanager", "wrap_decorator"):
    api(
        f"wrapped_decorator.{_name}",
        f"paddle.base.wrapped_decorator.{_name}",
        f"fluid.wrapped_decorator.{_name}(lambda f: f) is not None",
    )
for _name in ("memory_optimize", "release_memory"):
    api(
        _name,
        REMOVE,
        f"fluid.{_name}(x.block.program, skip_opt_set=['x'])\nx + y",
        drop="input_program skip_opt_set print_log level skip_grads",
        modes=STATIC,
    )

manual(
    "load_op_library",
    "libraries that were built for 1.x do not load. Port the operator to `PD_BUILD_OP`, and build it with "
    "`paddle.utils.cpp_extension.load`.",
)
manual(
    "default_scope_funcs",
    "the thread-local stack of scopes is gone. Keep a `paddle.static.Scope()` and enter it with "
    "`paddle.static.scope_guard`.",
)
manual("annotations.deprecated", "it is gone. Use `paddle.utils.deprecated(update_to=..., since=...)`.")
