"""Metrics: those computed in the graph, and the classes that add them up."""

from ..engine import STATIC, Call, Example, Script, api, manual, mapping
from ..tensors.single_numbers import with_one_axis


@mapping(
    "layers.accuracy",
    "layers.accuracy(x, label), layers.accuracy(input=prob, label=label, k=3)",
    """
    hits, count = layers.zeros([1], 'int32'), layers.zeros([1], 'int32')
    layers.accuracy(x, label, 3, correct=hits, total=count), hits, count
    """,
)
def accuracy(call: Call) -> str:
    """`paddle.metric.accuracy`, with shape `[1]`; a helper where `correct` or `total` is to be filled in."""
    if call.literal("correct") is None and call.literal("total") is None:
        return with_one_axis(call, "paddle.metric.accuracy(input, label, k=k)")
    return "support.accuracy_with_counts(input, label, k=k, correct=correct, total=total)"


_AUC_OPTIONS = "input, label, curve=curve, num_thresholds=num_thresholds, slide_steps=slide_steps"
api(
    "layers.auc",
    f"support.streaming_auc({_AUC_OPTIONS})",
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
