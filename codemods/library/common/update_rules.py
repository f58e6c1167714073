"""Update rules of Paddle 1.x that modern Paddle lacks, or computes differently."""

from __future__ import annotations

from typing import Any

import paddle


class PlainEpsilonAdam(paddle.optimizer.Adam):  # type: ignore[misc]
    """Adam that adds epsilon before the bias correction, as Paddle 1.x did. With a large epsilon this matters."""

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> Any:
        parameter, _ = param_and_grad
        epsilon: Any = self._epsilon  # type: ignore[has-type]
        beta2_power = self._get_accumulator_master(self._beta2_pow_acc_str, parameter)
        # Paddle multiplies epsilon by this root.
        self._epsilon = epsilon / paddle.sqrt(1 - beta2_power)
        update = super()._append_optimize_op(block, param_and_grad)
        self._epsilon = epsilon
        return update


class DenseDecayMomentum(paddle.optimizer.Momentum):  # type: ignore[misc]
    """Momentum whose weight decay makes a sparse gradient dense, as in Paddle 1.x.

    Paddle 2.6 leaves it sparse, and can then lose rows of it. Without sparse embeddings, plain Momentum is the same.
    """

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> Any:
        parameter, gradient = param_and_grad
        is_decayed = self._regularization_method or parameter.regularizer is not None
        if is_decayed and gradient.type == paddle.base.core.VarDesc.VarType.SELECTED_ROWS:
            gradient = paddle.add_n([paddle.zeros_like(parameter), gradient])
        return super()._append_optimize_op(block, (parameter, gradient))


class RuleOptimizer(paddle.optimizer.Optimizer):  # type: ignore[misc]
    """An optimizer whose subclasses name the `states` that they keep for each parameter, and define a `rule`.

    `rule(weight, gradient, rate, *states, **settings)` gives the new weight, and then the new value of each state.
    """

    states: tuple[str, ...] = ()

    def __init__(
        self,
        learning_rate: Any,
        parameters: Any = None,
        weight_decay: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)
        self.settings = settings

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        for parameter in parameters:
            for state in self.states:
                self._add_accumulator(state, parameter)

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> None:
        parameter, gradient = param_and_grad
        states = [self._get_accumulator(state, parameter) for state in self.states]
        rate = self._create_param_lr(param_and_grad)
        results = self.rule(parameter, gradient, rate, *states, **self.settings)
        for result, stored in zip(results, [parameter, *states]):
            paddle.assign(result, stored)


class DecayedAdagrad(RuleOptimizer):
    """Adagrad over a moving average of the squared gradients."""

    states = ("moment",)

    def rule(self, weight: Any, gradient: Any, rate: Any, moment: Any, decay: float, epsilon: float) -> Any:
        moment = decay * moment + (1 - decay) * gradient * gradient
        return weight - rate * gradient / (paddle.sqrt(moment) + epsilon), moment


class RatelessAdadelta(RuleOptimizer):
    """Adadelta as Paddle 1.x had it: with no learning rate, and a step sized by the average that includes it."""

    states = ("_avg_squared_grad", "_avg_squared_update")

    def rule(self, weight: Any, gradient: Any, rate: Any, squares: Any, moves: Any, rho: float, epsilon: float) -> Any:
        squares = rho * squares + (1 - rho) * gradient * gradient
        moves = rho * moves + (1 - rho) * (moves + epsilon) / (squares + epsilon) * gradient * gradient
        return weight - paddle.sqrt((moves + epsilon) / (squares + epsilon)) * gradient, squares, moves


def trust_ratio(weight: Any, size: Any, coefficient: float = 1.0) -> Any:
    """A step's scale for one layer: its weight's norm over `size`, times a coefficient; 1 where either is zero."""
    norm = paddle.linalg.norm(weight.flatten())
    return paddle.where(norm * size > 0, coefficient * norm / size, paddle.ones_like(norm))


class LarsMomentum(RuleOptimizer):
    """Momentum with a rate that is scaled for each layer (LARS)."""

    states = ("velocity",)

    def rule(
        self, weight: Any, gradient: Any, rate: Any, velocity: Any, momentum: float, coefficient: float, decay: float
    ) -> Any:
        gradient_norm = paddle.linalg.norm(gradient.flatten())
        weight_norm = paddle.linalg.norm(weight.flatten())
        size = paddle.where(gradient_norm > 0, gradient_norm + decay * weight_norm, gradient_norm)
        velocity = momentum * velocity + rate * trust_ratio(weight, size, coefficient) * (gradient + decay * weight)
        return weight - velocity, velocity


class UncorrectedLamb(RuleOptimizer):
    """LAMB without bias correction, as Paddle 1.x had it."""

    states = ("moment1", "moment2")

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        super()._create_accumulators(block, parameters)
        # Nothing reads these, but checkpoints hold them.
        for parameter in parameters:
            for state, beta in zip(("beta1_pow_acc", "beta2_pow_acc"), self.settings["betas"]):
                self._add_accumulator(state, parameter, fill_value=beta, shape=[1])

    def rule(
        self,
        weight: Any,
        gradient: Any,
        rate: Any,
        mean: Any,
        square: Any,
        betas: Any,
        epsilon: float,
        decay: float,
        is_exempt: Any = None,
    ) -> Any:
        beta1, beta2 = betas
        if is_exempt and is_exempt(weight):
            decay = 0.0
        gradient = paddle.add_n([paddle.zeros_like(weight), gradient])  # Makes a sparse gradient dense.
        mean = beta1 * mean + (1 - beta1) * gradient
        square = beta2 * square + (1 - beta2) * gradient * gradient
        move = mean / (paddle.sqrt(square) + epsilon) + decay * weight
        return weight - rate * trust_ratio(weight, paddle.linalg.norm(move.flatten())) * move, mean, square


class Ftrl(RuleOptimizer):
    """Follow the regularized leader (FTRL-Proximal)."""

    states = ("squared", "linear")

    def rule(
        self, weight: Any, gradient: Any, rate: Any, squared: Any, linear: Any, l1: float, l2: float, power: float
    ) -> Any:
        total = squared + gradient * gradient
        linear = linear + gradient - (total**-power - squared**-power) / rate * weight
        shrunk = (l1 * paddle.sign(linear) - linear) / (total**-power / rate + 2 * l2)
        return paddle.where(paddle.abs(linear) > l1, shrunk, paddle.zeros_like(shrunk)), total, linear
