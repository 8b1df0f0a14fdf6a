"""Sweeps of the trait-environment tests and the lasso, on the log-linear and Gaussian simulators."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from traitlab.errors import InputError
from traitlab.interaction.method import Outcome
from traitlab.interaction.methods import METHODS
from traitlab.interaction.simulate import Draw, Gaussian, LogLinear
from traitlab.studies.measures import Mean, Measure, Records, Share, where_known
from traitlab.studies.spec import SweepSpec
from traitlab.studies.study import (
    ANALYSED,
    EMPTY_TABLE,
    FAILURES,
    NOT_ANALYSED,
    REFUSED,
    Cell,
    Replicate,
    Study,
)

_LASSOS = {"lasso_sites": "sites", "lasso_species": "species"}
_ESTIMATE_A_CORRELATION = {"fourth_corner"}
_NAN = math.nan


def _rejections(name: str, label: str, column: str, level: float) -> Share:
    return Share(name, label, lambda records: where_known(records[column] <= level, records[column]))


def _power(spec: SweepSpec) -> Share:
    """The rejection rate as a planner needs it: a survey that cannot be analysed is a miss."""
    is_test = np.array([name in METHODS for name in spec.methods])
    return Share(
        "power", "Power", lambda records: np.where(is_test, records["p_value"] <= spec.level, np.nan)
    )


def _terms_above(name: str, label: str, size: float) -> Share:
    return Share(name, label, lambda r: where_known(r["largest_term"] > size, r["largest_term"]))


def _covered(records: Records) -> np.ndarray:
    truth, lower, upper = records["true_effect"], records["lower"], records["upper"]
    return where_known((lower <= truth) & (truth <= upper), np.minimum(truth, np.minimum(lower, upper)))


def _failed(failure: int) -> tuple[float, ...]:
    return (*[_NAN] * 9, failure)


def _test_record(method: str, found: Outcome, truth: float) -> tuple[float, ...]:
    if math.isnan(found.p_value):
        return _failed(REFUSED)
    stand_in = list(METHODS).index(found.used) if found.used else _NAN
    if (found.used or method) in _ESTIMATE_A_CORRELATION:
        truth = _NAN
    p_values = found.p_value, found.p_sites, found.p_species
    return *p_values, found.estimate, *found.interval, truth, stand_in, _NAN, ANALYSED


def _records(spec: SweepSpec, draw: Draw, seed: int) -> list[tuple[float, ...]]:
    try:
        design = draw.design()
    except InputError:
        return [_failed(EMPTY_TABLE)] * len(spec.methods)
    records, path = [], None
    for name in spec.methods:
        try:
            if name in _LASSOS:
                path = path or _lasso_path(draw)
                terms = path.cross_validate(_LASSOS[name], seed).coefficients
                records.append((*[_NAN] * 8, np.abs(terms).max(), ANALYSED))
            else:
                found = METHODS[name].run(design, spec.resamples, seed)
                records.append(_test_record(name, found, draw.true_effect))
        except InputError:
            records.append(_failed(REFUSED))
    return records


def _lasso_path(draw: Draw) -> Any:
    from traitlab.interaction.lasso_validation import LassoPath

    return LassoPath(draw.design(keep_redundant=True))


class InteractionStudy(Study):
    """Every method sees the same table, and resamples it with the same seed."""

    columns: ClassVar = {
        **dict.fromkeys(["p_value", "p_sites", "p_species", "estimate", "lower", "upper", "true_effect"]),
        "handed_over_to": tuple(METHODS),
        "largest_term": None,
        "failure": FAILURES,
    }
    p_values: ClassVar = {"overall": "p_value", "sites": "p_sites", "species": "p_species"}

    @property
    def methods(self) -> Mapping[str, str]:
        tests = {name: method.label for name, method in METHODS.items()}
        return tests | {name: f"Lasso, tuned by {by}" for name, by in _LASSOS.items()}

    def measures(self, spec: SweepSpec) -> Sequence[Measure]:
        return [
            _rejections("rejection_rate", "Rejection rate", "p_value", spec.level),
            *([_power(spec)] if all(cell.simulator.has_link for cell in spec.cells) else []),
            _rejections("rejection_rate_sites", "Rejection rate, sites half", "p_sites", spec.level),
            _rejections("rejection_rate_species", "Rejection rate, species half", "p_species", spec.level),
            Mean("bias", "Bias of the estimated link", lambda r: r["estimate"] - r["true_effect"]),
            Share("coverage", "Coverage of 95% intervals", _covered),
            _terms_above("any_term", "Share with any lasso term", 0.0),
            _terms_above("term_above_0.1", "Share with a lasso term above 0.1", 0.1),
            _terms_above("term_above_0.3", "Share with a lasso term above 0.3", 0.3),
            NOT_ANALYSED,
        ]

    def check(self, spec: SweepSpec) -> None:
        if 1 / (1 + spec.resamples) > spec.level:
            raise InputError(
                f"With {spec.resamples} resamples no p-value can reach the level {spec.level:g}. "
                f"Use at least {math.ceil(1 / spec.level) - 1}."
            )

    def size(self, cell: Cell) -> int:
        return cell.simulator.n_species * (cell.simulator.n_sites + cell.simulator.n_traits)

    def run(self, spec: SweepSpec, replicates: Iterable[Replicate]) -> np.ndarray:
        records = [
            _records(spec, cell.simulator.draw(spec.replicate_seed(number)), spec.analysis_seed(number))
            for cell, number, _ in replicates
        ]
        return np.array(records, dtype=float)


STUDIES = {
    "loglinear": InteractionStudy(label="Trait × environment: log-linear", parameters=LogLinear),
    "gaussian": InteractionStudy(label="Trait × environment: Gaussian niches", parameters=Gaussian),
}
