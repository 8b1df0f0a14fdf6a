"""The Laplace likelihood of log μ_ij = R_i + C_j + (b·t_j + u_j)·e_i, with u_j ~ N(0, σ²), and its maximum.

Parameters travel as one vector: the R_i, the C_j, the b, then σ and √φ. The likelihood is even in the last
two, so their boundaries (no variance among slopes; Poisson counts) are ordinary stationary points.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from traitlab.errors import InputError
from traitlab.interaction.negative_binomial_likelihood import dispersion_terms, tally_counts
from traitlab.interaction.negative_binomial_newton import ROUNDING
from traitlab.parallel import checkpoint

_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Point:
    """The likelihood (without Σ log y!) at some parameters, with the most probable u_j given them."""

    parameters: np.ndarray
    deviations: np.ndarray
    value: float
    noise: float
    gradient: np.ndarray
    weights: np.ndarray
    shrink: np.ndarray


class Laplace:
    """The likelihood of ``counts`` (sites × species), given one ``variable`` and ``traits`` (species × q)."""

    def __init__(self, counts: np.ndarray, variable: np.ndarray, traits: np.ndarray) -> None:
        self.counts = np.require(counts, float, ["C", "W"])
        self.variable, self.traits = variable, traits
        self.powers = np.vander(variable, 4, increasing=True).T.copy()
        self.tally = tally_counts(self.counts.ravel())
        self.largest = float(counts.max())
        self.reach = float(np.abs(variable).max())

    def at(self, parameters: np.ndarray, deviations: np.ndarray) -> Point:
        """Evaluate, searching for the u_j from ``deviations``."""
        y, e, (n, m) = self.counts, self.variable[:, None], self.counts.shape
        _, first, second, third = self.powers
        sd, root_phi = parameters[-2:]
        variance, phi = sd * sd, root_phi * root_phi
        fixed = parameters[:n, None] + parameters[n : n + m] + e * (self.traits @ parameters[n + m : -2])
        sizes = 1 + phi * y
        for _ in range(200):
            log_means = np.minimum(fixed + e * deviations, 100)
            means = np.exp(log_means)
            shrink = 1 / (1 + phi * means)
            scores, damped = (y - means) * shrink, means * shrink
            weights = damped * shrink * sizes
            pull, information = first @ scores, second @ weights
            inflation = 1 + variance * information
            step = (variance * pull - deviations) / inflation
            if not np.abs(step).max() > 1e-11:
                break
            # Weights change by at most a factor exp(reach × step), so this step cannot overshoot.
            deviations = deviations + np.copysign(np.log1p(self.reach * np.abs(step)), step) / self.reach
        pull -= information * step
        scores -= weights * e * step

        spread = variance / inflation
        bends = weights * (2 * shrink - 1)
        drag = 0.5 * spread**2 * (third @ bends)
        adjusted = scores + e * (drag * weights - e * (0.5 * spread * bends))
        by_variance = 0.5 * (pull**2 - (information + spread * (third @ bends) * pull) / inflation).sum()
        value, by_phi, _ = dispersion_terms(y.ravel(), means.ravel(), self.tally, phi)
        if phi * self.largest > 1e-7:
            by_phi /= phi
        else:
            by_phi = dispersion_terms(y.ravel(), means.ravel(), self.tally, 0.0)[1]
        by_phi += drag @ (first @ (scores * damped))
        by_phi -= 0.5 * spread @ (second @ (damped * (y * shrink - 2 * weights)))
        linear = float(np.vdot(y, log_means))
        value += linear - 0.5 * (variance * pull @ pull + np.log(inflation).sum())
        gradient = np.concatenate(
            [
                adjusted.sum(axis=1),
                adjusted.sum(axis=0),
                first @ adjusted @ self.traits,
                [2 * sd * by_variance, 2 * root_phi * by_phi],
            ]
        )
        return Point(parameters, deviations, value, ROUNDING * abs(linear) + 1e-11, gradient, weights, shrink)

    def information(self, point: Point) -> np.ndarray:
        """Minus the Hessian: exact in the fixed effects, and by differences in σ and √φ.

        In one species' log means it is a diagonal matrix plus three outer products, left[k] ⊗ right[k].
        """
        e, traits, (n, m) = self.variable[:, None], self.traits, self.counts.shape
        second, third = self.powers[2:]
        weights, shrink, variance = point.weights, point.shrink, point.parameters[-2] ** 2
        inflation = 1 + variance * (second @ weights)
        spread = variance / inflation
        bends = weights * (2 * shrink - 1)
        twists = weights * (1 - 6 * shrink * (1 - shrink))
        skew = third @ bends
        diagonal = weights + 0.5 * spread * e * (e * twists - spread * skew * bends)
        along, across = e * weights, -spread * e * diagonal
        leverage = spread * e * (e * bends - spread * skew * weights)
        own = spread**2 * (second @ diagonal) + spread / inflation
        left = np.stack([along, across, leverage], axis=1)
        right = np.stack([across + own * along, along, -0.5 * leverage], axis=1)

        ends = self.powers[:2]
        left_sums, right_sums = ((ends @ side.reshape(n, -1)).reshape(2, 3, m) for side in (left, right))
        mixed = np.einsum("ikj,akj->aij", left, right_sums) + ends[:, :, None] * diagonal
        within = np.einsum("akj,bkj->abj", left_sums, right_sums) + (self.powers @ diagonal)[[[0, 1], [1, 2]]]
        size = point.parameters.size
        sites, species, slopes = slice(n), slice(n, n + m), slice(n + m, -2)
        upper = np.zeros((size, size))
        upper[sites, sites] = left.reshape(n, -1) @ right.reshape(n, -1).T
        upper[np.diag_indices(n + m)] += np.concatenate([diagonal.sum(axis=1), within[0, 0]])
        upper[sites, species], upper[sites, slopes] = mixed[0], mixed[1] @ traits
        upper[species, slopes] = within[0, 1][:, None] * traits
        upper[slopes, slopes] = traits.T * within[1, 1] @ traits
        for k in (-2, -1):
            nudged = point.parameters.copy()
            nudge = 1e-5 * (abs(nudged[k]) + 1 / math.sqrt(self.largest))
            nudged[k] += nudge
            upper[:, k] = (point.gradient - self.at(nudged, point.deviations).gradient) / nudge
        return np.triu(upper) + np.triu(upper, 1).T

    def maximise(self, start: np.ndarray, free: np.ndarray) -> tuple[Point, np.ndarray]:
        """Damped Newton steps in the ``free`` parameters. Returns the maximum and the covariance of the b."""
        point = self.at(start, np.zeros(self.counts.shape[1]))
        chosen = np.zeros((start.size, self.traits.shape[1]))
        chosen[sum(self.counts.shape) : -2] = np.eye(self.traits.shape[1])
        damping = 0.0
        for _ in range(100):
            information = self.information(point)[free][:, free]
            scale = np.abs(information.diagonal()) + 1e-3
            scale[:-2] = np.minimum(
                scale[:-2], 30
            )  # Huge counts must not stiffen the random slopes' directions.
            while damping < 1e12:
                checkpoint()
                try:
                    factor = cho_factor(information + np.diag((damping + 1e-12) * scale), check_finite=False)
                except LinAlgError:
                    damping = max(5 * damping, 1e-3)
                    continue
                step = np.zeros(start.size)
                step[free] = cho_solve(factor, point.gradient[free], check_finite=False)
                if 0.5 * step @ point.gradient < _TOLERANCE + point.noise:
                    if damping == 0:
                        return point, chosen[free].T @ cho_solve(factor, chosen[free], check_finite=False)
                    break
                trial = self._search(point, step)
                if trial is not None:
                    point = trial
                    break
                damping = max(10 * damping, 1e-3)
            damping = damping / 20 if damping > 2e-3 else 0.0
        raise InputError(
            "The mixed model has no clear maximum for these data: too few counts inform the species' slopes. "
            "Use the two-way test."
        )

    def _search(self, point: Point, step: np.ndarray) -> Point | None:
        length = min(1.0, 4 / np.abs(step).max())
        for share in (length, length / 2, length / 5):
            trial = self.at(point.parameters + share * step, point.deviations)
            if trial.value >= point.value - point.noise:
                return trial
        return None
