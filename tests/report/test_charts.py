import math
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext.report.canvas import colour, round_ticks
from swarmtext.report.charts import bar_chart, line_chart
from swarmtext.report.pictures import confusion_matrix, document_map

SVG = "{http://www.w3.org/2000/svg}"


def shapes(chart, tag):
    return list(fromstring(chart).iter(SVG + tag))


def tips(chart, tag):
    return {shape.findtext(SVG + "title"): shape for shape in shapes(chart, tag) if len(shape)}


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=5))
def test_ticks_are_few_and_enclose_the_values(values):
    ticks = round_ticks(values)
    slack = (ticks[1] - ticks[0]) * 1e-6
    assert 2 <= len(ticks) <= 9
    assert ticks[0] - slack <= min(values) and max(values) <= ticks[-1] + slack


@given(st.text(st.characters(exclude_categories=())))
def test_any_name_gives_well_formed_svg(name):
    line = line_chart({name: ([1, 2], [3, 4]), "other line": ([1], [3])}, title=name, y_label=name)
    bars = bar_chart([name, "b"], {name: [1, 2]}, title=name)
    for chart in (line, bars):
        tags = {element.tag.removeprefix(SVG) for element in fromstring(chart.encode()).iter()}
        assert tags <= {"svg", "rect", "text", "title", "line", "polyline", "circle"}


def test_lines_rise_with_their_values_and_skip_failed_points():
    chart = line_chart({"蜉蝣": ([1, 2, 3, 4], [0.1, -math.inf, math.nan, 0.9]), "pso": ([], [])})
    first, last = (point.split(",") for point in tips(chart, "polyline")["蜉蝣"].get("points").split())
    assert float(first[0]) < float(last[0]) and float(first[1]) > float(last[1])
    assert {"蜉蝣", "pso"} <= {text.text for text in shapes(chart, "text")}


def test_bars_start_at_zero():
    bars = tips(bar_chart(["a", "b"], {"x": [0.4, 0.8], "y": [math.nan, -0.2]}), "rect")
    heights = {tip: float(bar.get("height")) for tip, bar in bars.items()}
    unit = heights["a, x: 0.4"]
    assert heights == pytest.approx({"a, x: 0.4": unit, "b, x: 0.8": 2 * unit, "b, y: -0.2": unit / 2}, abs=0.2)


def test_matrix_rows_are_the_true_classes():
    cells = tips(confusion_matrix(["a", "b"], np.array([[3, 1], [0, 5]]), np.array([4, 5])), "rect")
    assert set(cells) == {"a → a: 3 (75%)", "a → b: 1 (25%)", "b → b: 5 (100%)"}
    assert cells["a → b: 1 (25%)"].get("y") == cells["a → a: 3 (75%)"].get("y")


def test_a_map_of_identical_points_stays_on_the_page():
    dots = shapes(document_map(np.zeros((3, 2)), np.array([0, 0, 1]), {0: "a", 1: "b", 2: "unmapped"}), "circle")
    assert [(dot.get("cx"), dot.get("cy")) for dot in dots] == [("340.0", "220.0")] * 3


def test_many_topics_have_different_colours():
    assert len({colour(index) for index in range(100)}) == 100
