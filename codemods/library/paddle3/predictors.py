"""The predictor of Paddle 1.x, for inference models of either format."""

from __future__ import annotations

import os
from typing import Any

import paddle

from .inference import inference_prefix, is_saved_by_paddle_3


class AnalysisConfig(paddle.inference.Config):  # type: ignore[misc]
    """Configures a predictor from a folder, or from a model file and a parameter file, of either format."""

    def __init__(self, *paths: Any) -> None:
        super().__init__()
        if paths:
            self.set_model(*paths)

    def set_model(self, model: str, parameters: str | None = None) -> None:
        folder, name = (model, "__model__") if parameters is None else os.path.split(model)
        prefixes = [inference_prefix(folder, name)]
        if name == "__model__":  # The default name of Paddle 1.x.
            prefixes.append(inference_prefix(folder))
        saved = [prefix for prefix in prefixes if is_saved_by_paddle_3(prefix, os.path.join(folder, name))]
        if saved:
            super().set_model(saved[0] + ".json", saved[0] + ".pdiparams")
        elif parameters is None:
            super().set_model(model)
        else:
            super().set_model(model, parameters)
        self.disable_mkldnn()  # Paddle 1.x left it off unless asked.


class Predictor:
    """A `paddle.inference` predictor with the methods of 1.x, whose `run` returns nothing for a Paddle 3 model."""

    def __init__(self, config: Any) -> None:
        if config.prog_file().endswith(".json"):  # That pass is for the old format, and asking for it raises.
            config.enable_memory_optim(False)
        self.predictor = paddle.inference.create_predictor(config)

    def __getattr__(self, name: str) -> Any:
        renamed = {
            "get_input_tensor": "get_input_handle",
            "get_output_tensor": "get_output_handle",
            "zero_copy_run": "run",
        }
        return getattr(vars(self).get("predictor"), renamed.get(name, name))

    def clone(self) -> Predictor:
        twin = Predictor.__new__(Predictor)
        twin.predictor = self.predictor.clone()
        return twin

    def run(self, inputs: Any) -> list[Any]:
        """The outputs for one `PaddleTensor` for each input: by name if all have one, or else in order."""
        names = self.predictor.get_input_names()
        if sorted(tensor.name for tensor in inputs) == sorted(names):
            names = [tensor.name for tensor in inputs]
        if len(inputs) != len(names):
            raise ValueError(f"the model needs the inputs {names}, and got {len(inputs)}")
        for name, tensor in zip(names, inputs):
            handle = self.predictor.get_input_handle(name)
            handle.copy_from_cpu(tensor.as_ndarray())
            handle.set_lod(tensor.lod)
        self.predictor.run()
        outputs = {name: self.predictor.get_output_handle(name) for name in self.predictor.get_output_names()}
        return [paddle.base.core.PaddleTensor(each.copy_to_cpu(), name, each.lod()) for name, each in outputs.items()]
