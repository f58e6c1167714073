"""Losses that keep a parameter for each class, and the sparse gradients that go with such tables."""

from ..engine import STATIC, Call, Example, Manual, api, manual, mapping

_TREE = {"nodes": "int64[N,2] = [0, 1, 0, 2, 0, -1, 0, 1]", "turns": "int64[N,2] = [0, 1, 1, 0, 1, -1, 0, 0]"}


@mapping(
    "layers.hsigmoid",
    "layers.hsigmoid(x, label, 6)",
    Example("layers.hsigmoid(x, label, 3, 'tree', False, None, nodes, turns, True)", _TREE),
    drop="is_custom is_sparse",
    modes=STATIC,
)
def hsigmoid(call: Call) -> str:
    """A helper that creates the tree's parameters and calls `F.hsigmoid_loss`."""
    create = "support.create_parameter" if call.target == "3" else "paddle.create_parameter"
    return (
        f"support.hsigmoid_layer(input, label, num_classes, {create}, param_attr=param_attr, bias_attr=bias_attr,"
        " name=name, path_table=path_table, path_code=path_code)"
    )


api(
    "layers.nce",
    "paddle.static.nn.nce",
    "layers.nce(x, label, 6, num_neg_samples=3, seed=1)",
    "layers.nce(x, label, 8, param_attr='classes', bias_attr=False, sampler='log_uniform', seed=2)",
    on3=Manual(
        "Paddle 3 has no such layer. Draw the negatives with `paddle.multinomial`, and apply "
        "`F.binary_cross_entropy_with_logits` to their scores; `--target 2.6` handles it."
    ),
    modes=STATIC,
)
manual(
    "layers.center_loss",
    "the operator is gone. Keep the centres in a parameter that is not trainable; the loss is half the squared "
    "distance to `paddle.gather(centres, label)`, and each centre moves by `alpha * sum(differences) / (1 + count)`.",
)
manual(
    "layers.merge_selected_rows layers.get_tensor_from_selected_rows",
    "sparse gradients have no public interface. Clip them with `grad_clip=` on the optimizer, or make the embedding's "
    "gradient dense and drop this call.",
)
