"""Metrics: those computed in the graph, and the classes that add them up."""

import ast

from ...editing.hoisting import can_hoist
from ..engine import STATIC, Call, Example, Script, api, manual, mapping
from ..tensors.reductions import TOP_K_TIES
from ..tensors.single_numbers import needs_no_axis, with_one_axis


@mapping(
    "layers.accuracy",
    "layers.accuracy(x, label), layers.accuracy(input=prob, label=label, k=3)",
    """
    hits, count = layers.zeros([1], 'int32'), layers.zeros([1], 'int32')
    layers.accuracy(x, label, 3, correct=hits, total=count), hits, count
    """,
    "count = layers.create_tensor(dtype='int32')\nlayers.accuracy(x, label, total=count), count",
)
def accuracy(call: Call) -> str:
    """`paddle.metric.accuracy`, with shape `[1]`; `total` is assigned before it, and `correct` needs a helper."""
    call.note(TOP_K_TIES)
    has_total = call.literal("total") is not None
    if call.literal("correct") is not None or (has_total and not _can_count_first(call)):
        return "support.accuracy_with_counts(input, label, k=k, correct=correct, total=total)"
    if has_total:
        count = "paddle.shape(input)[:1]" if call.target == "2.6" else "paddle.shape(input)[:1].astype('int32')"
        call.before(f"paddle.assign({count}, total)")
    return with_one_axis(call, "paddle.metric.accuracy(input, label, k=k)")


def _can_count_first(call: Call) -> bool:
    are_variables = all(isinstance(call[name], ast.Name) for name in ("input", "total"))
    has_room = isinstance(call.node, ast.Call) and can_hoist(call.module, call.node)
    return are_variables and has_room and bool(call.proved("total").is_tensor)


_AUC_OPTIONS = "input, label, curve=curve, num_thresholds=num_thresholds, slide_steps=slide_steps"


def _auc(call: Call) -> str:
    """`paddle.static.auc`; a helper where its two results must keep shape `[1]`."""
    return f"{'paddle.static.auc' if needs_no_axis(call, 0, 1) else 'support.streaming_auc'}({_AUC_OPTIONS})"


_WITHOUT_WINDOW = """
scores, clicks = fluid.data('scores', [None, 2]), fluid.data('clicks', [None, 1], 'int64')
overall, recent, _ = layers.auc(scores, clicks, num_thresholds=15, slide_steps=0)
exe, rng = fluid.Executor(fluid.CPUPlace()), np.random.RandomState({seed})
exe.run(fluid.default_startup_program())
{before}
feed = {{'scores': rng.rand(12, 2).astype('float32'), 'clicks': rng.randint(0, 2, (12, 1))}}
result = exe.run(feed=feed, fetch_list=[overall, recent])
fluid.io.save_persistables(exe, 'counts')
fluid.io.load_persistables(exe, 'counts')
"""

api(
    "layers.auc",
    _auc,
    Script(
        _WITHOUT_WINDOW.format(seed=1, before="fluid.io.load_persistables(exe, 'counts')"),
        prepare=_WITHOUT_WINDOW.format(seed=0, before=""),
    ),
    Script(
        """
        scores, clicks = fluid.data('scores', [None, 2]), fluid.data('clicks', [None, 1], 'int64')
        overall, recent, states = layers.auc(scores, clicks, num_thresholds=15, slide_steps=2)
        exe, rng, result = fluid.Executor(fluid.CPUPlace()), np.random.RandomState(0), []
        exe.run(fluid.default_startup_program())
        for step in range(4):
            feed = {'scores': rng.rand(12, 2).astype('float32'), 'clicks': rng.randint(0, 2, (12, 1))}
            result.append(exe.run(feed=feed, fetch_list=[overall, recent]))
        result += [(state.name, np.array(fluid.global_scope().find_var(state.name).get_tensor())) for state in states]
        """
    ),
    Script(
        """
        def main():
            scores, clicks = fluid.data('scores', [None, 2]), fluid.data('clicks', [None, 1], 'int64')
            overall, _, _ = layers.auc(scores, clicks, num_thresholds=15)
            exe, rng = fluid.Executor(fluid.CPUPlace()), np.random.RandomState(0)
            exe.run(fluid.default_startup_program())
            feed = {'scores': rng.rand(12, 2).astype('float32'), 'clicks': rng.randint(0, 2, (12, 1))}
            return float(exe.run(feed=feed, fetch_list=[overall])[0])
        result = main()
        """
    ),
    on3=f"support.auc({_AUC_OPTIONS})",
    drop="topk",
    modes=STATIC,
)
api(
    "layers.mean_iou",
    "support.mean_iou(input, label, num_classes)",
    Example("layers.mean_iou(b, layers.reverse(b, 1), 6)"),
)

_SCORES = "scores, truth = np.float32([[0.9], [0.2], [0.7], [0.6]]), np.int64([[1], [1], [0], [1]])\n"


def _counted(name: str, *updates: str, arguments: str = "") -> Example:
    lines = "".join(f"metric.update({update})\n" for update in updates)
    code = f"{_SCORES}metric = fluid.metrics.{name}({arguments})\n{lines}before = metric.eval()\nmetric.reset()\n"
    return Example(f"{code}metric.update({updates[0]})\nbefore, metric.eval(), str(metric)", modes=STATIC)


api(
    "metrics.MetricBase",
    "support.RunningMetric",
    Example(
        """
        class Count(fluid.metrics.MetricBase):
            def __init__(self):
                super().__init__(None)
                self.seen, self._limit = 3, 5
        metric = Count()
        config = metric.get_config()
        metric.reset()
        config, metric.seen, metric._limit
        """,
        modes=STATIC,
    ),
)
api("metrics.Accuracy", "support.RunningAccuracy", _counted("Accuracy", "np.float32([0.5]), 4", "value=1.0, weight=2"))
api("metrics.Precision", "support.RunningPrecision", _counted("Precision", "scores, truth", "1 - scores, truth"))
api("metrics.Recall", "support.RunningRecall", _counted("Recall", "scores, truth", "preds=1 - scores, labels=truth"))
api(
    "metrics.Auc",
    "support.RunningAuc",
    _counted(
        "Auc", "np.hstack([1 - scores, scores]), truth", "np.hstack([scores, scores / 2]), 1 - truth", arguments="'auc'"
    ),
    note="as in 1.8.5, `reset` does not clear the counts. Make a new metric for each evaluation.",
)
api(
    "metrics.ChunkEvaluator",
    "support.RunningChunkScores",
    _counted("ChunkEvaluator", "np.int64([5]), np.int64([4]), np.int64([3])", "2, 3, 0"),
    _counted("ChunkEvaluator", "0, 3, 0", "2, 3, 1"),
)
api(
    "metrics.EditDistance",
    "support.RunningEditDistance",
    _counted("EditDistance", "truth * 2.0, 4", "scores, 4", arguments="'distance'"),
)
api(
    "metrics.CompositeMetric",
    "support.RunningMetrics",
    Example(
        f"{_SCORES}both = fluid.metrics.CompositeMetric()\nboth.add_metric(fluid.metrics.Precision())\n"
        "both.add_metric(fluid.metrics.Recall())\nboth.update(scores, truth)\nboth.eval()",
        modes=STATIC,
    ),
)
api(
    "average.WeightedAverage",
    "support.WeightedAverage",
    Example(
        """
        average = fluid.average.WeightedAverage()
        average.add(9.0, 1)
        average.reset()
        average.add(value=np.float32([2]), weight=1)
        average.add(4.0, 3)
        average.eval()
        """,
        modes=STATIC,
    ),
)
manual(
    "metrics.DetectionMAP",
    "Paddle no longer has the `detection_map` operator. Fetch the detections and compute mAP in NumPy, "
    "with `pycocotools` or PaddleDetection's `DetectionMAP`.",
)
