"""Probability distributions. Those of `paddle.distribution` give other shapes, so small classes stand in."""

from ..engine import Example, api, manual

api(
    "layers.Normal",
    "support.NormalDistribution",
    """
    first, second = layers.Normal(x, pos + 1), layers.Normal(loc=0.5, scale=2.0)
    distance = first.kl_divergence(layers.Normal(y, prob + 1))
    first.log_prob(y), first.entropy(), distance, second.entropy(), second.log_prob(v)
    """,
    Example(
        "layers.Normal(1.0, 0.5).sample([600]), layers.Normal([0.0, 3.0], [1.0, 2.0]).sample([300])",
        is_random=True,
    ),
)
api(
    "layers.Categorical",
    "support.CategoricalDistribution",
    "layers.Categorical(x).entropy(), layers.Categorical(logits=x).kl_divergence(layers.Categorical(y))",
)
manual(
    "layers.Uniform",
    "for bounds that are not tensors, its `sample` drew from twice the range. Use `paddle.distribution.Uniform`, "
    "which draws from the range given.",
)
manual(
    "layers.MultivariateNormalDiag",
    "it took a diagonal covariance matrix. Use `paddle.distribution.Normal` with the root of the diagonal as `scale`, "
    "inside `paddle.distribution.Independent`.",
)
