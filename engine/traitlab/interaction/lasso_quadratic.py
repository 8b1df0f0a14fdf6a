"""The lasso on a quadratic, solved exactly by an active-set method.

Main effects of variables and traits are combinations of the site and species indicators, which makes
coordinate descent crawl. Here a term that depends on the active ones simply pushes another one out.
The active terms' Cholesky factor is updated as terms come and go, and its diagonal holds reciprocals.
The indicators of the first ``n_sites`` terms are orthogonal, so those that lead the factor cost next to
nothing.
"""

import math

import numpy as np

from traitlab.compilation import vector_kernel

RIDGE = 1e-10
"""Added to the curvature, relative to its size. It shortens steps, and does not move the solution."""
_MANY = 12


@vector_kernel
def _forward(factor: np.ndarray, lead: int, size: int, values: np.ndarray) -> None:
    for r in range(lead):
        values[r] *= factor[r, r]
    for r in range(lead, size):
        rest = values[r]
        for c in range(r):
            rest -= factor[r, c] * values[c]
        values[r] = rest * factor[r, r]


@vector_kernel
def extend_factor(
    curvature: np.ndarray, factor: np.ndarray, active: np.ndarray, lead: int, start: int, size: int
) -> None:
    """Fill in the factor's rows for ``active[start:size]``."""
    for r in range(start, size):
        source, row = curvature[active[r]], factor[r]
        rest = whole = source[active[r]]
        if r >= lead:
            for c in range(r):
                row[c] = source[np.uint64(active[c])]
            _forward(factor, lead, r, row)
            for c in range(r):
                rest -= row[c] * row[c]
        row[r] = 1.0 / math.sqrt(max(rest, RIDGE * whole))


@vector_kernel
def factor_afresh(
    curvature: np.ndarray, factor: np.ndarray, active: np.ndarray, signs: np.ndarray, n_sites: int
) -> tuple[int, int]:
    """List and factor the terms with a sign. Returns how many are leading sites, and how many in all."""
    lead = size = none = int(np.int64(0))  # A literal would have extend_factor compiled a second time.
    for term in range(signs.size):
        if signs[term] != 0.0:
            active[size] = term
            size += 1
            lead += term < n_sites
    extend_factor(curvature, factor, active, lead, none, size)
    return lead, size


@vector_kernel
def _remove(
    factor: np.ndarray, active: np.ndarray, lead: int, size: int, gone: int, work: np.ndarray
) -> None:
    """Close up the factor over row ``gone``, by Givens rotations."""
    first = max(lead, gone + 1)
    for r in range(gone + 1, size):
        active[r - 1] = active[r]
        if r < lead:
            factor[r - 1, r - 1] = factor[r, r]
            continue
        spare = factor[r, gone]
        for c in range(first - 1):
            factor[r - 1, c] = factor[r, c + (c >= gone)]
        for c in range(first, r):
            cosine, sine, entry = work[0, c], work[1, c], factor[r, c]
            factor[r - 1, c - 1] = cosine * entry + sine * spare
            spare = cosine * spare - sine * entry
        entry = 1.0 / factor[r, r]
        scale = factor[r - 1, r - 1] = 1.0 / math.sqrt(entry * entry + spare * spare)
        work[0, r], work[1, r] = entry * scale, spare * scale


@vector_kernel
def solve_quadratic(
    curvature: np.ndarray,
    gradient: np.ndarray,
    costs: np.ndarray,
    start: np.ndarray,
    step: np.ndarray,
    signs: np.ndarray,
    factor: np.ndarray,
    active: np.ndarray,
    lead: int,
    size: int,
    n_sites: int,
) -> tuple[int, int]:
    """Find the ``step`` that maximises gradient·step − step·curvature·step/2 − costs·|start + step|.

    ``signs`` (0 for inactive terms), ``factor`` and ``active`` are kept up to date. Terms that cost nothing
    never leave. Returns the new ``lead`` and ``size``.
    """
    terms = start.size
    pull, direction, work = np.empty(terms), np.empty(terms), np.empty((2, terms))
    for term in range(terms):
        step[term], pull[term] = 0.0, gradient[term] - costs[term] * signs[term]
    for _ in range(20 * terms):
        for r in range(size):
            direction[r] = pull[active[r]]
        _forward(factor, lead, size, direction)
        for r in range(size - 1, -1, -1):
            solved = direction[r] = direction[r] * factor[r, r]
            for c in range(r if r >= lead else 0):
                direction[c] -= solved * factor[r, c]
        length, blocked = 1.0, int(np.int64(-1))
        for r in range(size):
            term = active[r]
            room, speed = (start[term] + step[term]) * signs[term], -direction[r] * signs[term]
            if speed * length > room and speed > 0.0 and costs[term] > 0.0:
                length, blocked = max(room, 0.0) / speed, r
        for r in range(size):
            step[active[r]] += length * direction[r]
            pull[active[r]] *= 1.0 - length
        if blocked >= 0:
            term = active[blocked]
            step[term], signs[term] = -start[term], 0.0
            _remove(factor, active, lead, size, blocked, work)
            lead, size = lead - (blocked < lead), size - 1
            continue
        known = size
        for term in range(terms):
            if signs[term] == 0.0:
                slope = gradient[term]
                first = n_sites if term < n_sites else 0  # A site is orthogonal to the other sites.
                if first:
                    slope -= curvature[term, term] * step[term]
                row, steps = curvature[term, first:], step[first:]
                for other in range(steps.size):
                    slope -= row[other] * steps[other]
                if abs(slope) > costs[term] * (1.0 + 1e-4):
                    signs[term] = math.copysign(1.0, slope)
                    pull[term], active[size] = slope - costs[term] * signs[term], term
                    size += 1
        if size == known:
            break
        if size - known > _MANY:
            lead, size = factor_afresh(curvature, factor, active, signs, n_sites)
        else:
            extend_factor(curvature, factor, active, lead, known, size)
    return lead, size
