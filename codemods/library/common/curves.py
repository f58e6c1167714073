"""Training curves."""

from __future__ import annotations

import importlib
import os


class Ploter:
    """Curves by title, drawn in a notebook or into a file. `DISABLE_PLOT=True` in the environment draws nothing."""

    def __init__(self, *titles: str) -> None:
        self.curves: dict[str, list[tuple[float, float]]] = {title: [] for title in titles}
        self.is_disabled = os.environ.get("DISABLE_PLOT") == "True"

    def append(self, title: str, step: float, value: float) -> None:
        self.curves[title].append((step, value))

    def reset(self) -> None:
        for points in self.curves.values():
            points.clear()

    def plot(self, path: str | None = None) -> None:
        if self.is_disabled:
            return
        pyplot = importlib.import_module("matplotlib.pyplot")
        figure, axes = pyplot.subplots()
        for title, points in self.curves.items():
            if points:
                axes.plot(*zip(*points), label=title)
        axes.legend(loc="upper left")
        if path is None:
            notebook = importlib.import_module("IPython.display")
            notebook.clear_output(wait=True)
            notebook.display(figure)
        else:
            figure.savefig(path)
        pyplot.close(figure)
