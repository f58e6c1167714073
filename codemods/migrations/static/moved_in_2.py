"""Classes, switches and tests that fluid gained in 2.0 to 2.4, and that are public outside it now."""

from ..engine import DYGRAPH, Example, api, in_second_series, manual


def _eager(code: str, reference: str = "2.4.2") -> Example:
    return Example(code, modes=DYGRAPH, reference=reference)


def _same_class(name: str, successor: str, code: str) -> None:
    api(name, successor, _eager(code), as_class=successor, as_base=successor, when=in_second_series)


_ROWS = "rows = fluid.io.TensorDataset([x.detach()])\n"
for _name, _code in {
    "dataset.TensorDataset": "rows[1]",
    "dataset.IterableDataset": "isinstance(rows, fluid.io.IterableDataset)",
    "dataset.Subset": "fluid.dataloader.Subset(rows, [1])[0]",
    "dataset.ComposeDataset": "fluid.dataloader.ComposeDataset([rows, rows])[0]",
    "dataset.ChainDataset": "fluid.dataloader.ChainDataset.__name__",
    "dataset.random_split": "[len(part) for part in fluid.dataloader.random_split(rows, [1, len(rows) - 1])]",
    "sampler.Sampler": "isinstance(rows, fluid.dataloader.Sampler)",
    "sampler.SequenceSampler": "list(fluid.dataloader.SequenceSampler(rows))",
    "sampler.RandomSampler": "sorted(map(int, fluid.dataloader.RandomSampler(rows)))",
    "sampler.WeightedRandomSampler": "list(map(int, fluid.dataloader.WeightedRandomSampler([0.0, 1.0], 2)))",
    "worker.get_worker_info": "[fluid.dataloader.get_worker_info() is None]",
    "batch_sampler.BatchSampler": "list(fluid.io.BatchSampler(None, fluid.dataloader.SequenceSampler(rows), False, 3))",
    "batch_sampler.DistributedBatchSampler": "list(fluid.dataloader.DistributedBatchSampler(rows, 2, 2, 1))",
}.items():
    _same_class(f"dataloader.{_name}", f"paddle.io.{_name.partition('.')[2]}", _ROWS + _code)
_same_class("io.DataLoader", "paddle.io.DataLoader", _ROWS + "len(fluid.io.DataLoader(rows, batch_size=2))")
_same_class("dygraph.Flatten", "paddle.nn.Flatten", "fluid.dygraph.Flatten()(img), fluid.dygraph.Flatten(0, 1)(img)")
_same_class(
    "dygraph.DataParallel",
    "paddle.DataParallel",
    "fluid.dygraph.DataParallel(fluid.dygraph.Flatten(), find_unused_parameters=True)(img)",
)
_same_class("dygraph.TranslatedLayer", "paddle.jit.TranslatedLayer", "isinstance(x, fluid.dygraph.TranslatedLayer)")
_same_class(
    "ParamAttr", "paddle.ParamAttr", "[fluid.ParamAttr('w', None, 0.5, None, True, True, need_clip=False).need_clip]"
)
api(
    "dygraph.no_grad_",
    "paddle.no_grad",
    _eager("with fluid.dygraph.no_grad_():\n    tripled = x * 3\ntripled * x"),
)
api(
    "dygraph.declarative",
    "paddle.jit.to_static",
    _eager("[callable(fluid.dygraph.declarative(fluid.dygraph.Flatten(), input_spec=None))]"),
    when=in_second_series,
)
api(
    "dygraph.amp_guard",
    "paddle.amp.auto_cast(enable, custom_white_list, custom_black_list, level=level, dtype=dtype)",
    _eager("with fluid.dygraph.amp_guard(False):\n    doubled = x * 2\ndoubled"),
)
api(
    "initializer.set_global_initializer",
    "paddle.nn.initializer.set_global_initializer",
    _eager(
        "fluid.set_global_initializer(fluid.initializer.Constant(0.25))\nnet = paddle.nn.Linear(6, 2)\n"
        "fluid.set_global_initializer(None)\nnet(x)"
    ),
)
for _name in ("_non_static_mode", "framework._in_eager_without_dygraph_check"):
    api(_name, "paddle.in_dynamic_mode", _eager(f"[fluid.{_name}()]"))
api(
    "framework._in_eager_mode_",
    "True",
    _eager("[fluid.framework._in_eager_mode_, getattr(fluid.framework, '_in_eager_mode_', False)]"),
    when=lambda dialect: dialect.is_within(">=2.4"),
)
api(
    "framework._dygraph_tracer_",
    "paddle.base.framework._dygraph_tracer()",
    _eager("[getattr(fluid.framework, '_dygraph_tracer_', None) is None]"),
    when=in_second_series,
)
# Only 2.5 has it, so code reads it behind a test.
api("framework.global_var", "paddle.base.framework.global_var", _eager("[0 and fluid.framework.global_var]"))
api("framework._in_legacy_dygraph()", "False", _eager("[fluid.framework._in_legacy_dygraph()]"))
for _name in ("is_compiled_with_rocm", "core.is_compiled_with_rocm"):
    api(f"{_name}()", "paddle.is_compiled_with_rocm", _eager(f"[fluid.{_name}()]"))
for _name in ("is_compiled_with_npu", "core.is_compiled_with_npu", "core.is_compiled_with_mlu"):
    api(f"{_name}()", f"paddle.device.is_compiled_with_custom_device({_name[-3:]!r})", _eager(f"[fluid.{_name}()]"))
for _name in ("core.is_compiled_with_dist", "core.is_compiled_with_xpu"):
    api(f"{_name}()", f"paddle.base.{_name}", _eager(f"[isinstance(fluid.{_name}(), bool)]"), when=in_second_series)
manual(
    "dygraph.LSTMCell dygraph.GRUCell",
    "`paddle.nn` has a cell of this name, which takes the input's size first and lays out its weights otherwise. Use "
    "that, and convert the checkpoints.",
)
