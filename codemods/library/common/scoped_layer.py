"""The `Layer` of Paddle 1.6, which took a name scope and made its parameters on the first call."""

from __future__ import annotations

import collections
from typing import Any

import paddle

from .every_parameter import enrol_parameter


def other_name_for(name: str) -> Any:
    """A property that reads and sets the attribute `name`."""
    return property(lambda layer: getattr(layer, name), lambda layer, value: setattr(layer, name, value))


class ScopedLayer(paddle.nn.Layer):  # type: ignore[misc]
    """A Layer as in Paddle 1.6: parameters are named after its scope, and those names are the keys of its state."""

    _name_in_scope = "Layer"

    def __init__(self, name_scope: str, dtype: Any = "float32") -> None:
        kind = vars(type(self)).get("_name_in_scope", type(self).__name__)
        super().__init__(f"{name_scope}/{kind}", dtype)
        self._loaded_state: dict[str, Any] = {}

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        if not self._built:  # type: ignore[has-type]
            self._build_once(*inputs, **options)
            self._built = True
        return super().__call__(*inputs, **options)

    def _build_once(self, *inputs: Any, **options: Any) -> None:
        """Make the parameters whose shapes depend on the first input."""

    def create_parameter(
        self, attr: Any, shape: Any, dtype: Any, is_bias: bool = False, default_initializer: Any = None
    ) -> Any:
        if isinstance(attr, str):
            attr = f"{self.full_name()}.{attr}"
        elif getattr(attr, "name", None) is not None:
            attr.name = f"{self.full_name()}.{attr.name}"  # In place, as saved names show where an attribute is reused.
        parameter = super().create_parameter([int(size) for size in shape], attr, dtype, is_bias, default_initializer)
        if parameter is not None and paddle.in_dynamic_mode():
            enrol_parameter(parameter)
            if self._loaded_state:
                self._load_parameter(parameter)
        return parameter

    def sublayers(self, include_self: bool = False) -> list[Any]:
        """Its own come before theirs."""
        own = list(self.children())
        return [self] * include_self + own + [each for layer in own for each in layer.sublayers()]

    def state_dict(self, destination: Any = None, include_sublayers: bool = True, **unused: Any) -> Any:
        state = collections.OrderedDict() if destination is None else destination
        state.update((parameter.name, parameter) for parameter in self.parameters(include_sublayers))
        return state

    def set_state_dict(self, stat_dict: dict[str, Any], include_sublayers: bool = True, **unused: Any) -> None:
        """Parameters that do not exist yet get their values when they are made."""
        for layer in [self, *self.sublayers()] if include_sublayers else [self]:
            layer._loaded_state = stat_dict
        for parameter in self.parameters(include_sublayers):
            self._load_parameter(parameter)

    set_dict = load_dict = set_state_dict

    def _load_parameter(self, parameter: Any) -> None:
        if parameter.name not in self._loaded_state:
            raise RuntimeError(f"the state has no parameter {parameter.name}")
        parameter.set_value(self._loaded_state[parameter.name])
