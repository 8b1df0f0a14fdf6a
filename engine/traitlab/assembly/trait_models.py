"""How the pool's trait evolved: maximum-likelihood fits of Brownian motion, OU and white noise.

These are the fits of geiger's ``fitContinuous``. Under Ornstein–Uhlenbeck the trait starts at its optimum
at the root. Each likelihood is one pass from the tips to the root, and no covariance matrix is made.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from traitlab.assembly.community_checks import check_pool
from traitlab.assembly.phylogram import phylogram_notes
from traitlab.compilation import kernel
from traitlab.data.pool import Pool
from traitlab.data.tree import Tree
from traitlab.errors import InputError, listing
from traitlab.parameters import Number
from traitlab.results import Result

ALPHA = Number(label="Pull to the centre", help="Bounds of α under OU.", low=1e-300, high=1e300, prior=True)
_LABELS = {"BM": "Brownian motion", "OU": "Ornstein–Uhlenbeck", "white": "white noise"}
_NEGLIGIBLE_BRANCH = 1e-12
"""As a share of the tree's height."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TraitModels(Result):
    """The three fits. Rates are per unit of branch length; white noise's ``sigma2`` is a plain variance."""

    table: pd.DataFrame
    notes: tuple[str, ...] = ()

    @property
    def best_model(self) -> str:
        return str(self.table["aicc"].idxmin())

    @property
    def verdict(self) -> str:
        best = self.best_model
        close = [_LABELS[model] for model in self.table.index[self.table["delta_aicc"] < 2] if model != best]
        rivals = f", but {' and '.join(close)} cannot be told from it" if close else ""
        return f"The trait is best described by {_LABELS[best]}{rivals}."

    def to_frame(self) -> pd.DataFrame:
        return self.table


class _Fit(NamedTuple):
    sigma2: float
    alpha: float
    root: float
    log_likelihood: float


@kernel
def _prune(
    parent: np.ndarray, length: np.ndarray, traits: np.ndarray, alpha: float
) -> tuple[float, float, float]:
    """Generalised least squares at unit rate: the root state, residual squares and log determinant.

    What lies below a node tells of its state x through one number, ``signal``·x plus noise of some
    ``variance``. Two such numbers are rotated into one that carries all the signal, and an independent
    contrast. A column of ones is carried along with the trait, for the root state.
    """
    nodes, tips = parent.size, traits.size
    value, ones, signal, variance = np.empty(nodes), np.ones(nodes), np.ones(nodes), np.zeros(nodes)
    started = np.zeros(nodes, np.bool_)
    for tip in range(tips):
        value[tip] = traits[tip]
    squares = cross = weight = log_determinant = 0.0
    for node in range(nodes):
        y, one, k, v, above = value[node], ones[node], signal[node], variance[node], parent[node]
        if above >= 0:
            branch = length[node]
            v += k * k * (-math.expm1(-2 * alpha * branch) / (2 * alpha) if alpha > 0 else branch)
            k *= math.exp(-alpha * branch)
            if not started[above]:
                value[above], ones[above], signal[above], variance[above] = y, one, k, v
                started[above] = True
                continue
            norm, other = math.hypot(k, signal[above]), variance[above]
            cos, sin = (k / norm, signal[above] / norm) if norm > 1e-150 else (1.0, 0.0)
            contrast, contrast_of_ones = sin * y - cos * value[above], sin * one - cos * ones[above]
            spread = sin * sin * v + cos * cos * other
            slope = cos * sin * (v - other) / spread
            value[above] = cos * y + sin * value[above] - slope * contrast
            ones[above] = cos * one + sin * ones[above] - slope * contrast_of_ones
            signal[above], variance[above] = norm, v * other / spread
            y, one, v = contrast, contrast_of_ones, spread
        squares += y * y / v
        cross += y * one / v
        weight += one * one / v
        log_determinant += math.log(v)
    return cross / weight, squares - cross * cross / weight, log_determinant


def _separated(tree: Tree, height: float) -> tuple[np.ndarray, tuple[str, ...]]:
    """Branch lengths as shares of the height, with no tip at distance zero from another or from the root.

    Such tips would have to share one trait value, which makes the likelihood zero or infinite. They get
    the tree's shortest tip branch, which is as finely as it resolves time.
    """
    length, root = tree.length / height, len(tree.parent) - 1
    real = length > _NEGLIGIBLE_BRANCH
    real[root] = True
    anchor = np.arange(root + 1)
    for node in np.flatnonzero(~real)[::-1]:
        anchor[node] = anchor[tree.parent[node]]
    anchor = anchor[: tree.n_tips]
    stuck = np.flatnonzero((np.bincount(anchor)[anchor] > 1) | (anchor == root))
    if not stuck.size:
        return length, ()
    tip_branches = length[: tree.n_tips][real[: tree.n_tips]]
    length[stuck] = (tip_branches if tip_branches.size else length[:root][real[:root]]).min()
    names = listing(tree.labels[tip] for tip in stuck)
    return length, (
        f"No branch separates {names} from another tip or the root, so each was given the tree's "
        f"shortest tip branch, {length[stuck[0]] * height:.3g}.",
    )


def _normal_fit(alpha: float, root: float, squares: float, log_determinant: float, tips: int) -> _Fit:
    sigma2 = squares / tips
    return _Fit(sigma2, alpha, root, -(tips * (math.log(2 * math.pi * sigma2) + 1) + log_determinant) / 2)


def _fit_on_tree(parent: np.ndarray, length: np.ndarray, traits: np.ndarray, alpha: float) -> _Fit:
    return _normal_fit(alpha, *_prune(parent, length, traits, alpha), len(traits))


def _fit_ou(parent: np.ndarray, length: np.ndarray, traits: np.ndarray, low: float, high: float) -> _Fit:
    """The likelihood can have several peaks and long plateaus in α, so scan first and then polish."""
    from scipy.optimize import minimize_scalar

    def fit(log_alpha: float) -> _Fit:
        return _fit_on_tree(parent, length, traits, math.exp(log_alpha))

    grid = np.linspace(math.log(low), math.log(high), 2 + min(200, int(2 * (math.log(high) - math.log(low)))))
    scan = [fit(log_alpha) for log_alpha in grid]
    heights = np.array([each.log_likelihood for each in scan])
    best = int(np.argmax(heights > heights.max() - 1e-9))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    polished = fit(minimize_scalar(lambda x: -fit(x).log_likelihood, bounds=bounds, method="bounded").x)
    return polished if polished.log_likelihood > heights[best] + 1e-9 else scan[best]


def fit_trait_models(pool: Pool, *, alpha: float | tuple[float, float] | None = None) -> TraitModels:
    """Fit Brownian motion, OU and white noise to the pool's trait, and compare them by AICc.

    ``alpha`` fixes or bounds OU's α. By default the search runs from where OU cannot be told from Brownian
    motion to where it cannot be told from white noise, whatever the unit of the branch lengths.
    """
    check_pool(pool)
    tree, tips = pool.tree, len(pool)
    if tree is None:
        raise InputError("Models of trait evolution need a tree, and this pool has none.")
    if tips < 5:
        raise InputError(f"The pool has {tips} species; AICc needs at least 5 to compare these models.")
    height = float(tree.depth.max())
    if height == 0:
        raise InputError("All the tree's branches have length zero, so no rate of evolution can be fitted.")
    length, notes = _separated(tree, height)
    mean, sd = float(pool.trait.mean()), float(pool.trait.std())
    traits = (pool.trait.to_numpy() - mean) / sd
    if alpha is None:
        low, high = 1e-6, 20 / length[:-1][length[:-1] > _NEGLIGIBLE_BRANCH].min()
    else:
        low, high = np.clip(np.broadcast_to(ALPHA.check("alpha", alpha), 2) * height, 1e-30, 1e30)
    fits = {
        "BM": _fit_on_tree(tree.parent, length, traits, 0.0),
        "OU": _fit_ou(tree.parent, length, traits, low, high),
        "white": _normal_fit(math.nan, 0.0, float(traits @ traits), 0.0, tips),
    }
    table = pd.DataFrame(list(fits.values()), index=pd.Index(list(fits), name="model"))
    table["sigma2"] *= sd**2 / np.array([height, height, 1.0])
    table["alpha"] /= height
    table["root"] = mean + sd * table["root"]
    table["log_likelihood"] -= tips * math.log(sd)
    table["parameters"] = parameters = np.array([2, 3, 2])
    table["aicc"] = -2 * table["log_likelihood"] + 2 * parameters * tips / (tips - parameters - 1)
    table["delta_aicc"] = table["aicc"] - table["aicc"].min()
    support = np.exp(-table["delta_aicc"] / 2)
    table["weight"] = support / support.sum()
    return TraitModels(table=table, notes=(*phylogram_notes(tree), *notes))
