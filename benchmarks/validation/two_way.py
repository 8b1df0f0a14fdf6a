"""The figures of docs/validation/two-way-test.md, printed as Markdown tables.

Run ``python -m benchmarks.validation.two_way [PART ...] [--scale 0.1] [--seed 1]``.
Every row has a seed of its own, so rows are independent; within a row, all tests see the same data sets.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.stats import pearsonr

from benchmarks.validation.tables import Row, print_parts
from benchmarks.validation.two_way_designs import Layout, Maker, cover_classes, recorded_as, shuffled
from traitlab.interaction.methods import METHODS
from traitlab.interaction.simulate import LogLinear
from traitlab.parallel import parallel_map
from traitlab.randomness import child_seed
from traitlab.studies.result import SweepResult
from traitlab.studies.spec import SweepSpec
from traitlab.studies.sweep import sweep

RESAMPLES = 199
LOW = {"mean_abundance": 0.7, "b_e": 0.7, "b_t": 0.7}
BOTH = {"b_ze": 0.6, "b_tx": 0.6}
PRESENCE = {"response": "presence"}
NULL_CASES = ("trait_random", "environment_random", "both_random")
Settings = dict[str, Any]


def _sweep(
    fixed: Settings, methods: Sequence[str], replicates: float, seed: int, resamples: int = RESAMPLES
) -> SweepResult:
    spec = SweepSpec(
        simulator="gaussian" if "case" in fixed else "loglinear",
        methods=methods,
        replicates=math.ceil(replicates),
        resamples=resamples,
        seed=child_seed(seed, sorted(fixed.items())),
        fixed=fixed,
    )
    return sweep(spec)


def _percent(result: SweepResult, measure: str = "rejection_rate") -> np.ndarray:
    return 100 * result.on_grid(measure)[0].ravel()


def _in_words(fixed: Settings) -> str:
    words = [str(value) if isinstance(value, str) else f"{name} {value:g}" for name, value in fixed.items()]
    return ", ".join(words).replace(_LOW_IN_WORDS, "low counts") or "defaults"


_LOW_IN_WORDS = ", ".join(f"{name} {value:g}" for name, value in LOW.items())


def _level_row(name: str, p_values: np.ndarray, handed_over: np.ndarray, rivals: Row) -> Row:
    return {
        "Data": name,
        "Two-way": f"{100 * np.mean(p_values <= 0.05):.1f}",
        "at 1%": f"{100 * np.mean(p_values <= 0.01):.1f}",
        "Handed over": f"{100 * np.mean(handed_over):.0f}",
        **{label: f"{percent:.1f}" for label, percent in rivals.items()},
    }


def _levels(
    cells: Sequence[Settings], replicates: float, seed: int, *, poisson: bool = False
) -> Iterator[Row]:
    rivals = {"N2": "n2_weighted"} | ({"Poisson max": "poisson_lr"} if poisson else {})
    for fixed in cells:
        result = _sweep(fixed, ["two_way", *rivals.values()], replicates, seed)
        ours = result.replicates.query("method == 'two_way'").dropna(subset="p_value")
        percents = dict(zip(rivals, _percent(result)[1:], strict=True))
        yield _level_row(_in_words(fixed), ours["p_value"], ours["handed_over_to"].notna(), percents)


def figure_1(scale: float, seed: int) -> Iterator[Row]:
    """Rejections (%) of a true null on the grid of the paper's Figure 1."""
    steps = (0.2, 0.4, 0.6, 0.8, 1.0)
    cells = [{}, *({"b_ze": b} for b in steps), *({"b_ze": b, "b_tx": b} for b in steps)]
    return _levels(cells, 5000 * scale, seed, poisson=True)


def hard_nulls(scale: float, seed: int) -> Iterator[Row]:
    """Rejections (%) of a true null under other responses, counts and shapes."""
    cells: list[Settings] = [
        *({"case": case} for case in NULL_CASES),
        *({"case": case} | PRESENCE for case in NULL_CASES[:2]),
        {"case": "trait_random", "skew": 1},
        LOW,
        LOW | {"b_ze": 0.6},
        LOW | BOTH,
        LOW | BOTH | {"theta": 0.3},
        LOW | BOTH | {"theta": math.inf},
        *(BOTH | {"skew": skew} for skew in (0.5, 1, 2)),
        LOW | BOTH | {"skew": 1},
        *(BOTH | {"theta": theta} for theta in (0.3, 3, math.inf)),
        BOTH | PRESENCE,
        BOTH | PRESENCE | {"theta": math.inf},
        LOW | BOTH | PRESENCE,
        LOW | BOTH | PRESENCE | {"skew": 1},
        *(LOW | PRESENCE | {"theta": theta} for theta in (0.3, 1, math.inf)),
        *(BOTH | {"n_sites": n, "n_species": m} for n, m in ((15, 60), (60, 15), (100, 100))),
        LOW | PRESENCE | {"theta": math.inf, "n_sites": 100, "n_species": 100},
    ]
    return _levels(cells, 5000 * scale, seed)


def small_and_joint(scale: float, seed: int) -> Iterator[Row]:
    """Rejections (%) of a true null with few sites or species, and in joint tests of many traits."""
    cells: list[Settings] = [
        *(BOTH | {"n_sites": n, "n_species": m} for n, m in ((6, 6), (7, 30), (8, 60), (10, 10), (30, 10))),
        LOW | PRESENCE | {"n_sites": 7, "n_species": 100},
        *(BOTH | {"n_traits": q} for q in (3, 10)),
        *({"case": case, "n_traits": 10} for case in NULL_CASES[:2]),
        {"case": "trait_random", "n_species": 20, "n_traits": 10},
    ]
    return _levels(cells, 5000 * scale, seed)


def _levels_of(makers: dict[str, Maker], replicates: float, seed: int) -> Iterator[Row]:
    for name, make in makers.items():

        def test(one: int, make: Maker = make) -> tuple[float, bool, float]:
            design = make(one)
            ours, rival = (METHODS[test].run(design, RESAMPLES, one) for test in ("two_way", "n2_weighted"))
            return ours.p_value, bool(ours.used), rival.p_value

        seeds = [child_seed(seed, name, number) for number in range(math.ceil(replicates))]
        ours, handed_over, rival = np.array(list(parallel_map(test, seeds))).T
        yield _level_row(name, ours, handed_over, {"N2": 100 * np.mean(rival <= 0.05)})


def field_designs(scale: float, seed: int) -> Iterator[Row]:
    """Rejections (%) of a true null with blocks, factors and bounded scales."""
    main_effects = LogLinear(mean_abundance=3, b_e=0.7, b_t=0.7)
    makers = {
        "20 blocks of 3, variable between": Layout(block_sizes=[3] * 20),
        "10 blocks of 6, variable between": Layout(block_sizes=[6] * 10),
        "6 blocks of 6, variable between": Layout(block_sizes=[6] * 6),
        "12 blocks of 1 to 20, variable between": Layout(block_sizes=[20, 10, 8, 6, 4, 3, 2, 2, 2, 1, 1, 1]),
        "10 blocks of 6, variable within": Layout(block_sizes=[6] * 10, within=1),
        "10 blocks of 6, variable half within": Layout(block_sizes=[6] * 10, within=0.5),
        "4 blocks of 10, variable half within": Layout(block_sizes=[10] * 4, within=0.5),
        "factors of 3 and 3 levels": Layout(trait_levels=[15, 10, 5], variable_levels=[10, 10, 10]),
        "level of 3 species": Layout(trait_levels=[27, 3], b_tx=0),
        "level of 2 species": Layout(trait_levels=[28, 2], b_tx=0),
        "slopes fan out along the trait": Layout(fanning=0.5, b_tx=0),
        "slopes twice as spread in a level of 6": Layout(trait_levels=[24, 6], fanning=0.28, b_tx=0),
        "cover classes, main effects": recorded_as(cover_classes, main_effects),
        "log(1 + count), main effects": recorded_as(np.log1p, main_effects),
        "percentages cut at 100, main effects": recorded_as(lambda y: np.minimum(3.3 * y, 100), main_effects),
    }
    return _levels_of(makers, 5000 * scale, seed)


def real_tables(scale: float, seed: int) -> Iterator[Row]:
    """Rejections (%) on real abundances, after shuffling the trait or the variable."""
    pairs = (("aravo", "log_Spread", "Snow"), ("aravo", "SLA", "Form"), ("mafragh", "Perennial", "K+"))
    makers = {
        f"{name}, {trait} × {variable}, {what} shuffled": shuffled(name, trait, variable, what)
        for name, trait, variable in pairs
        for what in ("traits", "variables")
    }
    return _levels_of(makers, 2000 * scale, seed)


def _power_with_true_slopes(spec: SweepSpec) -> float:
    """The t test on the species' true slopes, which abundances can only estimate."""
    model = spec.cells[0].simulator
    draws = [model.draw(spec.replicate_seed(number)) for number in range(spec.replicates)]
    t, z = np.array([(draw.combined_trait, draw.hidden_trait) for draw in draws]).swapaxes(0, 1)
    return 100 * np.mean(pearsonr(t, model.b_te * t + model.b_ze * z, axis=1).pvalue <= 0.05)


def _power(scale: float, seed: int, *, both: bool) -> Iterator[Row]:
    labels = ["Two-way", "N2", "Poisson max", "Poisson max, 39", *([] if both else ["True slopes"])]
    table = []
    for b_te in (0.2, 0.4, 0.6):
        for b_ze in (0.0, 0.4, 0.8):
            fixed = {"b_te": b_te, "b_ze": b_ze, "b_tx": b_ze * both}
            result = _sweep(fixed, ["two_way", "n2_weighted", "poisson_lr"], 2000 * scale, seed, 999)
            as_published = _sweep(fixed, ["poisson_lr"], 2000 * scale, seed, 39)
            ceiling = [] if both else [_power_with_true_slopes(result.spec)]
            table.append([*_percent(result), *_percent(as_published), *ceiling])
            powers = {label: f"{power:.1f}" for label, power in zip(labels, table[-1], strict=True)}
            yield {"b_te": b_te, "b_ze": b_ze, **powers}
    means = np.mean(table, axis=0)
    yield {"b_te": "Mean", "b_ze": "", **{k: f"{mean:.1f}" for k, mean in zip(labels, means, strict=True)}}
    ratios = {label: f"{means[0] / mean:.3f}" for label, mean in zip(labels, means, strict=True)}
    yield {"b_te": "Two-way ÷ this", "b_ze": "", **ratios}


def power_one_source(scale: float, seed: int) -> Iterator[Row]:
    """Power (%) where b_tx = 0."""
    return _power(scale, seed, both=False)


def power_two_sources(scale: float, seed: int) -> Iterator[Row]:
    """Power (%) where b_tx = b_ze."""
    return _power(scale, seed, both=True)


def coverage(scale: float, seed: int) -> Iterator[Row]:
    """How often (%) the 95% interval holds b_te, among the data sets that were given one."""
    link = {"b_te": 0.6}
    cells: list[Settings] = [
        link,
        {"b_te": 0.2, "b_ze": 0.4},
        link | {"b_ze": 0.8},
        link | {"b_ze": 0.8, "b_tx": 0.8},
        {"b_te": 1.5} | BOTH,
        link | LOW,
        link | LOW | BOTH,
        link | {"mean_abundance": 0.7, "b_ze": 0.4},
        link | BOTH | {"skew": 1},
        *(link | BOTH | {"theta": theta} for theta in (0.3, math.inf)),
        *(link | BOTH | {"n_sites": n, "n_species": m} for n, m in ((15, 60), (60, 15), (100, 100))),
    ]
    for fixed in cells:
        result = _sweep(fixed, ["two_way"], 5000 * scale, seed)
        yield {
            "Data": _in_words(fixed),
            "Coverage": f"{_percent(result, 'coverage')[0]:.1f}",
            "Bias": f"{_percent(result, 'bias')[0] / 100:.3f}",
            "Handed over": f"{100 * result.replicates['handed_over_to'].notna().mean():.0f}",
        }


PARTS = (
    figure_1,
    hard_nulls,
    small_and_joint,
    field_designs,
    real_tables,
    power_one_source,
    power_two_sources,
    coverage,
)

if __name__ == "__main__":
    print_parts(
        {part.__name__: part for part in PARTS}, "Measure the two-way test's level, power and coverage."
    )
