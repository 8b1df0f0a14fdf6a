"""What sweeps of simulated pools and of a given pool share: how communities are judged and scored."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np

from traitlab.assembly.fit import DECISIVE
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import TauPrior
from traitlab.assembly.simulate import Draws, Pools
from traitlab.errors import InputError
from traitlab.randomness import child_seed
from traitlab.studies.assembly_judges import (
    ANSWERS,
    JUDGES,
    TRAIT_MODELS,
    Analysis,
    ByDispersion,
    Communities,
)
from traitlab.studies.measures import Calibration, Mean, Measure, Records, RootMean, Share, where_known
from traitlab.studies.spec import SweepSpec
from traitlab.studies.study import ANALYSED, FAILURES, NOT_ANALYSED, REFUSED, Cell, Replicate, Study


def _wrong(records: Records) -> np.ndarray:
    return where_known(records["chosen_model"] != records["true_model"], records["chosen_model"])


def _all_right(records: Records) -> np.ndarray:
    """Whether the model is right, and the trait's model too if the method names one."""
    chosen = records["chosen_trait_model"]
    return (_wrong(records) == 0) & (np.isnan(chosen) | (chosen == records["true_trait_model"]))


def _detected(records: Records) -> np.ndarray:
    """Whether a process is named rightly and, by a method that gives probabilities, decisively."""
    named = (_wrong(records) == 0) & ~(records["confidence"] < DECISIVE)
    return where_known(named, records["true_tau"] + records["chosen_model"])


def _wrong_under(model: str) -> Share:
    code = list(MODELS).index(model)
    return Share(
        f"misclassification_{model}",
        f"Misclassified, true model {MODELS[model].label.lower()}",
        lambda records: np.where(records["true_model"] == code, _wrong(records), np.nan),
    )


def _tau_covered(records: Records) -> np.ndarray:
    tau = records["true_tau"]
    return where_known((records["tau_lower"] <= tau) & (tau <= records["tau_upper"]), records["tau_lower"])


_MEASURES = (
    Share("misclassification", "Share misclassified", _wrong),
    *map(_wrong_under, MODELS),
    Share(
        "misclassification_six",
        "Share misclassified among six models",
        lambda records: where_known(~_all_right(records), records["chosen_trait_model"]),
    ),
    Share("detection_rate", "Share in which the process is detected", _detected),
    RootMean("tau_rmse", "Root mean square error of τ", lambda r: (r["tau_estimate"] - r["true_tau"]) ** 2),
    Mean("tau_bias", "Bias of τ", lambda records: records["tau_estimate"] - records["true_tau"]),
    Mean("tau_estimate", "Mean estimate of τ", lambda records: records["tau_estimate"]),
    Share("tau_coverage", "Coverage of 90% intervals for τ", _tau_covered),
)
_CALIBRATION = Calibration("calibration_error", "Calibration error", lambda r: r["confidence"], _all_right)


class CommunityStudy(Study):
    """Unless the spec sets ``model``, the replicates take the assembly models in turn."""

    columns: ClassVar = {
        "true_model": tuple(MODELS),
        "true_trait_model": TRAIT_MODELS,
        "true_tau": None,
        **dict.fromkeys(ANSWERS),
        "chosen_model": tuple(MODELS),
        "chosen_trait_model": TRAIT_MODELS,
        "failure": FAILURES,
    }

    @abstractmethod
    def draw(self, spec: SweepSpec, cell: Cell, model: str, seed: int) -> Draws:
        """One community."""

    @abstractmethod
    def prior(self, spec: SweepSpec, cell: Cell) -> TauPrior:
        """What the methods assume of τ."""

    def analysis(self, spec: SweepSpec) -> Analysis:
        return Analysis(spec.resamples, spec.level, 0, None, child_seed(spec.seed, "training"))

    def measures(self, spec: SweepSpec) -> Sequence[Measure]:
        """Probabilities can be calibrated only where the models are as common as the methods assume."""
        in_turn = "model" not in spec.cells[0].settings
        return [*_MEASURES, *([_CALIBRATION] if in_turn else []), NOT_ANALYSED]

    def check(self, spec: SweepSpec) -> None:
        dispersion = any(isinstance(JUDGES[name], ByDispersion) for name in spec.methods)
        if dispersion and 1 / (1 + spec.resamples) >= spec.level / 2:
            raise InputError(
                f"With {spec.resamples} resamples no dispersion test can reach the level {spec.level:g}. "
                f"Use at least {math.floor(2 / spec.level)}."
            )

    def run(self, spec: SweepSpec, replicates: Iterable[Replicate]) -> np.ndarray:
        groups: dict[tuple[Any, ...], list[tuple[int, Replicate, Draws]]] = defaultdict(list)
        count = 0
        for count, replicate in enumerate(replicates, start=1):
            cell, number, trained = replicate
            model = cell.settings.get("model") or list(MODELS)[number % len(MODELS)]
            draws = self.draw(spec, cell, model, spec.replicate_seed(number))
            groups[self.size(cell), self.prior(spec, cell), id(trained)].append((count - 1, replicate, draws))
        records = np.empty((count, len(spec.methods), len(self.columns)))
        for (_, prior, _), group in groups.items():
            rows, alike, draws_of_each = zip(*group, strict=True)
            records[list(rows)] = self._judge(spec, alike, draws_of_each, prior)
        return records

    def _judge(
        self, spec: SweepSpec, replicates: Sequence[Replicate], draws: Sequence[Draws], prior: TauPrior
    ) -> np.ndarray:
        """The records of communities that share a pool size, a prior and a training."""
        communities = Communities(
            Pools(
                *(np.concatenate([vars(one.pools)[part] for one in draws]) for part in vars(draws[0].pools))
            ),
            np.concatenate([one.present for one in draws]),
            np.concatenate([one.truth["model"] for one in draws]),
            [spec.analysis_seed(replicate.number) for replicate in replicates],
            prior,
        )
        records = np.full((len(draws), len(spec.methods), len(self.columns)), np.nan)
        records[..., :3] = np.array([_truth(one) for one in draws])[:, None]
        records[..., -1] = ANALYSED
        trained, analysis = replicates[0].trained or {}, self.analysis(spec)
        for position, name in enumerate(spec.methods):
            try:
                records[:, position, 3:-1] = JUDGES[name].answer(communities, trained.get(name), analysis)
            except InputError:
                if len(draws) > 1:  # One community must not take the rest of its batch with it.
                    singly = zip(replicates, draws, strict=True)
                    return np.concatenate([self._judge(spec, [r], [one], prior) for r, one in singly])
                records[:, position, -1] = REFUSED
        return records


def _truth(draws: Draws) -> tuple[float, float, float]:
    trait_model = (
        TRAIT_MODELS.index(draws.truth["trait_model"][0]) if "trait_model" in draws.truth else math.nan
    )
    return list(MODELS).index(draws.truth["model"][0]), trait_model, draws.truth["tau"][0]
