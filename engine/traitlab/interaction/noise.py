"""The log-linear simulator that is as noisy as a real survey, for planning a larger one.

The two-way test's working model gives a first estimate of each parameter. With low counts or presences it
runs small, so it is corrected by indirect inference (Gouriéroux, Monfort & Renault 1993): the parameters
move until surveys simulated from them give, on average, the same first estimates as the real one.
"""

import math
from contextlib import suppress

import numpy as np

from traitlab.data.survey import Survey
from traitlab.errors import InputError
from traitlab.interaction.design import Names, prepare
from traitlab.interaction.method import Design
from traitlab.interaction.simulate import LogLinear
from traitlab.interaction.two_way_estimates import interactions
from traitlab.interaction.two_way_fit import WorkingModel, fit_working_model
from traitlab.parallel import checkpoint, stop_flag
from traitlab.parameters import Number
from traitlab.randomness import check_seed, child_seed

_NAMES = ("mean_abundance", "theta", "b_te", "b_e", "b_t", "species_sd", "b_ze", "site_sd", "b_tx")
"""The order of the estimates, of which the first two travel as log(mean_abundance) and 1/theta."""

_STEPS = (1, 1, 1, 1 / 2, 1 / 3, 1 / 4, 1 / 5)
"""The shrinking steps average out the luck of each round's simulations."""

_CELLS_PER_ROUND = 30_000


def _individual(model: WorkingModel) -> float:
    """The amount that behaves like one individual: the step between values if they are counts, else φ."""
    positive = model.amounts[model.amounts > 0]
    step, phi = positive.min(), model.dispersion[0]
    counts = positive / step
    return float(step if phi < 8 * step and np.allclose(counts, counts.round(), rtol=1e-6) else phi)


def _first_estimates(design: Design) -> tuple[np.ndarray, bool]:
    """The working model's values for `_NAMES`, and whether the table holds presences."""
    model, _ = fit_working_model(design.abundance, design.traits, design.variables, stop_flag())
    checkpoint()
    sites, species, _, penalties, _ = model.equations
    of_species, of_sites = (part.reshape(2, -1) for part in np.split(model.effects, [species.size]))
    phi, kappa = model.dispersion
    individual, typical = _individual(model), model.amounts[model.amounts > 0].mean()
    estimates = [
        model.predictor.mean() - math.log(individual),
        1.0 if model.presence else (phi - individual) / typical + phi / kappa,
        interactions(model.effects, model.equations)[0],
        np.mean(of_sites[0] * sites[1]) + of_species[1].mean(),
        np.mean(of_species[0] * species[1]) + of_sites[1].mean(),
        *penalties**-0.5,
    ]
    return np.array(estimates), model.presence


def _simulator(values: np.ndarray, shape: tuple[int, ...], presence: bool) -> LogLinear:
    """The simulator nearest to ``values`` that its parameters' ranges allow."""
    theta = 1.0 if presence else 1 / values[1] if values[1] > 0 else math.inf
    wanted = dict(zip(_NAMES, (math.exp(min(values[0], 100)), theta, *values[2:]), strict=True))
    wanted |= {name: max(wanted[name], 0.0) for name in _NAMES[-4:]}
    wanted |= {"n_sites": shape[0], "n_species": shape[1], "noise": 0.0, "structured_noise": 0.0}
    for name, allowed in LogLinear.descriptions().items():
        if name in wanted and isinstance(allowed, Number):
            wanted[name] = min(max(wanted[name], allowed.low), allowed.high)
    return LogLinear.from_mapping(wanted | {"response": "presence" if presence else "counts"})


def estimate_noise(survey: Survey, trait: Names, variable: Names, *, seed: int | None = 1) -> LogLinear:
    """The simulator whose surveys resemble this one, for one trait and one variable.

    All scatter between cells goes into ``theta``, so ``noise`` and ``structured_noise`` are 0. Cover and
    biomass become counts that scatter as much, and so do counts that are all large. Presences cannot
    reveal ``theta``, which is then 1.
    """
    seed, design = check_seed(seed), prepare(survey, trait, variable).design
    if not design.single:
        raise InputError(
            "A survey is planned for one trait and one variable, each a number or a factor with two levels."
        )
    observed, presence = _first_estimates(design)
    shape = design.abundance.shape
    replicates = min(_CELLS_PER_ROUND // math.prod(shape) + 1, 20)
    values = observed.copy()
    for number, step in enumerate(_STEPS):
        simulator, simulated = _simulator(values, shape, presence), []
        for replicate in range(replicates):
            with suppress(InputError):  # an empty table says nothing about the fit's bias
                draw = simulator.draw(child_seed(seed, "noise", number, replicate))
                simulated.append(_first_estimates(draw.design())[0])
        if not simulated:
            break
        values += step * np.clip(observed - np.mean(simulated, axis=0), -0.5, 0.5)
    return _simulator(values, shape, presence)
