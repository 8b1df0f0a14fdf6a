"""The lasso's terms, its path of penalties, and cross-validation by sites or by species, on arrays."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from traitlab.compilation import kernel
from traitlab.errors import InputError, check_choice
from traitlab.interaction.lasso_path import follow_path, path_likelihoods
from traitlab.interaction.method import Design
from traitlab.interaction.negative_binomial import check_counts, kernel_array, log_factorials, with_ones
from traitlab.interaction.negative_binomial_likelihood import best_dispersion, tally_counts
from traitlab.parallel import checkpoint, chunks, parallel_map
from traitlab.randomness import child_seed, shuffle, stream

UNITS = ("sites", "species")
PENALTIES = 25
SPLITS = 10
HELD_OUT = 0.2
FEWEST_UNITS = 5
MOST_TERMS = 2_500
_PATH_TOLERANCE = 1e-7
_SPLIT_TOLERANCE = 1e-2


def _with_squares(columns: np.ndarray) -> np.ndarray:
    """Rows: ones, the columns, and what the square of each adds to those two, where it adds anything."""
    squares = columns**2 - (columns**2).mean(axis=0)
    squares -= columns * (squares * columns).sum(axis=0) / (columns**2).sum(axis=0)
    return with_ones(np.hstack([columns, squares[:, squares.std(axis=0) > 1e-6]]))


@dataclass(frozen=True, eq=False)
class Terms:
    """A table and the model's terms, in the layout of `lasso_path`. ``spreads`` are the columns' sds."""

    counts: np.ndarray
    by_site: np.ndarray
    by_species: np.ndarray
    pairs: np.ndarray
    spreads: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray, variables: np.ndarray, traits: np.ndarray) -> "Terms":
        """Indicators, intercept, linear and quadratic main effects, and last the products, by variable."""
        (n, m), by_site, by_species = counts.shape, _with_squares(variables), _with_squares(traits)
        pairs = np.array(
            [(0, b) for b in range(len(by_species))]
            + [(a, 0) for a in range(1, len(by_site))]
            + [(1 + a, 1 + b) for a in range(variables.shape[1]) for b in range(traits.shape[1])],
            dtype=np.int64,
        )
        if n + m + len(pairs) > MOST_TERMS:
            raise InputError(
                f"The lasso takes at most {MOST_TERMS:,} terms, but {n:,} + {m:,} sites and species and "
                f"{len(pairs):,} other terms were asked for. Choose fewer traits, variables or species."
            )
        squares = (by_site**2).sum(axis=1)[pairs[:, 0]] * (by_species**2).sum(axis=1)[pairs[:, 1]]
        squares[0] = 0
        squares = np.concatenate([np.full(n, m - m / n), np.full(m, n - n / m), squares])
        return cls(kernel_array(counts), by_site, by_species, pairs, np.sqrt(squares / (n * m - 1)))

    def positions(self, sites: np.ndarray, species: np.ndarray) -> np.ndarray:
        """Where the terms that concern these sites and species are."""
        n, m = self.counts.shape
        return np.concatenate([sites, n + species, np.arange(n + m, self.spreads.size)])

    def part(self, sites: np.ndarray, species: np.ndarray) -> "Terms":
        """Some of the table, with its columns scaled as in the whole."""
        return Terms(
            self.counts.take(sites, axis=0).take(species, axis=1),
            self.by_site.take(sites, axis=1),
            self.by_species.take(species, axis=1),
            self.pairs,
            self.spreads[self.positions(sites, species)],
        )

    @cached_property
    def tally(self) -> np.ndarray:
        return tally_counts(self.counts.ravel())

    def penalties(self) -> np.ndarray:
        """From where the first term enters, down by a factor of 100,000."""
        mean = self.counts.mean()
        excess = self.counts - mean
        products = (self.by_site @ excess @ self.by_species.T)[tuple(self.pairs.T)]
        scores = np.concatenate([excess.sum(axis=1), excess.sum(axis=0), products])
        largest = np.abs(scores[self.spreads > 0] / self.spreads[self.spreads > 0]).max()
        if largest < 1e-9:
            raise InputError("All sites and all species are alike, so the lasso has nothing to select.")
        phi, _ = best_dispersion(self.counts.ravel(), np.full(excess.size, mean), self.tally, 1.0, 1e-12)
        return largest / (1 + phi * mean) * np.logspace(0, -5, PENALTIES)

    def fit(self, penalties: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients (penalties × terms), and φ at each penalty."""
        path, phis = np.zeros((penalties.size + 1, self.spreads.size)), np.ones(penalties.size + 1)
        path[0, sum(self.counts.shape)] = math.log(self.counts.mean())
        arrays = self.counts, self.tally, self.by_site, self.by_species, self.pairs, self.spreads
        squares = np.zeros((2, self.spreads.size, self.spreads.size))
        for piece in chunks(penalties.size, 500_000_000 // self.spreads.size**3):
            checkpoint()
            start, stop = piece.start, piece.stop
            if not follow_path(
                *arrays, penalties[start:stop], tolerance, path[start:], phis[start:], squares
            ):
                raise InputError("The lasso does not converge on this table. Use the two-way test.")
        return path[1:], phis[1:]

    def log_likelihoods(self, path: np.ndarray, phis: np.ndarray) -> np.ndarray:
        """Of this table, under each row of coefficients."""
        arrays = self.counts, self.tally, self.by_site, self.by_species, self.pairs
        return path_likelihoods(*arrays, path, phis) - log_factorials(self.counts)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Mean held-out log-likelihood at each penalty, its se, and the interactions that the 1-SE rule keeps.

    ``chosen`` indexes the penalties, and ``coefficients`` is traits × variables.
    """

    scores: np.ndarray
    errors: np.ndarray
    chosen: int
    coefficients: np.ndarray


@kernel
def _shuffled(seed: int, split: int, count: int) -> np.ndarray:
    order = np.empty(count, np.int64)
    for k in range(count):
        order[k] = k
    shuffle(stream(seed, split), order)
    return order


class LassoPath:
    """The lasso on the whole table. ``interactions`` is penalties × traits × variables.

    The model treats sites and species alike, and its solver is quickest with the more numerous as rows.
    """

    def __init__(self, design: Design, penalties: np.ndarray | None = None) -> None:
        check_counts(design.abundance, "The lasso")
        counts, variables, traits = design.abundance, design.variables, design.traits
        self.rows = "sites" if len(variables) >= len(traits) else "species"
        if self.rows == "species":
            counts, variables, traits = counts.T, traits, variables
        self.terms = Terms.of(counts, variables, traits)
        self.penalties = self.terms.penalties() if penalties is None else kernel_array(penalties)
        self.coefficients, self.phis = self.terms.fit(self.penalties, _PATH_TOLERANCE)
        self.log_likelihoods = self.terms.log_likelihoods(self.coefficients, self.phis)
        self.sizes = np.count_nonzero(self.coefficients, axis=1)
        p, q = variables.shape[1], traits.shape[1]
        products = self.coefficients[:, -p * q :].reshape(-1, p, q)
        self.interactions = products if self.rows == "species" else products.transpose(0, 2, 1)
        bic = self.sizes * math.log(len(design.abundance)) - 2 * self.log_likelihoods
        self.scoring_phi = float(self.phis[bic.argmin()])

    def held_out_scores(self, by: str, held_out: np.ndarray) -> np.ndarray:
        """The log-likelihood of these sites or species, at each penalty, under a fit to the others."""
        sites, species = (np.arange(size) for size in self.terms.counts.shape)
        if by == self.rows:
            training, test = (np.delete(sites, held_out), species), (held_out, species)
        else:
            training, test = (sites, np.delete(species, held_out)), (sites, held_out)
        path = np.zeros(self.coefficients.shape)
        path[:, self.terms.positions(*training)], _ = self.terms.part(*training).fit(
            self.penalties, _SPLIT_TOLERANCE
        )
        path = path.take(self.terms.positions(*test), axis=1)
        return self.terms.part(*test).log_likelihoods(path, np.full(len(path), self.scoring_phi))

    def cross_validate(self, by: str, seed: int) -> CrossValidation:
        """Ten random splits that each hold out a fifth of the sites, or of the species."""
        count = self.terms.counts.shape[check_choice(by, UNITS, "kind of cross-validation") != self.rows]
        if count < FEWEST_UNITS:
            raise InputError(f"Cross-validation by {by} needs at least {FEWEST_UNITS} {by}, not {count}.")
        held, split_seed = int(HELD_OUT * count), child_seed(seed, "lasso", by)
        splits = [_shuffled(split_seed, split, count)[:held] for split in range(SPLITS)]
        label = f"Cross-validating by {by}"
        scores = np.array(list(parallel_map(lambda out: self.held_out_scores(by, out), splits, label=label)))
        means, errors = scores.mean(axis=0), scores.std(axis=0, ddof=1) * math.sqrt(held / count)
        best = means.argmax()
        chosen = int(np.argmax(means >= means[best] - errors[best]))
        return CrossValidation(means, errors, chosen, self.interactions[chosen])


def cross_validated_lasso(design: Design, by: str, seed: int) -> CrossValidation:
    """The path and one cross-validation. For both kinds, make one `LassoPath` and ask it twice."""
    return LassoPath(design).cross_validate(by, seed)
