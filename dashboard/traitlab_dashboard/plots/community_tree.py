"""The pool's tree with a trait bar at each tip, and the local species marked."""

from functools import partial

import numpy as np
import pandas as pd
from bokeh.models import HBar, Range1d, Segment

from traitlab.data.pool import Community
from traitlab.data.tree import Tree
from traitlab_dashboard.plots.base import Plot, name_ticks, set_range, source
from traitlab_dashboard.plots.colours import GREEN, INK, PALE

_MARKS, _BARS = 1.03, (1.12, 2.0)
"""Across the plot: the tree fills 0 to 1, then come the marks of the local species, then the bars."""


def _heights(tree: Tree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's height on the page, and the heights of its lowest and highest child."""
    parent = tree.parent.tolist()
    tips_below = [1] * tree.n_tips + [0] * (len(parent) - tree.n_tips)
    for node, above in enumerate(parent[:-1]):
        tips_below[above] += tips_below[node]
    first_free = [0] * len(parent)
    for node in range(len(parent) - 2, -1, -1):
        first_free[node] = first_free[parent[node]]
        first_free[parent[node]] += tips_below[node]
    low = [float(place) if node < tree.n_tips else np.inf for node, place in enumerate(first_free)]
    high = [float(place) if node < tree.n_tips else -np.inf for node, place in enumerate(first_free)]
    for node, above in enumerate(parent[:-1]):
        middle = (low[node] + high[node]) / 2
        low[above], high[above] = min(low[above], middle), max(high[above], middle)
    return (np.array(low) + high) / 2, np.array(low), np.array(high)


class CommunityTree(Plot[Community]):
    def __init__(self) -> None:
        super().__init__(
            x_range=Range1d(-0.02, 2.02), y_range=Range1d(0, 1), y_axis_location=None, min_border_left=6
        )
        self._branches = source("x0", "y0", "x1", "y1")
        self._absent, self._local = (source("y", "start", "end", "trait", "species") for _ in range(2))
        draw = self.figure
        self.add(self._branches, Segment(x0="x0", y0="y0", x1="x1", y1="y1", line_color=INK, line_width=0.7))
        bar = partial(HBar, y="y", height=0.9, line_color=None)
        absent = self.add(self._absent, bar(left="start", right="end", fill_color=PALE))
        local = self.add(self._local, bar(left="start", right="end", fill_color=GREEN))
        self.add(self._local, bar(left=_MARKS, right=_MARKS + 0.05, fill_color=GREEN))
        self.hover(absent, {"Species": "@species", "Trait": "@trait"})
        draw.hover.renderers = [absent, local]
        self.legend({"In the community (ticked)": local, "Pool only": absent})
        draw.xaxis.update(
            axis_line_alpha=0,
            major_tick_line_alpha=0,
        )
        name_ticks(draw.xaxis[0])
        self._tree: Tree | None = None
        self._height = np.empty(0)

    def draw(self, data: Community) -> None:
        pool = data.pool
        traits = pool.trait.to_numpy()
        if pool.tree is None:
            self._tree, self._height = None, traits.argsort().argsort().astype(float)
            self._branches.data = {name: [] for name in self._branches.data}
        elif not self._is_drawn(pool.tree):
            self._draw_tree(pool.tree)
        start, end = (
            np.interp(value, (traits.min(), traits.max()), _BARS) for value in (traits.mean(), traits)
        )
        for target, chosen in ((self._local, data.present), (self._absent, ~data.present)):
            target.data = {
                "y": self._height[: len(pool)][chosen],
                "start": np.full(chosen.sum(), start),
                "end": end[chosen],
                "trait": traits[chosen],
                "species": pool.species[chosen].tolist(),
            }
        set_range(self.figure.y_range, -1, len(pool))
        ends = ["root", "tips"] if pool.tree else ["", ""]
        names = [*ends, f"{traits.min():.3g}", f"{traits.max():.3g}"]
        name_ticks(self.figure.xaxis[0], names, at=[0, 0.92, _BARS[0] + 0.08, 1.92])
        self.label_axes(f"{'Tree, and ' if pool.tree else ''}{pool.trait.name} from the pool's mean", "")

    def _is_drawn(self, tree: Tree) -> bool:
        drawn = self._tree
        return (
            drawn is not None
            and np.array_equal(drawn.parent, tree.parent)
            and np.array_equal(drawn.length, tree.length)
        )

    def _draw_tree(self, tree: Tree) -> None:
        self._tree = tree
        self._height, low, high = _heights(tree)
        across, inner = tree.depth / (tree.depth.max() or 1), slice(tree.n_tips, None)
        columns = {
            "x0": (across[tree.parent[:-1]], across[inner]),
            "y0": (self._height[:-1], low[inner]),
            "x1": (across[:-1], across[inner]),
            "y1": (self._height[:-1], high[inner]),
        }
        self._branches.data = {
            name: np.concatenate(parts, dtype=np.float32) for name, parts in columns.items()
        }

    def tabulate(self, data: Community) -> pd.DataFrame:
        return pd.DataFrame({"trait": data.pool.trait, "in_community": data.present}).rename_axis("species")
