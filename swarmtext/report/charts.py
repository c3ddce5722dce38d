"""Charts as SVG text, fit both for a file of their own and for a page. The browser draws the words, in any script."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from swarmtext.engine.search import Generation
from swarmtext.messages import _
from swarmtext.report.canvas import HALO, INK, MUTED, Canvas, Scale, colour, round_ticks, shorten, text_width, tick_text

PHONE_WIDTH, _WIDEST, _BAR_WIDTH = 380, 700, 12
_PLOT_HEIGHT, _MOST_POINTS = 200, 500
_MOST_DOTS = 30  # more points than this read better as a plain line
_SLANTED_WIDTH = 130

Line = tuple[Sequence[float], Sequence[float]]


def line_chart(
    series: Mapping[str, Line],
    *,
    title: str = "",
    x_label: str = "",
    y_label: str = "",
    percent: bool = False,
    mark: tuple[float, float, str] | None = None,
    width: int = PHONE_WIDTH,
) -> Markup:
    """A line for each name's (xs, ys), with a legend if there are several. Points that are not finite are left out.

    `percent` writes both axes as percentages, and `mark` rings one (x, y) and gives it a caption.
    """
    lines = {
        name: [(float(x), float(y)) for x, y in zip(*line, strict=True) if math.isfinite(x) and math.isfinite(y)]
        for name, line in series.items()
    }
    points = [point for line in lines.values() for point in line] + ([mark[:2]] if mark else [])
    canvas = Canvas(width, title or _("{y} against {x}", y=y_label, x=x_label))
    canvas.heading(title, list(series) if len(series) > 1 else [])
    left, to_y = canvas.y_axis(round_ticks(point[1] for point in points), y_label, _PLOT_HEIGHT, percent)
    xs = [point[0] for point in points]
    ticks = round_ticks(xs, whole=not percent and all(x % 1 == 0 for x in xs))
    to_x = Scale(ticks[0], ticks[-1], left, width - 20)
    for tick in ticks:
        canvas.add("text", tick_text(tick, percent), x=to_x(tick), y=to_y.start + 18, text_anchor="middle", fill=MUTED)
    canvas.add("text", x_label, x=(left + width - 20) / 2, y=to_y.start + 38, text_anchor="middle", fill=MUTED)
    for index, (name, line) in enumerate(lines.items()):
        path = " ".join(f"{to_x(x):.1f},{to_y(y):.1f}" for x, y in line)
        canvas.add("polyline", tip=name, points=path, fill="none", stroke=colour(index), stroke_width=2)
        for x, y in line if len(line) <= _MOST_DOTS else ():
            canvas.add("circle", tip=f"{name}: {x:.4g}, {y:.4g}", cx=to_x(x), cy=to_y(y), r=2.5, fill=colour(index))
    if mark:
        x, y = to_x(mark[0]), to_y(mark[1])
        canvas.add("circle", cx=x, cy=y, r=6, fill="none", stroke=INK, stroke_width=2)
        side, shift = ("end", -10) if x > width / 2 else ("start", 10)
        below = 20 if y < to_y.start - 30 else -12
        canvas.add("text", mark[2], x=x + shift, y=y + below, text_anchor=side, font_weight=600, **HALO)
    return canvas.finish(to_y.start + 48)


def convergence_chart(history: Sequence[Generation]) -> Markup:
    shown = [history[at] for at in np.linspace(0, len(history) - 1, min(len(history), _MOST_POINTS), dtype=int)]
    rounds = [row.iteration for row in shown]
    series = {_("Best so far"): [row.best for row in shown], _("Average of the swarm"): [row.mean for row in shown]}
    return line_chart({name: (rounds, own) for name, own in series.items()}, x_label=_("Iteration"), y_label=_("Score"))


def bar_chart(
    categories: Sequence[str],
    series: Mapping[str, Sequence[float]],
    *,
    title: str = "",
    intervals: Mapping[str, Sequence[Sequence[float]]] | None = None,
) -> Markup:
    """A group of bars for each category, one bar for each series. `intervals` holds a (low, high) for each bar."""
    intervals = intervals or {}
    values = [value for bars in series.values() for value in bars]
    ends = [end for spans in intervals.values() for span in spans for end in span]
    width = int(np.clip(100 + _BAR_WIDTH * len(values), PHONE_WIDTH, _WIDEST))
    canvas = Canvas(width, title)
    canvas.heading(title, list(series) if len(series) > 1 else [])
    left, to_y = canvas.y_axis(round_ticks([0, *values, *ends]), "", _PLOT_HEIGHT, percent=False)
    slot = (width - 20 - left) / max(len(categories), 1)
    bar = min(0.8 * slot / max(len(series), 1), 56.0)
    for index, (name, bars) in enumerate(series.items()):
        for place, (category, value) in enumerate(zip(categories, bars, strict=True)):
            if not math.isfinite(value):
                continue
            x = left + slot * (place + 0.5) + bar * (index - len(series) / 2)
            top, bottom = sorted((to_y(float(value)), to_y(0)))
            tip = f"{category}, {name}: {value:.4g}"
            canvas.add("rect", tip=tip, x=x, y=top, width=0.92 * bar, height=bottom - top, fill=colour(index))
            if name in intervals and all(map(math.isfinite, intervals[name][place])):
                low, high = (to_y(float(end)) for end in intervals[name][place])
                canvas.add("line", x1=x + 0.46 * bar, x2=x + 0.46 * bar, y1=low, y2=high, stroke=INK, stroke_width=1.5)
    return canvas.finish(to_y.start + _name_categories(canvas, categories, left, slot, to_y.start))


def _name_categories(canvas: Canvas, categories: Sequence[str], left: float, slot: float, bottom: float) -> float:
    """Writes the names under their slots, slanted if they do not fit. Returns the height that they take."""
    widest = max(map(text_width, categories), default=0)
    slanted = widest > slot - 4
    for place, category in enumerate(categories):
        x = left + slot * (place + 0.5)
        if slanted:
            turn = f"translate({x + 4:.1f} {bottom + 12:.1f}) rotate(-55)"
            canvas.add("text", shorten(category, _SLANTED_WIDTH), tip=category, transform=turn, text_anchor="end")
        else:
            canvas.add("text", category, x=x, y=bottom + 18, text_anchor="middle")
    return 30 + (0.82 * min(widest, _SLANTED_WIDTH) if slanted else 0)
