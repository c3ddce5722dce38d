"""What every chart shares: an SVG document with a title, a legend, axes and round ticks."""

import colorsys
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

INK, MUTED, GRID = "#1f2933", "#5b6773", "#e4e8ec"
FONT_SIZE = 12
HALO = {"stroke": "#fff", "stroke_width": "4", "stroke_linejoin": "round", "paint_order": "stroke"}  # for text on marks
_FONTS = "system-ui, 'Segoe UI', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
_PALETTE = (
    "#2563b0",
    "#e08214",
    "#1a936f",
    "#c8354b",
    "#7b5bb5",
    "#8c613c",
    "#d96bb0",
    "#5b6773",
    "#9aa012",
    "#1fb0c9",
)
_GOLDEN_TURN = 0.381966  # successive hues this far apart never come close together
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def colour(index: int) -> str:
    if index < len(_PALETTE):
        return _PALETTE[index]
    channels = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, (0.32, 0.62, 0.46)[index % 3], 0.6)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def text_width(text: str) -> float:
    """An estimate in pixels, since the reader's browser picks the font."""
    return FONT_SIZE * sum(1.0 if unicodedata.east_asian_width(letter) in "WF" else 0.58 for letter in text)


def shorten(text: str, width: float) -> str:
    """Cuts the text to about `width` pixels."""
    for end in range(len(text)):
        if text_width(text[: end + 1]) > width:
            return text[: max(end - 1, 1)] + "…"
    return text


def round_ticks(values: Iterable[float], whole: bool = False) -> list[float]:
    """At least two evenly spaced round numbers that enclose the finite values."""
    finite = [value for value in values if math.isfinite(value)] or [0.0, 1.0]
    low, high = min(finite), max(finite)
    if math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-12):
        high = low + max(abs(low) / 10, 1e-3) if low else 1.0
    least = max((high - low) / 6, 1 if whole else 0)
    power = 10 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    first = math.floor(round(low / step, 9))
    last = max(math.ceil(round(high / step, 9)), first + 1)
    return [step * index for index in range(first, last + 1)]


def tick_text(value: float, percent: bool = False) -> str:
    return f"{100 * value:.6g}%" if percent else f"{value:,.10g}"


@dataclass(frozen=True)
class Scale:
    """Maps the values from `low` to `high` on to the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


class Canvas:
    """An SVG under construction. `top` is the first free pixel row under the title and the legend."""

    def __init__(self, width: int, description: str) -> None:
        self.width, self.top = width, 12.0
        self.root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img", "aria-label": description})
        self.root.attrib |= {"font-family": _FONTS, "font-size": str(FONT_SIZE), "fill": INK}
        self.add("rect", width="100%", height="100%", fill="#fff")

    def add(
        self, tag: str, text: str | None = None, *, tip: str | None = None, link: object = "", **attributes: object
    ) -> None:
        """Underscores in attribute names stand for hyphens. `tip` shows under the pointer."""
        values = {
            name.rstrip("_").replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else str(value)
            for name, value in attributes.items()
        }
        element = SubElement(SubElement(self.root, "a", href=str(link)) if link else self.root, tag, values)
        element.text = text
        if tip is not None:
            SubElement(element, "title").text = tip

    def heading(self, title: str, legend: Sequence[str]) -> None:
        letters = int(0.8 * self.width * len(title) / (text_width(title) or 1))
        for line in textwrap.wrap(title, letters + 1)[:3]:
            self.add("text", line, x=12, y=self.top + 12, font_size=14, font_weight=600)
            self.top += 20
        self.top += 6 * bool(title)
        x = 12.0
        for index, name in enumerate(legend):
            shown = shorten(name, self.width / 2)
            if x + text_width(shown) + 32 > self.width:
                x, self.top = 12.0, self.top + 18
            self.add("rect", x=x, y=self.top + 1, width=11, height=11, rx=2, fill=colour(index))
            self.add("text", shown, tip=name, x=x + 16, y=self.top + 11)
            x += text_width(shown) + 34
        self.top += 28 if legend else 4

    def y_axis(self, ticks: Sequence[float], label: str, height: int, percent: bool) -> tuple[float, Scale]:
        """Draws the axis and its grid. Returns the plot's left edge and the scale."""
        scale = Scale(ticks[0], ticks[-1], self.top + height, self.top)
        left = (36 if label else 16) + max(text_width(tick_text(tick, percent)) for tick in ticks)
        for tick in ticks:
            y = scale(tick)
            self.add("line", x1=left, x2=self.width - 20, y1=y, y2=y, stroke=GRID)
            self.add("text", tick_text(tick, percent), x=left - 6, y=y + 4, text_anchor="end", fill=MUTED)
        place = f"translate(18 {self.top + height / 2:.0f}) rotate(-90)"
        self.add("text", label, transform=place, text_anchor="middle", fill=MUTED)
        return left, scale

    def finish(self, height: float) -> Markup:
        self.root.attrib |= {"viewBox": f"0 0 {self.width} {height:.0f}", "width": str(self.width)}
        self.root.attrib |= {"height": f"{height:.0f}", "style": f"--width: {self.width}px"}
        return Markup(_NOT_IN_XML.sub("", tostring(self.root, encoding="unicode")))
