"""A survey from a user's files. The keyword arguments are those of ``Choices``."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from traitlab.data.amounts import matrix_of
from traitlab.data.arrangements import key_in, tables_in
from traitlab.data.describing import settle, ways_to_describe
from traitlab.data.joining import SITES, SPECIES, Join
from traitlab.data.layout import arrange_survey
from traitlab.data.measurements import Measurements
from traitlab.data.one_table import own_part
from traitlab.data.records import Records, records_in
from traitlab.data.report import MatchReport, Notes, counted
from traitlab.data.survey import Survey
from traitlab.data.upload import Source, opened
from traitlab.errors import InputError


@dataclass(frozen=True, eq=False)
class SurveyReading:
    survey: Survey
    report: MatchReport


def read_survey(
    abundance: Source,
    traits: Source | None = None,
    environment: Source | None = None,
    *,
    key: Source | None = None,
    **choices: Any,
) -> Survey:
    """A survey from three tables, or from one workbook that holds them all, joined by name.

    Warns if abundance is lost to a name without a match. :func:`survey_reading` gives the whole report.
    """
    reading = survey_reading(abundance, traits, environment, key=key, **choices)
    reading.report.warn_of_mismatches()
    return reading.survey


def survey_reading(
    abundance: Source,
    traits: Source | None = None,
    environment: Source | None = None,
    *,
    key: Source | None = None,
    **choices: Any,
) -> SurveyReading:
    """As :func:`read_survey`, with the match report. Species and sites are spelt as in ``abundance``."""
    notes = Notes(choices)
    main, traits_file, environment_file, key_file = opened(abundance, traits, environment, key)
    if main is None:
        raise InputError("A survey needs a table of abundances.")
    lacking = [role for role, file in (("traits", traits), ("environment", environment)) if file is None]
    if lacking and len(main.sheet_names) <= len(lacking):
        raise InputError(
            "A survey needs abundances, traits and environment, as three files or as sheets of a workbook. "
            f"{main.name} has no sheet for the {' or the '.join(lacking)}."
        )
    traits_file, environment_file = traits_file or main, environment_file or main
    translator = key_in(key_file, main, notes)
    found = arrange_survey(
        main,
        notes,
        translator,
        ways_to_describe(tables_in(traits_file, "traits", notes), notes),
        ways_to_describe(tables_in(environment_file, "environment", notes), notes),
    )
    species = records_in(*settle(found.described[0], traits_file, notes, found.species), notes)
    sites = records_in(*settle(found.described[1], environment_file, notes, found.sites), notes)

    matrix = matrix_of(found, notes)
    species, sites = (
        own_part(species, matrix, notes, sites.names),
        own_part(sites, matrix, notes, species.names),
    )
    known = sites.names, species.names + (translator.names if translator else [])
    join = Join(matrix, notes, known, sites.titles + species.titles)
    species_pairs = join.to_records(SPECIES, species, translator)
    site_pairs = join.to_records(SITES, sites, None if found.described[1][0].linked else translator)
    join.read()
    join.drop_empty(SPECIES, "absent from every site")
    amounts = join.frame()
    size = f"{counted(len(amounts), 'site')} and {amounts.shape[1]:,} species"
    if min(amounts.shape) < 2:
        losses = " ".join(group.text for group in notes.dropped)
        raise InputError(
            f"{found.table.place} gives {size}, and a survey needs two of each. {losses}".strip()
        )

    survey = Survey(
        amounts,
        _describing(join, SPECIES, species, species_pairs, sites),
        _describing(join, SITES, sites, site_pairs, species),
    )
    if translator:
        translator.note_if_idle()
    summary = (
        f"Read {size}, with {counted(survey.traits.shape[1], 'trait')} and "
        f"{counted(survey.environment.shape[1], 'variable')}. "
        f"They hold {join.share_kept:.1%} of the abundance."
    )
    return SurveyReading(survey, notes.report(summary))


def _describing(
    join: Join, axis: int, records: Records, pairs: dict[str, str], other: Records
) -> pd.DataFrame:
    labels = join.labels(axis)
    table = Measurements(records, join.notes, other.titles).read([pairs[name] for name in labels])
    for name, column in table.set_axis(labels).loc[:, table.isna().any()].items():
        gaps = column.isna().to_numpy()
        what = "species" if axis == SPECIES else "sites"
        join.notes.drop_gaps(records.table.role, what, column.index[gaps], str(name), join.share(axis, gaps))
    return table.set_axis(labels)
