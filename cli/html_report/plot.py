"""The error of each parameter, as a dot plot on a logarithmic axis."""

import math
from collections.abc import Iterator, Sequence

from ...verify.verdict import Measurement
from ..verdicts import severity
from .markup import Markup, joined, tag

_PLOTTED = ("gradient", "update")
_LOWEST, _HIGHEST = -9, 1  # powers of ten
_LEFT, _AXIS, _RIGHT, _ROW, _TOP = 250, 560, 90, 22, 34  # pixels
_LONGEST_NAME = 30


def error_plot(measurements: Sequence[Measurement]) -> Markup | None:
    rows = _worst_by_parameter(measurements)
    if not rows:
        return None
    height = _TOP + _ROW * len(rows) + 6
    shapes = [*_axis(height), *(_row(name, worst, _TOP + _ROW * (i + 0.5)) for i, (name, worst) in enumerate(rows))]
    box = f"0 0 {_LEFT + _AXIS + _RIGHT} {height}"
    plot = tag("svg", *shapes, viewBox=box, role="img", aria_label="The largest relative error of each parameter")
    legend = (
        "The largest relative error over all steps: ● of the gradient, ○ of the value after the update. "
        "The upright bar is the tolerance, and red marks are past it."
    )
    return joined([tag("p", legend, class_="quiet"), tag("div", plot, class_="scroll plot")])


def format_error(error: float) -> str:
    if not math.isfinite(error):
        return "no match"
    return f"{error:.1e}" if error else "0"


def _worst_by_parameter(measurements: Sequence[Measurement]) -> list[tuple[str, list[Measurement]]]:
    """Those that disagree first, and otherwise in the model's order."""
    worst: dict[str, dict[str, Measurement]] = {}
    for measurement in measurements:
        if measurement.quantity in _PLOTTED:
            known = worst.setdefault(measurement.name, {})
            known[measurement.quantity] = max(known.get(measurement.quantity, measurement), measurement, key=severity)
    rows = [(name, list(known.values())) for name, known in worst.items()]
    return sorted(rows, key=lambda row: all(measurement.agrees for measurement in row[1]))


def _x(error: float) -> float:
    power = math.log10(max(error, 10.0**_LOWEST)) if error < 10.0**_HIGHEST else _HIGHEST  # NaN counts as highest
    return round(_LEFT + _AXIS * (power - _LOWEST) / (_HIGHEST - _LOWEST), 1)


def _axis(height: int) -> Iterator[Markup]:
    for power in range(_LOWEST, _HIGHEST + 1):
        x = _x(10.0**power)
        label = {_LOWEST: "≤", _HIGHEST: "≥"}.get(power, "") + (f"1e{power}" if power < 0 else str(10**power))
        yield tag("line", x1=x, x2=x, y1=_TOP - 6, y2=height, class_="grid")
        yield tag("text", label, x=x, y=_TOP - 14, text_anchor="middle", class_="quiet")


def _row(name: str, measurements: list[Measurement], y: float) -> Markup:
    worst = max(measurements, key=severity)
    label = name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]
    shapes = [
        tag("text", label, tag("title", name), x=_LEFT - 14, y=y + 4, text_anchor="end"),
        tag("line", x1=_x(worst.tolerance), x2=_x(worst.tolerance), y1=y - 8, y2=y + 8, class_="tolerance"),
        tag(
            "text", format_error(worst.error), x=_LEFT + _AXIS + 16, y=y + 4, class_="quiet" if worst.agrees else "bad"
        ),
    ]
    for found in measurements:
        title = f"{name}: {found.quantity}, step {found.step}: {format_error(found.error)} {found.remark}".strip()
        classes = f"{found.quantity} {'good' if found.agrees else 'bad'}"
        radius = 3.5 if found.quantity == "gradient" else 6
        shapes.append(tag("circle", tag("title", title), cx=_x(found.error), cy=y, r=radius, class_=classes))
    return tag("g", *shapes)
