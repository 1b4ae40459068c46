"""Draws the times that peers.py gives as JSON on stdin: chart.py FILE.svg."""

import json
import sys

from matplotlib import pyplot
from measure import amount

COLOURS = ["#d95f02", "#7570b3", "#1b9e77", "#999999"]


def main() -> None:
    times: dict[str, dict[str, float]] = json.load(sys.stdin)
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hawk"})
    figure, panels = pyplot.subplots(
        1, len(times), figsize=(10, 2), sharex=True, sharey=True, layout="constrained"
    )
    for panel, (work, each) in zip(panels, times.items(), strict=True):
        bars = panel.barh(list(each), list(each.values()), color=COLOURS)
        panel.bar_label(bars, [amount(time, "ms") for time in each.values()], padding=3)
        panel.set_title(work, loc="left", fontsize="medium", fontweight="bold")
        panel.spines[["top", "right", "bottom"]].set_visible(False)
        panel.tick_params(length=0, labelbottom=False)
    panels[0].invert_yaxis()
    panels[0].set_xlim(0, 1.5 * max(max(each.values()) for each in times.values()))
    figure.supxlabel(
        "Time to compile one CUDA file for two archs again. Shorter is better.", size=9
    )
    figure.savefig(sys.argv[1], metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
