"""The two pictures that are not plotted on axes: the map of documents and the confusion matrix."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from swarmtext.files.label_scheme import LEVEL_JOINER
from swarmtext.messages import _
from swarmtext.report.canvas import GRID, HALO, INK, MUTED, Canvas, colour, shorten, text_width
from swarmtext.report.rendering import filters

_MAP_WIDTH, _MAP_HEIGHT, _MAP_MARGIN = 680, 440, 24
_MATRIX_WIDTH = 1100
_NAME_WIDTH = 230
_RIGHT, _WRONG = colour(0), colour(3)


def document_map(xy: np.ndarray, clusters: np.ndarray, names: Mapping[int, str]) -> Markup:
    """A circle for each document, in order, and as many of the names as fit, the first ones first."""
    low, high = np.quantile(xy, [0.005, 0.995], axis=0)  # a few strays must not squeeze the rest into a corner
    spread = high > low
    shares = np.where(spread, (xy - low) / np.where(spread, high - low, 1), 0.5).clip(-0.02, 1.02)
    pixels = _MAP_MARGIN + shares * (np.array([_MAP_WIDTH, _MAP_HEIGHT]) - 2 * _MAP_MARGIN)
    canvas = Canvas(_MAP_WIDTH, "")
    radius = 2.6 if len(xy) > 1000 else 4.0
    for (x, y), cluster in zip(pixels.tolist(), clusters.tolist(), strict=True):
        canvas.add("circle", cx=x, cy=y, r=radius, fill=colour(cluster))
    written: list[tuple[float, float, float]] = []
    for cluster, name in names.items():
        if cluster not in clusters:
            continue
        x, y = np.median(pixels[clusters == cluster], axis=0).tolist()
        for caption in (shorten(f"{cluster} {name}", 150), str(cluster)):
            half = text_width(caption) / 2 + 3
            x = min(max(x, half), _MAP_WIDTH - half)
            if all(abs(x - at_x) > half + other or abs(y - at_y) > 15 for at_x, at_y, other in written):
                written.append((x, y, half))
                place = {"x": x, "y": y + 4, "text_anchor": "middle", "font_weight": 600, **HALO}
                canvas.add("text", caption, **place)
                canvas.add(
                    "text", str(cluster), class_="narrow", display="none", **place
                )  # a phone has room for no more
                break
    return canvas.finish(_MAP_HEIGHT)


def _short_name(label: str) -> str:
    """Paths differ at their ends, so the last level keeps its room."""
    broader, joiner, last = label.rpartition(LEVEL_JOINER)
    return shorten(broader, _NAME_WIDTH / 2) + joiner + shorten(last, _NAME_WIDTH)


def confusion_matrix(labels: Sequence[str], counts: np.ndarray, totals: np.ndarray) -> Markup:
    """Rows are true classes and `totals` their sizes. Many classes shrink the cells, down to a line of text."""
    names = list(map(_short_name, labels))
    margin = max(map(text_width, names)) + 34
    cell = float(np.clip((_MATRIX_WIDTH - margin) / len(labels), 13, 40))
    side = cell * len(labels)
    upright = margin - 34 < cell
    top = 44.0 if upright else margin
    canvas = Canvas(round(margin + side + 8), _("Confusion matrix"))
    canvas.add("text", _("Routed to"), x=margin + side / 2, y=14, text_anchor="middle", fill=MUTED)
    turn = f"translate(14 {top + side / 2:.0f}) rotate(-90)"
    canvas.add("text", _("Labelled as"), transform=turn, text_anchor="middle", fill=MUTED)
    for place, (label, name) in enumerate(zip(labels, names, strict=True)):
        x, y = margin + cell * place, top + cell * place
        if place % 2:  # stripes lead the eye from a cell to its two names
            canvas.add("rect", x=margin, y=y, width=side, height=cell, fill=GRID, opacity="0.35")
            canvas.add("rect", x=x, y=top, width=cell, height=side, fill=GRID, opacity="0.35")
        canvas.add("text", name, tip=label, x=margin - 6, y=y + cell / 2 + 4, text_anchor="end")
        if upright:
            canvas.add("text", name, x=x + cell / 2, y=top - 8, text_anchor="middle")
        else:
            canvas.add(
                "text", name, tip=label, transform=f"translate({x + cell / 2 + 4:.1f} {top - 6:.1f}) rotate(-90)"
            )
    canvas.add("rect", x=margin, y=top, width=side, height=side, fill="none", stroke=GRID)
    for row, column in np.argwhere(counts).tolist():
        count, x, y = int(counts[row, column]), margin + cell * column, top + cell * row
        share = count / totals[row]
        shade = 0.1 + 0.9 * share**0.5  # the root keeps rare mistakes visible
        tip = f"{names[row]} → {names[column]}: {count:,} ({share:.0%})"
        fill = _RIGHT if row == column else _WRONG
        link = "#" + filters(label=labels[row], predicted=labels[column])
        canvas.add(
            "rect", tip=tip, link=link, x=x, y=y, width=cell - 1, height=cell - 1, fill=fill, opacity=f"{shade:.2f}"
        )
        size = min(12, int(1.6 * (cell - 2) / len(str(count))), int(cell - 4))
        if size >= 10:
            ink = "white" if shade > 0.65 else INK
            middle = {"x": x + cell / 2 - 0.5, "y": y + cell / 2 + size / 3, "text_anchor": "middle"}
            canvas.add("text", str(count), tip=None, font_size=size, fill=ink, pointer_events="none", **middle)
    return canvas.finish(top + side + 8)
