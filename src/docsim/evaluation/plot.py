"""Draws an evaluation's curves."""

import numpy as np

from docsim.errors import needs_extra
from docsim.evaluation.measures import Curves
from docsim.settings import PathLike
from docsim.writing.atomic import atomic_file
from docsim.writing.output import check_suffix

_KINDS = (".png", ".svg", ".pdf")


def plot_curves(curves: Curves, path: PathLike) -> None:
    kind = check_suffix(path, _KINDS)
    with needs_extra("plot", "`plot`"):
        from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    by_threshold, trade_off = figure.subplots(1, 2)
    for name, values in zip(("precision", "recall", "F-measure"), curves[1:], strict=True):
        by_threshold.plot(curves.thresholds, values, label=name, drawstyle="steps-post")
    trade_off.plot(curves.recall, curves.precision)
    if len(curves.thresholds):
        best = np.argmax(curves.f_measure)
        label = f"best F-measure {curves.f_measure[best]:.3f}, at {curves.thresholds[best]:.3f}"
        by_threshold.plot(curves.thresholds[best], curves.f_measure[best], "ko", label=label)
        trade_off.plot(curves.recall[best], curves.precision[best], "ko")
    by_threshold.set(xlabel="lowest score kept", ylim=(0, 1.03))
    by_threshold.legend()
    trade_off.set(xlabel="recall", ylabel="precision", xlim=(0, 1.03), ylim=(0, 1.03))
    for axes in (by_threshold, trade_off):
        axes.grid(alpha=0.3)
    with atomic_file(path) as file:
        figure.savefig(file, format=kind[1:], dpi=120)
