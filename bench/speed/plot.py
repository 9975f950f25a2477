"""The plot against the peers."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure


def draw(path: Path, jobs: Sequence[str], milliseconds: dict[str, np.ndarray]) -> None:
    figure, names = Figure((10, 2.6), layout="constrained"), list(milliseconds)
    colours = ["tab:blue" if name.startswith("rtspv") else "tab:gray" for name in names]
    panels = figure.subplots(1, len(jobs), sharey=True)
    for panel, job, times in zip(panels, jobs, np.transpose(list(milliseconds.values())), strict=True):
        panel.bar_label(panel.barh(names, times, color=colours), fmt="%.0f", padding=3)
        panel.set(title=job, xlabel="ms of one core", xlim=(0, 1.2 * times.max()))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rtspv"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
