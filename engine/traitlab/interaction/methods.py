"""The tests of trait-environment interaction. A new one exports a `METHOD` and is listed here."""

from traitlab.interaction import fourth_corner, mixed_model, n2_weighted, pit_trap, poisson_lr, two_way
from traitlab.interaction.method import Method

METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        two_way.METHOD,
        poisson_lr.METHOD,
        fourth_corner.METHOD,
        n2_weighted.METHOD,
        pit_trap.METHOD,
        mixed_model.METHOD,
    )
}
