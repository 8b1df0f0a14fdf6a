"""Cells as numbers, factors and missing values, and what is refused."""

import re

import numpy as np
import pytest

from tests.data.files import (
    ABUNDANCE,
    ENVIRONMENT,
    TRAITS,
    assert_is_the_survey,
    dropped,
    frame,
    long,
    reading,
    turned,
    with_column,
    workbook,
)
from traitlab.data.report import ChoiceNeeded
from traitlab.errors import InputError


def variable(*values, **choices):
    return reading(environment=with_column(ENVIRONMENT, "x", *values), **choices).survey.environment["x"]


@pytest.mark.parametrize("spelling", ["", "NA", "n/a", "NaN", "-", ".", "?", "NULL", "#N/A", "None"])
def test_spellings_of_a_missing_number(spelling):
    result = reading(traits=TRAITS.replace("1.5", spelling))
    assert result.survey.traits["height"].isna().tolist() == [False, True, False, False]
    assert dropped(result.report)["Carex nigra"].share == 8 / 29


def test_declared_codes_are_missing_and_others_are_only_pointed_out():
    assert variable("9999.0", "1", "2", "lost", "4", missing=[9999, "lost"]).dropna().tolist() == [1, 2, 4]
    report = reading(traits=TRAITS.replace("1.5", "-9999")).report
    assert [one.alternatives for one in report.assumptions if one.choice == "missing"] == [("-9999",)]


@pytest.mark.parametrize(
    ("cells", "choices", "levels"),
    [
        ("None Low None High NA", {}, {"None", "Low", "High"}),
        ("NA EU SA EU NA", {}, {"NA", "EU", "SA"}),
        ("NA Asia NA Asia Asia", {"labels": "NA"}, {"NA", "Asia"}),
        ("+ - + - +", {}, {"+", "-"}),
        ("01 02 01 10 10", {}, {"01", "02", "10"}),
        ("1 2 1 3 3", {"factors": "x"}, {"1", "2", "3"}),
        ("Mown mown grazed grazed. grazed", {}, {"mown", "grazed"}),
        ("AA Aa aa AA Aa", {}, {"AA", "Aa", "aa"}),
    ],
)
def test_levels_of_factors(cells, choices, levels):
    assert set(variable(*cells.split(), **choices).cat.categories) == levels


def test_a_slip_among_numbers_does_not_make_a_factor():
    with pytest.raises(
        ChoiceNeeded, match=re.escape("environment.csv, row 3, column 4 ('x') holds '<0.1'")
    ) as refusal:
        variable("1", "<0.1", "2", "2", "4")
    missing, factor, _ = (q.changed({}, q.offers[0]) for q in refusal.value.questions)
    assert variable("1", "<0.1", "2", "2", "4", **missing).isna().sum() == 1
    assert variable("1", "<0.1", "2", "2", "4", **factor).dtype == "category"


def test_quantities_written_mostly_as_text_are_not_a_factor():
    with pytest.raises(ChoiceNeeded, match="holds '<1'"):
        variable("<1", "<1", "<1", "2.5", "3.7")
    records = "".join(f"{name},{n} cm\n" for n, name in enumerate([*frame(TRAITS).index] * 2))
    with pytest.raises(ChoiceNeeded, match="holds '0 cm'"):
        reading(traits="species,height\n" + records)


def test_a_column_that_counts_the_rows_is_no_trait():
    assert_is_the_survey(reading(traits=with_column(TRAITS, "No.", *"1234")).survey)


def heights(cells, sign=";", **choices):
    rows = zip(frame(TRAITS).index, cells.split(), strict=True)
    text = f"species{sign}h\n" + "".join(f'{name}{sign}"{cell}"\n' for name, cell in rows)
    return reading(traits=text, **choices).survey.traits["h"].tolist()


def test_the_decimal_mark_is_taken_from_the_other_cells():
    assert heights("1,234 0,5 2 3") == [1.234, 0.5, 2, 3]
    assert heights("1,234 0.5 2 3") == [1234, 0.5, 2, 3]
    assert heights("1.234 1.234,5 2 3") == [1234, 1234.5, 2, 3]
    assert heights("1.234 20 2 3", ",") == [1.234, 20, 2, 3]
    assert heights("1,5E-03 5% 2 3") == [0.0015, 5, 2, 3]


@pytest.mark.parametrize(
    ("cells", "sign"),
    [("1,234 20 2 3", ","), ("1.234 20 2 3", ";"), ("1.234 20 2 3", "\t"), ("1,5 2.5 2 3", ";")],
)
def test_a_doubtful_decimal_mark_is_a_question(cells, sign):
    with pytest.raises(ChoiceNeeded, match=r"traits\.csv, row 2, column 2") as refusal:
        heights(cells, sign)
    assert refusal.value.questions[0].choice == "decimal"


def test_a_chosen_decimal_mark():
    assert heights("1,234 20 2 3", decimal={"traits": ","})[0] == 1.234
    with pytest.raises(InputError, match="its decimal mark was set to ','"):
        heights("1,234 20 2 3", decimal=",")
    assert heights("1,234 20 2 3", decimal={"traits": "."})[0] == 1234


def test_a_spreadsheets_own_numbers_are_never_in_doubt():
    book = workbook({"a": TRAITS.replace("0.25", "1.234").replace("1.5", "20").replace("0.125", "3")})
    assert reading(traits=book).survey.traits["height"].tolist() == [1.234, 20, 3, 12]


def test_several_records_of_a_species_are_averaged():
    result = reading(traits=TRAITS + "Poa alpina,0.75,grass\nPoa alpina,NA,\nGeum rivale,12,grass", log=True)
    assert result.survey.traits.loc["Poa alpina"].tolist() == [np.log(0.5), "grass"]
    assert result.survey.traits["form"].isna().tolist() == [False, False, False, True]
    assert any("averaged" in remark for remark in result.report.remarks)


def test_a_long_table_of_traits_is_not_averaged_across_traits():
    records = frame(TRAITS).rename_axis(columns="trait").stack().rename("value").to_csv()
    assert_is_the_survey(reading(traits=records).survey)


@pytest.mark.parametrize("absent", ["", "-", ".", "NA"])
def test_ways_to_write_absence(absent):
    assert_is_the_survey(reading(ABUNDANCE.replace(",0", f",{absent}")).survey)


@pytest.mark.parametrize(("absent", "present"), [("", "x"), ("FALSE", "TRUE"), ("", "+")])
def test_marks_of_presence(absent, present):
    marked = re.sub(r"\d", lambda digit: absent if digit.group() == "0" else present, ABUNDANCE)
    assert reading(marked).survey.abundance.to_dict() == (frame(ABUNDANCE) > 0).to_dict()


@pytest.mark.parametrize("arrange", [str, long])
@pytest.mark.parametrize("cell", ["NA", "#DIV/0!", "9999"])
def test_a_missing_abundance_is_not_silently_zero(cell, arrange):
    abundance = arrange(ABUNDANCE).replace("7", cell)
    with pytest.raises(ChoiceNeeded, match="absent, or was it not recorded"):
        reading(abundance, missing=9999)
    assert (
        "south" not in reading(abundance, missing=9999, missing_abundance="drop_sites").survey.abundance.index
    )
    assert (
        reading(abundance, missing=9999, missing_abundance="absent").survey.abundance.loc["south"].sum() == 2
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"abundance": "Title\n\n" + ABUNDANCE.replace("7", "-7")},
            "abundance.csv, row 5, column 5 ('Geum rivale')",
        ),
        ({"abundance": turned(ABUNDANCE).replace("7", "-7")}, "row 5, column 3 ('south') holds -7"),
        ({"abundance": long(ABUNDANCE).replace("7", "-7")}, "row 5, column 3 ('count') holds -7"),
        ({"abundance": ABUNDANCE.replace("7", "+")}, "row 3, column 5 ('Geum rivale') holds '+'"),
        ({"abundance": ABUNDANCE.replace("7", "inf")}, "holds 'inf'"),
        ({"abundance": ABUNDANCE.replace("7", "1e308")}, "too large for an abundance"),
        ({"traits": with_column(TRAITS, "legs", *"6666")}, "traits.csv, column 4 ('legs') is constant"),
        ({"traits": TRAITS.replace("1.5", "0"), "log": True}, "traits.csv, row 3, column 2 ('height')"),
        (
            {"traits": turned(TRAITS).replace("1.5", "0"), "log": True},
            "traits.csv, row 2 ('height'), column 3",
        ),
        ({"transform": {"snow": "sqrt"}}, "environment.csv, row 5, column 2 ('snow')"),
        ({"transform": {"form": "log"}}, "'form') is a factor"),
        ({"transform": {"hieght": "log"}}, "Did you mean 'height'?"),
        ({"transform": {"height": "lg"}}, "Did you mean 'log'?"),
        ({"log": ["height"]}, "For some traits only, give transform"),
        ({"by_position": "no"}, "by_position must be True or False"),
        ({"short_header": {"traits": [1]}}, "short_header must be True or False"),
        ({"site_column": np.ones(2)}, "site_column takes a name or a number"),
        ({"delimiter": [",", ";"]}, "delimiter takes a name or a number"),
        ({"factor": "snow"}, "Did you mean 'factors'?"),
    ],
)
def test_refusals_name_the_place(arguments, message):
    with pytest.raises(InputError, match=re.escape(message)):
        reading(**arguments)


def test_a_refusal_gives_the_row_and_column_of_the_sheet():
    book = workbook({"counts": ABUNDANCE.replace("7", "-7")}, startrow=3, startcol=2)
    with pytest.raises(InputError, match=r"book\.xlsx, sheet 'counts', row 6, column 7"):
        reading(book)


def test_constant_columns_can_be_left_out():
    traits, environment = (
        with_column(TRAITS, "legs", *"6666"),
        with_column(ENVIRONMENT, "year", *["2019"] * 5),
    )
    assert_is_the_survey(reading(traits=traits, environment=environment, ignore="legs").survey)


def test_transformations():
    environment = with_column(ENVIRONMENT, "height", *"12345")
    survey = reading(
        environment=environment, transform={"traits:height": "log10"}, abundance_transform="sqrt"
    ).survey
    np.testing.assert_allclose(survey.traits["height"], np.log10(frame(TRAITS)["height"]))
    np.testing.assert_allclose(survey.abundance, np.sqrt(frame(ABUNDANCE)))
    assert survey.environment["height"].tolist() == [1, 2, 3, 4, 5]
    assert reading(abundance_transform="presence").survey.abundance.max(axis=None) == 1
