"""Each measure against problem size, one plot for each family."""

import io
import itertools
import math
import re
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, NullFormatter, PercentFormatter
from numpy.typing import NDArray

from thts.errors import printable
from thts_lab.reports.analysis import Report, applies
from thts_lab.reports.confidence import Estimate
from thts_lab.reports.document import Plot, shortened
from thts_lab.reports.sections import LABELS, shown_measures
from thts_lab.results import ProblemEntry

# Okabe and Ito's colours, less the yellow. With 8 markers, 56 planners differ.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000")
_MARKERS = "os^DvPX*"
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "thts",  # the same results give the same file
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}
_INCHES, _DPI = (8.4, 2.6), 100  # of the axes alone: labels and legend add to it
_MOST_TICKS = 24

Series = NDArray[np.float64]  # [planner, problem, (mean, low, high, published)]; NaN if unknown


def draw_plots(report: Report) -> dict[str, list[Plot]]:
    """By measure."""
    families = defaultdict(list)
    for problem in sorted(report.experiment.problems, key=lambda problem: problem.size):
        families[problem.family].append(problem)
    names = file_names(problem.family for problem in report.experiment.problems)
    planners = [planner.name for planner in report.experiment.planners]
    results = {(each.problem, each.planner): each.measures for each in report.results}
    published = {
        (each.problem, each.planner, "coverage"): each.goals / each.rounds
        for each in report.published
        if each.goals is not None and each.rounds
    }
    plots = defaultdict(list)
    # The defaults come first, since a user's matplotlibrc could hand the names to TeX.
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        for family, measure in itertools.product(names, shown_measures(report)):
            problems = [problem for problem in families[family] if applies(measure, problem)]
            points = [
                (*_point(results[p.name, name][measure]), published.get((p.name, name, measure)))
                for name in planners
                for p in problems
            ]
            series = np.array(points, dtype=float).reshape(len(planners), len(problems), 4)
            if not np.isnan(series[..., 0]).all():
                title = f"{family}: {measure}"
                files = _saved(_figure(title, measure, problems, planners, series))
                plots[measure].append(Plot(f"{names[family]}-{measure}", title, *files))
    return plots


def file_names(families: Iterable[str]) -> dict[str, str]:
    """Plain and distinct, even where case does not count."""
    names: dict[str, str] = {}
    for family in dict.fromkeys(families):
        stem = "-".join(re.findall("[a-z0-9]+", family.lower()))[:50] or "family"
        candidates = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        names[family] = next(name for name in candidates if name not in names.values())
    return names


def _point(estimate: Estimate | None) -> tuple[float | None, ...]:
    return (estimate.mean, estimate.low, estimate.high) if estimate else (None,) * 3


def _figure(
    title: str, measure: str, problems: list[ProblemEntry], planners: list[str], series: Series
) -> Figure:
    figure = Figure(figsize=_INCHES, dpi=_DPI)
    FigureCanvasAgg(figure)  # it keeps one renderer for all the measuring of text
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_title(_label(title, 90), loc="left", fontsize=11)
    places, gap = _size_axis(axes, problems)
    # Planners stand side by side at each size, so that equal figures hide no one.
    room = _INCHES[0] * 72 * gap / np.ptp(axes.get_xlim())
    step = min(9, 0.84 * room / len(planners))  # in points
    size = min(max(0.85 * step, 3.5), 6)
    handles = []
    for number, (mean, low, high, published) in enumerate(series.transpose(0, 2, 1)):
        x = places + (number - (len(planners) - 1) / 2) * step * gap / room
        colour = _COLOURS[number % len(_COLOURS)]
        style: dict[str, Any] = {"color": colour, "marker": _MARKERS[number % len(_MARKERS)]}
        axes.plot(x, mean, color=colour, linewidth=0.9, alpha=0.45, zorder=1)
        axes.vlines(x, low, high, color=colour, linewidth=0.9)
        axes.plot(x, mean, linestyle="", markersize=size, markeredgewidth=0.5, zorder=4, **style)
        axes.plot(x, published, "_", color="black", markersize=size + 2, zorder=3)
        handles.append(Line2D([], [], linewidth=0.9, **style))
    labels = [_label(planner, 45) for planner in planners]
    if not np.isnan(series[..., 3]).all():
        handles.append(Line2D([], [], linestyle="", marker="_", color="black", markersize=8))
        labels.append("published")
    _measure_axis(axes, measure, series)
    _legend(axes, handles, labels)
    return figure


def _label(text: str, width: int) -> str:
    return textwrap.fill(shortened(printable(text), 3 * width), width)


def _size_axis(axes: Axes, problems: list[ProblemEntry]) -> tuple[NDArray[np.float64], float]:
    """Where each problem stands, and the least gap between two."""
    places = np.array([problem.size for problem in problems])
    labels = [f"{size:g}" for size in places]
    gap = float(np.diff(places).min()) if len(places) > 1 else 1.0
    axes.set_xlabel("Problem size")
    if gap == 0:
        labels = [f"{shortened(printable(p.name), 20)} ({p.size:g})" for p in problems]
    if gap * max(_MOST_TICKS, len(places)) <= np.ptp(places):  # too crowded to draw to scale
        places, gap = np.arange(len(places), dtype=float), 1.0
        axes.set_xlabel("Problems in order of size, evenly spaced")
    every = math.ceil(len(places) / _MOST_TICKS)
    axes.set_xticks(places[::every], labels[::every])
    if max(map(len, labels)) * len(labels[::every]) > 100:
        axes.set_xticklabels(labels[::every], rotation=30, ha="right", rotation_mode="anchor")
    axes.set_xlim(places[0] - gap / 2, places[-1] + gap / 2)
    if every == 1:
        for place in places[1::2]:
            axes.axvspan(place - gap / 2, place + gap / 2, color="#f3f3f3", linewidth=0, zorder=0)
    return places, gap


def _measure_axis(axes: Axes, measure: str, series: Series) -> None:
    axes.grid(axis="y", color="#dddddd", linewidth=0.6)
    if measure == "coverage":
        axes.set(ylabel=LABELS[measure], ylim=(-0.04, 1.04))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        return
    axes.set_ylabel(f"Mean {measure}")
    means = series[..., 0][~np.isnan(series[..., 0])]
    if measure == "reward" or means.min() < 0 or not means.any():
        return
    # The interval of two or three rounds can dwarf every mean, so it may run off the plot.
    least, top = means[means > 0].min(), min(np.nanmax(series[..., :3]), 1.5 * means.max())
    if means.max() < 100 * least:
        axes.set_ylim(-0.03 * top, 1.05 * top)
    elif means.all():
        axes.set(yscale="log", ylim=(least / 2, 1.5 * top))
    else:  # a policy alone expands nothing
        decades = 10.0 ** np.arange(math.floor(math.log10(least)), math.log10(1.5 * top))
        axes.set_yscale("symlog", linthresh=decades[0], linscale=0.5)
        axes.set(yticks=[0, *decades], ylim=(-0.3 * decades[0], 1.5 * top))
    axes.yaxis.set_major_formatter(EngFormatter(sep="") if measure == "expansions" else "{x:,g}")
    axes.yaxis.set_minor_formatter(NullFormatter())


def _legend(axes: Axes, handles: list[Line2D], labels: list[str]) -> None:
    longest = max(len(line) for label in labels for line in label.split("\n"))
    rows = math.ceil(len(labels) / max(1, 125 // (longest + 7)))
    below = axes.xaxis.get_tightbbox()
    assert below
    legend = axes.legend(
        handles,
        ["name"] * len(labels),  # Matplotlib before 3.10 drops a label that starts with _
        loc="upper center",
        bbox_to_anchor=(0.5, below.transformed(axes.transAxes.inverted()).y0),
        ncols=math.ceil(len(labels) / rows),
        columnspacing=1.4,
        handletextpad=0.5,
        frameon=False,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _saved(figure: Figure) -> tuple[bytes, bytes]:
    """As SVG and as PNG."""
    svg, png = io.BytesIO(), io.BytesIO()
    box = figure.get_tightbbox().padded(0.1)
    figure.savefig(svg, format="svg", bbox_inches=box, metadata={"Date": None, "Creator": None})
    figure.savefig(png, format="png", bbox_inches=box, metadata={"Software": None})
    return svg.getvalue(), png.getvalue()
