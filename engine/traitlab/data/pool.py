"""A regional species pool, and a local community drawn from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from traitlab.data.tree import Tree
from traitlab.errors import InputError, check_flag, check_type, listing, nearest


@dataclass(frozen=True, eq=False, repr=False)
class Pool:
    """The species that could colonise: one trait value each and, optionally, their tree.

    ``trait`` is indexed by species and named after the trait. With a tree, the tree is pruned to those
    species, rooted at their common ancestor, and ``trait`` is put in tip order.
    """

    trait: pd.Series
    tree: Tree | None = None
    simulated: bool = field(default=False, kw_only=True)
    """Whether the trait is in the simulator's units, in which the paper's priors make sense."""

    def __post_init__(self) -> None:
        check_type(self.trait, pd.Series, "trait", "give one column of a table that is indexed by species")
        check_flag(self.simulated, "simulated")
        if self.tree is not None:
            check_type(self.tree, Tree, "tree", "read_pool reads one from a file")
        trait = pd.to_numeric(self.trait, errors="coerce").astype(float).rename(index=str)
        if trait.index.has_duplicates:
            raise InputError(f"The pool lists {listing(trait.index[trait.index.duplicated()])} twice.")
        if not np.isfinite(trait).all():
            unusable = listing(trait.index[~np.isfinite(trait)])
            raise InputError(f"The trait is missing or not a number for {unusable}. Leave them out.")
        if trait.nunique() < 2:
            raise InputError("The trait has the same value for every species in the pool.")
        if self.tree is not None:
            strangers = trait.index.difference(self.tree.labels)
            if len(strangers):
                raise InputError(f"The tree has no tip for {listing(strangers)}.")
            has_stem = np.count_nonzero(self.tree.parent == len(self.tree.parent) - 1) == 1
            if self.tree.n_tips > len(trait) or has_stem:
                object.__setattr__(self, "tree", self.tree.prune(trait.index))
            trait = trait.reindex(self.tree.labels)
        object.__setattr__(self, "trait", trait)

    def __len__(self) -> int:
        return len(self.trait)

    def __repr__(self) -> str:
        return f"Pool({len(self)} species, trait {self.trait.name!r}, {'a' if self.tree else 'no'} tree)"

    @property
    def species(self) -> pd.Index:
        return self.trait.index


@dataclass(frozen=True, eq=False, repr=False)
class Community:
    """The species of ``pool`` that are present at one place.

    A simulated community lists its species in order of entry, and ``truth`` holds what made it.
    """

    pool: Pool
    species: Sequence[str]
    name: str = field(default="", kw_only=True)
    truth: Mapping[str, Any] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        check_type(self.pool, Pool, "pool", "call read_pool")
        # Looping over a table or a dict would give all its names, the absent species' too.
        if not isinstance(self.species, Iterable) or isinstance(self.species, str | Mapping | pd.DataFrame):
            raise InputError(
                f"species must be a list of the names that are present, not {type(self.species).__name__}."
            )
        row = self.species
        if (
            isinstance(row, pd.Series)
            and row.dtype.kind in "biuf"
            and row.index.map(str).isin(self.pool.species).any()
        ):
            raise InputError(
                "species must be a list of the names that are present. For a row of abundances, give "
                "row.index[row > 0]."
            )
        species = pd.Index([str(name) for name in self.species], dtype=object)
        if species.has_duplicates:
            raise InputError(f"The community lists {listing(species[species.duplicated()])} twice.")
        strangers = species[~species.isin(self.pool.species)]
        if len(strangers):
            guess = nearest(strangers[0], self.pool.species)
            hint = f" The nearest name to {strangers[0]!r} is {guess!r}." if guess else ""
            raise InputError(f"The pool does not contain {listing(strangers)}.{hint}")
        object.__setattr__(self, "species", tuple(species))

    def __len__(self) -> int:
        return len(self.species)

    def __repr__(self) -> str:
        return f"Community({len(self)} of {len(self.pool)} species)"

    @cached_property
    def present(self) -> np.ndarray:
        """For each species of the pool, in the pool's order, whether it is here."""
        return self.pool.species.isin(self.species)
