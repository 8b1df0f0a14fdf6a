"""The running sums from which a sweep's summary is made."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from traitlab.studies.measures import Estimate, Measure, bin_members
from traitlab.studies.schedule import Schedule
from traitlab.studies.spec import SweepSpec

P_VALUE_BINS = 20


def shown(value: Any) -> Any:
    """A parameter's value as it stands in a table: a prior becomes "1 to 60"."""
    return "{:.10g} to {:.10g}".format(*value) if isinstance(value, tuple) else value


def grid_columns(spec: SweepSpec) -> dict[str, np.ndarray]:
    """Each grid parameter's value in each cell."""
    return {name: np.array([shown(cell.settings[name]) for cell in spec.cells]) for name in spec.grid}


class Tally:
    """Sums by cell and method. Replicates are added one by one, so batching cannot change a last bit."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.done = 0
        spec = schedule.spec
        self._grid = grid_columns(spec)
        widths = [
            part.shape[-1] for part in self._terms(np.empty((0, len(spec.methods), len(spec.study.columns))))
        ]
        self._edges = np.cumsum(widths)[:-1]
        self._sums = np.zeros((len(spec.cells), len(spec.methods), sum(widths)))

    @property
    def _measures(self) -> Sequence[Measure]:
        return self.schedule.spec.study.measures(self.schedule.spec)

    def _terms(self, records: np.ndarray) -> list[np.ndarray]:
        study = self.schedule.spec.study
        columns = dict(zip(study.columns, np.moveaxis(records, -1, 0), strict=True))
        with np.errstate(all="ignore"):
            histograms = [bin_members(columns[name], P_VALUE_BINS) for name in study.p_values.values()]
            return [*(measure.terms(columns) for measure in self._measures), *histograms]

    def add(self, records: np.ndarray) -> None:
        """Add the schedule's next records."""
        cells, _ = self.schedule.locate(range(self.done, self.done + len(records)))
        width = self._sums[0].size
        places = cells[:, None] * width + np.arange(width)
        terms = np.concatenate(self._terms(records), axis=-1, dtype=float)
        np.add.at(self._sums.reshape(-1), places.ravel(), terms.ravel())
        self.done += len(records)

    def snapshot(self) -> Self:
        frozen = copy(self)
        frozen._sums = self._sums.copy()
        return frozen

    def _table(self, cell: np.ndarray, method: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
        grid = {name: values[cell] for name, values in self._grid.items()}
        return pd.DataFrame({**grid, "method": np.array(self.schedule.spec.methods)[method], **columns})

    def estimates(self) -> dict[str, Estimate]:
        """Every measure, as cells × methods."""
        sums = zip(self._measures, np.split(self._sums, self._edges, axis=-1), strict=False)
        with np.errstate(all="ignore"):
            return {measure.name: measure.estimate(part) for measure, part in sums}

    def summary(self) -> pd.DataFrame:
        estimates = self.estimates()
        value, lower, upper, count = np.stack([np.stack(each) for each in estimates.values()], axis=-1)
        cell, method, measure = applies = np.nonzero(count)
        return self._table(
            cell,
            method,
            measure=np.array(list(estimates))[measure],
            value=value[applies],
            lower=lower[applies],
            upper=upper[applies],
            replicates=count[applies].astype(int),
        )

    def p_value_counts(self) -> pd.DataFrame:
        tests = np.array(list(self.schedule.spec.study.p_values), dtype=str)
        cells, methods, width = self._sums.shape
        counts = self._sums[..., width - tests.size * P_VALUE_BINS :]
        counts = counts.reshape(cells, methods, tests.size, P_VALUE_BINS)
        cell, method, test, position = applies = np.nonzero(
            np.broadcast_to(counts.any(axis=-1, keepdims=True), counts.shape)
        )
        return self._table(
            cell,
            method,
            test=tests[test],
            bin=(position + 1) / P_VALUE_BINS,
            count=counts[applies].astype(int),
        )
