"""The figures of docs/validation/likelihood.md, printed as Markdown tables.

Run ``python -m benchmarks.validation.likelihood_accuracy [PART ...] [--scale 0.1] [--seed 1]``.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from benchmarks.validation import enumeration, misfits
from benchmarks.validation.tables import Row, print_parts
from traitlab.assembly.abc import prepare_abc
from traitlab.assembly.classification import Classification
from traitlab.assembly.inference import infer_assembly
from traitlab.assembly.likelihood import Evidence
from traitlab.assembly.likelihood_competition import log_competition
from traitlab.assembly.models import MODELS
from traitlab.assembly.priors import PAPER_TAU, RELATIVE_TAU, TauPrior
from traitlab.assembly.reference import reference_table
from traitlab.assembly.simulate import Assembly, Pools, assemble
from traitlab.assembly.statistics import statistics_of
from traitlab.parallel import parallel_map
from traitlab.randomness import child_seed

PAPER_PRIOR = TauPrior(*PAPER_TAU)
Case = tuple[np.ndarray, np.ndarray]


def _cases(n_regional: int, n_local: int, each: int, seed: int, *, values: int = 0) -> Iterator[Case]:
    """Communities of each model. With ``values``, every trait is first moved to one of so many values."""
    for model in MODELS:
        settings = Assembly(n_regional=n_regional, n_local=n_local, model=model, trait_model="both")
        draws = settings.draw(child_seed(seed, n_regional, n_local, model), range(each))
        if values:
            traits = draws.pools.traits
            levels = np.quantile(traits, (np.arange(values) + 0.5) / values, axis=1).T
            tied = np.take_along_axis(levels, traits.argsort().argsort() * values // n_regional, axis=1)
            pools = Pools(np.ascontiguousarray(tied), draws.pools.tip_depth, draws.pools.split_depth)
            draws = assemble(
                pools, model=model, n_local=n_local, tau_prior=PAPER_PRIOR, seed=seed, rows=range(each)
            )
        yield from zip(draws.pools.traits, draws.present, strict=True)


def _errors(cases: Iterator[Case], model: str, exact: Callable[[np.ndarray, np.ndarray], float]) -> Row:
    """Errors of one model's log evidence, where it has a chance, and of the probabilities that follow."""

    def compare(numbered: tuple[int, Case]) -> tuple[float, float, float]:
        ours = Evidence(*numbered[1], PAPER_PRIOR, seed=numbered[0])
        right = {**ours.log_evidence, model: exact(*numbered[1])}
        probabilities = dict(zip(right, softmax(list(right.values())), strict=True))
        shift = abs(ours.probabilities[model] - probabilities[model])
        return ours.log_evidence[model] - right[model], probabilities[model], shift

    error, probability, shift = np.array(list(parallel_map(compare, enumerate(cases)))).T
    error = error[probability > 0.001]
    return {
        "Communities": len(shift),
        "Log evidence: mean error": f"{error.mean():+.3f}",
        "RMS": f"{np.sqrt(np.mean(error**2)):.3f}",
        "Largest": f"{np.abs(error).max():.3f}",
        "Probability: mean absolute error": f"{shift.mean():.4f}",
        "Largest error": f"{shift.max():.4f}",
    }


def filtering(scale: float, seed: int) -> Iterator[Row]:
    """Filtering against enumeration"""
    for n_regional, n_local, values in ((10, 5, 0), (40, 2, 0), (30, 5, 0), (7, 6, 0), (42, 21, 3)):
        cases = _cases(n_regional, n_local, round(10 * scale), seed, values=values)
        errors = _errors(
            cases, "filtering", lambda *case: enumeration.filtering_posterior(*case, PAPER_PRIOR)[0]
        )
        yield {"N": n_regional, "n": n_local, "Distinct traits": values or "all", **errors}


def competition(scale: float, seed: int) -> Iterator[Row]:
    """Competition against enumeration"""
    for n_regional, n_local, values in (
        (10, 5, 0),
        (40, 2, 0),
        (20, 10, 0),
        (100, 10, 0),
        (11, 10, 0),
        (120, 60, 4),
    ):
        cases = _cases(n_regional, n_local, round(20 * scale), seed, values=values)
        errors = _errors(
            cases, "competition", lambda *case: enumeration.log_competition_evidence(*case, PAPER_PRIOR)
        )
        yield {"N": n_regional, "n": n_local, "Distinct traits": values or "all", **errors}


def _by_long_sampling(traits: np.ndarray, present: np.ndarray) -> float:
    """The evidence of competition with no grouping, weights renewed at every entry, and a fixed grid of τ."""
    scores = ((traits - traits.mean()) / traits.std(ddof=1))[np.argsort(~present)]
    groups, n_local = (
        np.column_stack((scores, np.zeros(len(scores)), np.ones(len(scores)))),
        int(present.sum()),
    )
    tau, share = enumeration.tau_rule(PAPER_PRIOR, 16)
    log_tau = np.log(tau / traits.var(ddof=1))
    heights = [log_competition(groups, n_local, x, 1024, n_local, 10**6 + i) for i, x in enumerate(log_tau)]
    return float(logsumexp(heights, b=share))


def sampling(scale: float, seed: int) -> Iterator[Row]:
    """Competition against long importance sampling"""
    for n_regional, n_local, each in ((50, 25, 40), (200, 20, 30), (200, 100, 20), (500, 250, 5)):
        cases = _cases(n_regional, n_local, max(1, round(each * scale)), seed)
        yield {"N": n_regional, "n": n_local, **_errors(cases, "competition", _by_long_sampling)}


def recovery(n_regional: int, n_local: int, each: int, seed: int, *, real: bool) -> Row:
    """With ``real``, the traits are standardised and τ follows the default prior for real data."""
    prior, fits, covered = TauPrior(*RELATIVE_TAU, log=True) if real else PAPER_PRIOR, [], {}
    for model in MODELS:
        stream = child_seed(seed, "recovery", n_regional, n_local, model)
        draws = Assembly(n_regional=n_regional, n_local=n_local, model=model, trait_model="both").draw(
            stream, range(each)
        )
        if real:
            traits = draws.pools.traits / draws.pools.traits.std(axis=1, ddof=1, keepdims=True)
            pools = Pools(traits, draws.pools.tip_depth, draws.pools.split_depth)
            draws = assemble(
                pools, model=model, n_local=n_local, tau_prior=prior, seed=stream, rows=range(each)
            )
        cases = zip(draws.pools.traits, draws.present, strict=True)
        fits += list(parallel_map(lambda case: Evidence(*case, prior), cases))
        if MODELS[model].has_tau:
            lower, upper = np.array([fit.tau[model].interval() for fit in fits[-each:]]).T
            inside = (lower <= draws.truth["tau"]) & (draws.truth["tau"] <= upper)
            covered[f"Coverage, {model} (%)"] = 100 * inside.mean()
    probabilities = pd.DataFrame([fit.probabilities for fit in fits])
    judged = Classification(probabilities=probabilities, truth=np.repeat(list(MODELS), each))
    return {
        "N": n_regional,
        "n": n_local,
        "Communities": len(fits),
        "Error (%)": 100 * judged.error,
        "Expected error (%)": 100 * np.mean(1 - probabilities.max(axis=1)),
        "Calibration error": judged.calibration_error,
        **covered,
    }


def paper_sizes(scale: float, seed: int) -> Iterator[Row]:
    """Recovery over the paper's 20 sizes. Small pools, which hold most errors, get more communities"""
    rows = [
        recovery(n, n // 2, round((2000 if n <= 200 else 300) * scale), seed, real=False)
        for n in range(50, 1001, 50)
    ]
    yield from (row for row in rows if row["N"] in (50, 100, 200, 500, 1000))
    table = pd.DataFrame(rows)
    share = table["Error (%)"] / 100
    standard_error = 100 * np.sqrt((share * (1 - share) / table["Communities"]).sum()) / len(table)
    error = f"{table['Error (%)'].mean():.2f} ± {standard_error:.2f}"
    yield {
        **table.mean(),
        "N": "All 20",
        "n": "N/2",
        "Communities": table["Communities"].sum(),
        "Error (%)": error,
    }


def other_shares(scale: float, seed: int) -> Iterator[Row]:
    """Recovery when the community is another share of its pool"""
    for real in (False, True):
        for n_regional, n_local in ((100, 5), (200, 20), (500, 25), (500, 100), (100, 90)):
            row = recovery(n_regional, n_local, round(1000 * scale), seed, real=real)
            yield {"Prior of τ": "real data" if real else "paper", **row}


def tau_error(scale: float, seed: int) -> Iterator[Row]:
    """The RMSE of τ's posterior mean, beside the paper's ABC on the same communities"""
    for n_regional in (200, 800):
        sizes: dict[str, Any] = {"n_regional": n_regional, "n_local": n_regional // 2}
        for model in ("filtering", "competition"):
            ours, theirs = [], []
            for trait_model in ("BM", "OU"):
                settings, stream = (
                    {**sizes, "trait_model": trait_model},
                    child_seed(seed, n_regional, model, trait_model),
                )
                table = reference_table(models=[model], rows_per_model=10_000, seed=stream, **settings)
                draws = Assembly(model=model, **settings).draw(
                    child_seed(stream, "test"), range(round(400 * scale))
                )
                observed, truth = statistics_of(draws.pools, draws.present, extended=True), draws.truth["tau"]
                theirs += list(
                    prepare_abc(table, statistics="paper").tau_estimates(observed, model)["mean"] - truth
                )
                fits = parallel_map(
                    lambda case: Evidence(*case, PAPER_PRIOR),
                    zip(draws.pools.traits, draws.present, strict=True),
                )
                ours += list([fit.tau[model].mean for fit in fits] - truth)
            rmse = {
                "Likelihood": np.sqrt(np.mean(np.square(ours))),
                "Paper's ABC": np.sqrt(np.mean(np.square(theirs))),
            }
            lower = 100 * (1 - rmse["Likelihood"] / rmse["Paper's ABC"])
            yield {"N": n_regional, "Model": model, "Communities": len(ours), **rmse, "Lower by (%)": lower}


def adequacy(scale: float, seed: int) -> Iterator[Row]:
    """How often, in per cent, the adequacy check reports a misfit"""
    for n_regional, n_local in ((113, 20), (113, 63), (200, 40), (200, 100), (500, 100)):
        each, alarms = round(200 * scale), {}
        for source in (*MODELS, "two_optima", "one_clade"):
            model = source if source in MODELS else "neutral"
            settings, count = (
                Assembly(n_regional=n_regional, n_local=n_local, model=model, trait_model="both"),
                0,
            )
            for replicate in range(each):
                stream = child_seed(seed, n_regional, n_local, source, replicate)
                community = settings.community(stream)
                if source not in MODELS:
                    community = getattr(misfits, source)(
                        community.pool, n_local, np.random.default_rng(stream)
                    )
                check = infer_assembly(community, seed=replicate).adequacy
                count += check is not None and not check.adequate
            alarms[source.replace("_", " ").capitalize()] = 100 * count / each
        yield {"N": n_regional, "n": n_local, "Communities a column": each, **alarms}


PARTS = {
    part.__name__: part
    for part in (filtering, competition, sampling, paper_sizes, other_shares, tau_error, adequacy)
}


if __name__ == "__main__":
    print_parts(PARTS, "Measure the accuracy of the likelihood method.")
