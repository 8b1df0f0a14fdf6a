"""A sweep's result, finished or not."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from traitlab.errors import check_choice
from traitlab.results import Result
from traitlab.studies.measures import Estimate, Measure
from traitlab.studies.replicates import ReplicateTable, Store
from traitlab.studies.spec import SweepSpec
from traitlab.studies.study import NOT_ANALYSED
from traitlab.studies.tally import Tally


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SweepResult(Result):
    """What ``done`` of a sweep's ``total`` data sets show. Tables are made when they are first asked for."""

    tally: Tally
    store: Store

    @property
    def spec(self) -> SweepSpec:
        return self.tally.schedule.spec

    @property
    def done(self) -> int:
        return self.tally.done

    @property
    def total(self) -> int:
        return self.spec.total

    @property
    def finished(self) -> bool:
        return self.done == self.total

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Grid columns, method, measure, value, its 95% Monte Carlo interval, and the replicates behind it.

        A measure that does not apply to a method has no row. A replicate that a method could not analyse
        counts in ``not_analysed``, as a miss in ``power``, and in no other measure.
        """
        return self.tally.summary()

    @cached_property
    def _estimates(self) -> dict[str, Estimate]:
        return self.tally.estimates()

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """The measures that the summary has, most important first."""
        measures = self.spec.study.measures(self.spec)
        return {each.name: each for each in measures if self._estimates[each.name].replicates.any()}

    def on_grid(self, measure: str) -> Estimate:
        """One measure as arrays, with a dimension for each axis of the grid and then one for the methods."""
        estimate = self._estimates[check_choice(measure, self._estimates, "measure")]
        return Estimate(*(part.reshape(*self.spec.shape, -1) for part in estimate))

    @cached_property
    def p_value_counts(self) -> pd.DataFrame:
        """Grid columns, method, test, bin (its upper edge, which it includes) and count."""
        return self.tally.p_value_counts()

    def records(self) -> Iterator[tuple[int, np.ndarray]]:
        """The raw records, a few at a time, each lot with its position in the schedule."""
        start = 0
        for records in self.store.read(self.done):
            yield start, records
            start += len(records)

    @cached_property
    def replicates(self) -> pd.DataFrame:
        """One row a replicate and method, with the seed that makes its data again. Loads them all."""
        table = ReplicateTable(self.tally.schedule)
        frames = [table.frame(start, records) for start, records in self.records()]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=table.names)

    def quartiles(self, column: str) -> pd.DataFrame:
        """The median and quartiles of a column of the replicates, such as "tau_estimate", cell by cell."""
        numeric = [name for name, words in self.spec.study.columns.items() if words is None]
        known = self.replicates.dropna(subset=check_choice(column, numeric, "column"))
        values = known.groupby([*self.spec.grid, "method"], sort=False)[column]
        quartiles = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}
        table = pd.DataFrame({name: values.quantile(share) for name, share in quartiles.items()})
        return table.assign(replicates=values.size()).reset_index()

    def summary_csv(self) -> bytes:
        """The summary with six digits, which hides the last bits in which processors may differ."""
        measured = {
            name: self.summary[name].map("{:.6g}".format, na_action="ignore")
            for name in ("value", "lower", "upper")
        }
        return self.summary.assign(**measured).to_csv(index=False, na_rep="NA", lineterminator="\n").encode()

    def to_frame(self) -> pd.DataFrame:
        return self.summary

    @property
    def verdict(self) -> str:
        extent = f"All {self.total:,}" if self.finished else f"{self.done:,} of {self.total:,}"
        share, *_, count = self._estimates[NOT_ANALYSED.name]
        failed = dict(zip(self.spec.methods, np.nansum(share * count, axis=0), strict=True))
        labels = self.spec.study.methods
        notes = [f"{labels[method]} {count:,.0f}" for method, count in failed.items() if count]
        note = f" Some could not be analysed, and are left out of the rates: {'; '.join(notes)}."
        return f"{extent} data sets are done.{note if notes else ''}"
