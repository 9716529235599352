"""Figures that need no screen, and that give the same bytes each time."""

import io
from typing import Any

from matplotlib.figure import Figure


def figure(plots: int = 1, height: float = 3.8, width: float = 5) -> tuple[Figure, list[Any]]:
    drawn = Figure((width * plots, height), dpi=110, layout="constrained")
    axes = list(drawn.subplots(1, plots, squeeze=False)[0])
    for plot in axes:
        plot.grid(color="#e4e7eb")
        plot.set_axisbelow(True)
        plot.spines[["top", "right"]].set_visible(False)
    return drawn, axes


def png(drawn: Figure) -> bytes:
    saved = io.BytesIO()
    drawn.savefig(saved, format="png", metadata={"Software": None})
    return saved.getvalue()
