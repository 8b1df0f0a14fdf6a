"""Slow, obvious versions of the count models, and the tables on which they are compared with ours."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scipy import optimize, stats

from traitlab.data.survey import Survey

QUESTIONS = {"aravo": ("log_Spread", "Snow"), "dune": ("SLA", "Manure"), "spider": ("length", "soil.dry")}


def real_survey(folder, name):
    files = (folder / name / f"{table}.csv" for table in ("abundance", "traits", "env"))
    abundance, traits, environment = (pd.read_csv(file, index_col=0) for file in files)
    if name == "aravo":
        traits["log_Spread"] = np.log(traits["Spread"])
    return Survey(abundance, traits.set_axis(abundance.columns), environment.set_axis(abundance.index))


def survey_of(counts, trait, variable):
    return Survey(pd.DataFrame(counts), pd.DataFrame({"t": trait}), pd.DataFrame({"e": variable}))


def shuffled_in_other_units(survey):
    abundance = survey.abundance.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    return Survey(abundance, survey.traits * 1e6 + 3, survey.environment / 1e3 - 7)


@st.composite
def awkward_surveys(draw):
    """Tiny, sparse, separated, wildly overdispersed, or with huge counts or one dominant species."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, m = random.choice([3, 5, 8, 15], 2)
    variable, optima = random.normal(size=n), random.normal(size=m)
    means = random.choice([0.3, 3, 1e3, 1e7]) * np.exp(
        random.choice([0, 2]) * random.normal(size=m)
        - random.choice([0, 5]) * (variable[:, None] - optima) ** 2
    )
    means[:, 0] *= random.choice([1, 1000])
    theta = random.choice([0.1, 1, 1e9])
    counts = random.poisson(np.minimum(means * random.gamma(theta, 1 / theta, (n, m)), 9e8))
    return survey_of(counts, optima if random.random() < 0.3 else random.normal(size=m), variable)


def log_likelihood(counts, means, phi):
    if phi == 0:
        return stats.poisson.logpmf(counts, means).sum()
    return stats.nbinom.logpmf(counts, 1 / phi, 1 / (1 + phi * means)).sum()


def design_matrix(n, m, variables=None, traits=None):
    columns = [np.kron(np.eye(n), np.ones((m, 1))), np.kron(np.ones((n, 1)), np.eye(m))]
    return np.hstack(columns if variables is None else [*columns, np.kron(variables, traits)])


def slow_fit(counts, variables=None, traits=None):
    """Alternate reweighted least squares with a search for φ. Returns log-likelihood, φ and coefficients."""
    x, y = design_matrix(*counts.shape, variables, traits), counts.ravel()
    means, phi = y + 0.5, 1.0
    for _ in range(25):
        root = np.sqrt(means / (1 + phi * means))
        beta = np.linalg.lstsq(x * root[:, None], (np.log(means) + y / means - 1) * root)[0]
        means = np.exp(x @ beta)
        best = optimize.minimize_scalar(
            lambda phi, means=means: -log_likelihood(y, means, phi),
            bounds=(1e-4, 20),
            options={"xatol": 1e-6},
        )
        phi = best.x
    return -best.fun, phi, beta[sum(counts.shape) :]
