"""A table that holds the abundances together with the traits or the environment."""

from collections.abc import Iterable
from dataclasses import replace

from traitlab.data.amounts import Long, Matrix
from traitlab.data.records import Records
from traitlab.data.report import Assumption, ChoiceNeeded, Notes
from traitlab.data.spelling import fold, fold_loosely


def own_part(records: Records, matrix: Matrix, notes: Notes, across: Iterable[str] | None) -> Records:
    """The records without the columns that belong to the abundances, if both are in one table.

    ``across`` has the names that head the abundances of a wide table, where another table gives them.
    """
    if not records.table.cells.same_as(matrix.table.cells):
        return records
    titles, of_traits = records.titles, records.table.role == "traits"
    chosen = set(map(fold, notes.choices.trait if of_traits else notes.choices.variable))
    if isinstance(matrix, Long):
        foreign = matrix.titles_not_about(species=of_traits)
    elif across is not None:
        known = set(map(fold_loosely, across))
        places = [place for place, title in enumerate(titles) if fold_loosely(title) in known]
        foreign = titles[places[0] : places[-1] + 1] if places else []
    elif chosen:
        foreign = titles if chosen <= set(map(fold, titles)) else []
    else:
        raise ChoiceNeeded(
            f"{records.table.place} holds both the traits and the communities. Which columns are traits?",
            Assumption("Traits; the other columns of numbers are sites", "trait", [], titles),
        )
    return replace(records, foreign=frozenset(title for title in foreign if fold(title) not in chosen))
