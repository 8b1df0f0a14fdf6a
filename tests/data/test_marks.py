"""Cells that are not plain numbers: marks of presence, classes of cover, percentages and units."""

import pytest

from tests.data.files import (
    ABUNDANCE,
    ENVIRONMENT,
    TRAITS,
    assert_is_the_survey,
    frame,
    long,
    pools,
    reading,
    turned,
    with_column,
)
from traitlab.data.report import ChoiceNeeded
from traitlab.errors import InputError

PRESENCE = frame(ABUNDANCE).gt(0).astype(int)


@pytest.mark.parametrize(
    ("present", "absent"),
    [("✓", ""), ("✓", "x"), ("✔\ufe0f", "✗"), ("×", ""), ("*", "0"), ("WAHR", "FALSCH"), ("sí", "no")],
)
def test_marks_of_presence(present, absent):
    marked = PRESENCE.map(lambda one: present if one else absent)
    assert_is_the_survey(reading(marked.to_csv()).survey, abundance=PRESENCE.to_csv())
    assert pools(communities=marked.T.to_csv()).communities.to_dict() == PRESENCE.to_dict()


def test_a_star_beside_other_signs_of_presence_is_a_question():
    with pytest.raises(ChoiceNeeded, match=r"holds '\*'"):
        reading(PRESENCE.to_csv().replace("north,1", "north,*"))


def test_unknown_marks_are_named():
    with pytest.raises(InputError, match="last column holds 'igen'"):
        pools(communities=PRESENCE.map(lambda one: "igen" if one else "").T.to_csv())


@pytest.mark.parametrize("code", ["+", "r", "2a", "+.2", "<1"])
@pytest.mark.parametrize("layout", [str, turned, long])
def test_a_cover_class_is_refused_unless_presence_is_enough(code, layout):
    table = layout(ABUNDANCE).replace("7", code)
    with pytest.raises(ChoiceNeeded, match="is a cover class") as refusal:
        reading(table)
    (question,) = refusal.value.questions
    survey = reading(table, **question.changed({}, question.offers[0])).survey
    assert_is_the_survey(survey, abundance=PRESENCE.to_csv())


def test_a_site_that_holds_mostly_cover_classes_is_no_column_of_notes():
    with pytest.raises(ChoiceNeeded, match=r"'bog'.* is a cover class"):
        pools(communities=with_column(turned(ABUNDANCE), "bog", "2a", "2b", "", "3"))


def test_a_percentage_among_shares_is_refused():
    assert_is_the_survey(reading(ABUNDANCE.replace("7", "7%")).survey)
    with pytest.raises(InputError, match="holds '7%' among shares of 1"):
        reading((frame(ABUNDANCE) / 100).to_csv().replace("0.07", "7%"))
    with pytest.raises(InputError, match="holds '5%' among shares of 1"):
        reading(environment=with_column(ENVIRONMENT, "rock", "5%", "0.1", "0.25", "0", "1"))


@pytest.mark.parametrize(
    "cells",
    [
        ["25 cm", "1.5 m", "12 cm", "2 m", "40 cm", "7 cm"],
        [f"{n}.5 ± 0.{n}" for n in range(6)],
        ["04. Mai", "05. Jan", "7", "06. Feb", "04. Mai", "04. Sep"],
    ],
)
def test_measurements_written_as_text_are_no_factor(cells):
    rows = zip([*frame(TRAITS).index] * 2, cells, strict=False)
    with pytest.raises(ChoiceNeeded, match="not a plain number"):
        reading(traits="species,size\n" + "".join(f"{name},{cell}\n" for name, cell in rows))


@pytest.mark.parametrize("error", ["#WERT!", "#VALEUR!", "#¡DIV/0!", "#SAKNAS!"])
def test_a_spreadsheet_error_in_another_language_is_missing(error):
    assert reading(traits=TRAITS.replace("1.5", error)).survey.traits["height"].isna().sum() == 1
