"""Axes stay readable in the smallest card."""

from itertools import combinations

import pytest

from traitlab_dashboard.plots.base import figures_html
from traitlab_dashboard.plots.chart import Chart, ChartData

WIDTH, HEIGHT = 330, 190
BOXES = "texts => texts.map((text) => ({ text: text.textContent, ...text.getBoundingClientRect().toJSON() }))"


def overlap(one, other):
    across = min(one["right"], other["right"]) - max(one["left"], other["left"])
    up = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
    return min(across, up) > 0.5


@pytest.mark.parametrize(
    "data",
    [
        ChartData(x_label="x", y_label="Bias", y_range=(-0.0085, 0.0085)),
        ChartData(x_label="x", y_label="Bias", x_range=(10000.001, 10000.008)),
        ChartData(x_label="x", y_label="Share in which the process is detected"),
    ],
    ids=["long numbers up", "long numbers across", "long label"],
)
def test_no_lettering_overlaps_or_leaves_the_figure(browser, data):
    figure = Chart().show(data).standalone(width=WIDTH, height=HEIGHT)
    figure.output_backend = "svg"
    page = browser.new_page(offline=True)
    page.set_content(figures_html([figure], ""))
    page.locator("svg text").first.wait_for()
    boxes, frame = page.locator("svg text").evaluate_all(BOXES), page.locator(".bk-Figure").bounding_box()
    page.close()
    boxes = list({(box["text"], box["x"], box["y"]): box for box in boxes}.values())  # Each is drawn twice.
    assert len(boxes) >= 6
    assert [
        (one["text"], other["text"]) for one, other in combinations(boxes, 2) if overlap(one, other)
    ] == []
    assert all(frame["y"] - 1 <= box["top"] and box["bottom"] <= frame["y"] + HEIGHT + 1 for box in boxes)
