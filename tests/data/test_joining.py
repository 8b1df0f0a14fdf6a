"""Names, keys, totals and what the report says of them."""

import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data.files import (
    ABUNDANCE,
    ENVIRONMENT,
    TABLES,
    TRAITS,
    assert_is_the_survey,
    by_line,
    dropped,
    frame,
    long,
    reading,
    turned,
    upload,
    workbook,
)
from traitlab.data.report import ChoiceNeeded
from traitlab.data.spelling import fold, nearest_names
from traitlab.data.survey_files import read_survey
from traitlab.errors import InputError

SITES = ["north", "south", "east", "west", "top"]
SPECIES = list(frame(ABUNDANCE))


def renamed(text, old, new):
    names = dict(zip(old, new, strict=True))
    return by_line(text, lambda cells, _: [names.get(cell, cell) for cell in cells])


def nameless(text):
    return by_line(text, lambda cells, _: cells[1:])


def test_names_match_across_case_space_underscore_and_dot():
    spellings = ["POA_ALPINA", "Carex.nigra", " silène  acaulis", "Geumrivale"]
    assert_is_the_survey(reading(traits=renamed(TRAITS, SPECIES, spellings)).survey)
    assert fold("1.11") != fold("11.1")


@pytest.mark.parametrize("arrange", [str, turned, long])
@pytest.mark.parametrize(
    "sites",
    [["3", "1", "2", "5", "4"], ["NA", "None", "001", "1", "1e3"], ["1.1", "1.10", "11", "TRUE", "Sum"]],
)
def test_labels_that_look_like_numbers_or_missing_stay_labels(sites, arrange):
    abundance, environment = renamed(arrange(ABUNDANCE), SITES, sites), renamed(ENVIRONMENT, SITES, sites)
    survey = reading(abundance, environment=environment).survey
    assert list(survey.abundance.index) == sites
    assert survey.abundance[SPECIES].to_numpy().tolist() == frame(ABUNDANCE).to_numpy().tolist()
    assert survey.environment["snow"].tolist() == frame(ENVIRONMENT)["snow"].tolist()


@pytest.mark.parametrize("pattern", ["X{}", "00{}", "{}.0", "{}E+00"])
def test_numbers_that_a_program_disguised(pattern):
    numbers = list("31254")
    environment = renamed(ENVIRONMENT, SITES, map(pattern.format, numbers))
    survey = reading(renamed(ABUNDANCE, SITES, numbers), environment=environment).survey
    assert survey.environment["snow"].tolist() == frame(ENVIRONMENT)["snow"].tolist()


def test_real_names_outrank_row_numbers():
    def numbered(text):
        return by_line(renamed(text, SITES, "31254"), lambda cells, row: [str(row or ""), *cells])

    environment = numbered(frame(ENVIRONMENT)[::-1].to_csv())
    survey = reading(numbered(ABUNDANCE), environment=environment).survey
    assert survey.environment["snow"].to_dict() == dict(zip("31254", frame(ENVIRONMENT)["snow"], strict=True))


def test_counts_are_not_taken_for_site_numbers():
    abundance = "Poa alpina,Carex nigra,Geum rivale\n2,0,1\n1,1,0\n4,0,0\n3,2,1\n5,0,3"
    with pytest.raises(ChoiceNeeded, match="by position"):
        reading(abundance, environment=renamed(ENVIRONMENT, SITES, "12345"))


def test_an_orientation_that_the_names_do_not_show_is_a_question():
    tables = ",1,2,3\n1,0,2,1\n2,4,0,1\n3,1,0,0", "id,t\n1,.5\n2,.7\n3,.9", "id,e\n1,.1\n2,.3\n3,.2"
    with pytest.raises(ChoiceNeeded, match="rows or its columns"):
        reading(*tables)
    assert reading(*tables, layout="species_in_rows").survey.abundance.loc["1", "2"] == 4


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (
            {"abundance": ABUNDANCE.replace("Carex nigra", "poa_alpina")},
            "(column 2) and 'poa_alpina' (column 3)",
        ),
        ({"abundance": ABUNDANCE.replace("Carex nigra", "Poa alpina")}, "twice, in column 2 and column 3"),
        ({"abundance": ABUNDANCE.replace("east", "north")}, "'north' twice, in row 2 and row 4"),
        (
            {"traits": TRAITS + "Poa.alpina,3,grass"},
            "traits.csv: 'Poa alpina' (row 2) and 'Poa.alpina' (row 6)",
        ),
        ({"traits": TRAITS.replace("form", "height")}, "column 3 ('height') has the same name as column 2"),
        (
            {"environment": ENVIRONMENT + "east,1,peat"},
            "row 7, column 2 ('snow'): the site 'east' is also in row 4",
        ),
    ],
)
def test_names_that_collide_are_refused(tables, message):
    with pytest.raises(InputError, match=re.escape(message)):
        reading(**tables)


def test_swapped_files_do_not_turn_sites_into_species():
    with pytest.raises(ChoiceNeeded, match="swapped"):
        reading(traits=ENVIRONMENT, environment=TRAITS)


def test_when_nothing_matches_both_sides_are_shown():
    with pytest.raises(InputError, match=r"The first has 'Poa alpina'.*the second has 'a1', 'a2'"):
        reading(traits=renamed(TRAITS, SPECIES, ["a1", "a2", "a3", "a4"]), by_position=True)


def test_a_mismatch_is_reported_with_its_share_and_nearest_name():
    traits = TRAITS.replace("Geum rivale", "Geum rivalis")
    report = reading(traits=traits).report
    lost = dropped(report)["Geum rivale"]
    assert (lost.share, lost.nearest) == (10 / 29, {"Geum rivale": "Geum rivalis"})
    assert ["Geum rivale", "Geum rivalis"] in report.to_frame()[["name", "nearest"]].to_numpy().tolist()
    with pytest.warns(UserWarning, match=r"34.5% of the abundance"):
        read_survey(*(upload(name, text) for name, text in (TABLES | {"traits": traits}).items()))


def test_nearest_names_among_thousands():
    others = [f"Genus{n % 97} epithet{n * 7919}a" for n in range(2000)]
    names = [other[:-1] + "um" for other in others[::4]]
    assert nearest_names([*names, "zzz"], others) == dict(zip(names, others[::4], strict=True))


@pytest.mark.parametrize("table", ["traits", "environment"])
def test_joining_by_position_needs_confirming(table):
    with pytest.raises(ChoiceNeeded, match="by position") as refusal:
        reading(**{table: nameless(TABLES[table])})
    choices = refusal.value.questions[0].changed({}, True)
    assert_is_the_survey(reading(**{table: nameless(TABLES[table])}, **choices).survey)
    with pytest.raises(InputError, match="cannot be joined by position"):
        reading(**{table: nameless(TABLES[table]) + "7,sand"}, **choices)


def test_a_bare_matrix_takes_its_names_by_position():
    assert_is_the_survey(reading(nameless(ABUNDANCE).split("\n", 1)[1], by_position=True).survey)


@pytest.mark.parametrize("header", ["family,name,code\n", ""])
def test_a_key_translates_codes(header):
    codes = ["s1", "s2", "s3", "s4"]
    key = header + "".join(f"Aceae,{name},{code}\n" for name, code in zip(SPECIES, codes, strict=True))
    traits = renamed(TRAITS, SPECIES, codes)
    assert_is_the_survey(reading(traits=traits, key=key).survey)
    with pytest.raises(InputError, match="gives 'Poa alpina' two names"):
        reading(traits=traits, key=key + "Aceae,Poa alpina,s2")
    if header:
        book = workbook({"counts": ABUNDANCE, "traits": traits, "env": ENVIRONMENT, "codes": key})
        assert_is_the_survey(read_survey(book, sheet={"key": "codes"}))


def test_a_key_of_synonyms_may_list_only_some_species():
    traits = TRAITS.replace("Carex nigra", "Carex fusca")
    assert_is_the_survey(reading(traits=traits, key="old,new\nCarex fusca,Carex nigra").survey)
    with pytest.raises(InputError, match="both stand for 'Poa alpina'"):
        reading(traits=traits, key="old,new\nPoa alpina,Carex nigra")


@pytest.mark.parametrize("title", ["Total", "All plots", ""])
@pytest.mark.parametrize("arrange", [lambda table: table, lambda table: table.T])
def test_totals_are_neither_sites_nor_species_nor_lost_abundance(title, arrange):
    table = frame(ABUNDANCE)
    table[title] = table.sum(axis=1)
    table.loc[title] = table.sum()
    result = reading(arrange(table).rename_axis("id").to_csv())
    assert_is_the_survey(result.survey)
    assert [group.reason for group in result.report.dropped] == ["a total", "a total"]


def test_empty_sites_and_absent_species_are_reported():
    abundance = by_line(ABUNDANCE, lambda cells, row: [*cells, "0" if row else "Viola lutea"]) + "bare,,,,,"
    result = reading(abundance, TRAITS + "Viola lutea,2,herb", ENVIRONMENT + "bare,1,sand")
    assert_is_the_survey(result.survey)
    assert set(dropped(result.report)) == {"bare", "Viola lutea"}


def test_sites_may_sound_like_species():
    sites = ["Oak wood", "Elm wood", "Ash wood", "Low fen", "High fen"]
    records = renamed(long(ABUNDANCE), ["site", *SITES], ["where", *sites])
    assert (
        list(reading(records, environment=renamed(ENVIRONMENT, SITES, sites)).survey.abundance.index) == sites
    )


def test_repeated_records_are_added_and_bare_records_counted():
    result = reading(long(ABUNDANCE) + "north,Poa alpina,2")
    assert result.survey.abundance.loc["north", "Poa alpina"] == 5
    assert any("added up" in remark for remark in result.report.remarks)
    presence = reading(by_line(long(ABUNDANCE), lambda cells, _: cells[:2])).survey.abundance
    assert presence.to_dict() == (frame(ABUNDANCE) > 0).to_dict()


def test_two_columns_that_could_be_the_abundance_are_a_question():
    records = by_line(long(ABUNDANCE), lambda cells, row: [*cells, "9" if row else "cover"])
    with pytest.raises(ChoiceNeeded, match="'count', 'cover' could hold"):
        reading(records)
    assert_is_the_survey(reading(records, abundance_column="count").survey)


def test_a_site_written_only_once_in_a_long_table():
    records = re.sub(r"(?m)^(\w+)(,.*\n)\1", r"\1\2", long(ABUNDANCE))
    with pytest.raises(ChoiceNeeded, match=r"row 3, column 1 .* has no name"):
        reading(records)
    assert_is_the_survey(reading(records, fill_down=True).survey)


def test_one_table_of_records_can_be_all_three():
    records = frame(long(ABUNDANCE)).join(frame(ENVIRONMENT)).join(frame(TRAITS), on="species")
    file = upload("all.csv", records.to_csv())
    assert_is_the_survey(read_survey(file, file, file, trait=["height", "form"], variable=["snow", "soil"]))


def test_every_reported_value_changes_nothing_and_every_alternative_is_read_or_refused():
    for assumption in reading(long(ABUNDANCE)).report.assumptions:
        choices = assumption.changed({}, assumption.value)
        assert eval(repr(choices)) == choices
        assert_is_the_survey(reading(long(ABUNDANCE), **choices).survey)
        for offer in assumption.offers:
            with suppress(InputError):
                reading(long(ABUNDANCE), **assumption.changed({}, offer))


@given(st.permutations(range(5)), st.permutations(range(4)), st.sampled_from([str, turned, long]))
def test_order_never_matters(sites, species, arrange):
    abundance = arrange(frame(ABUNDANCE).iloc[list(sites), list(species)].to_csv())
    assert_is_the_survey(reading(abundance).survey)


@pytest.mark.parametrize("name", ["<img src=x onerror=alert(1)>", "=1+1", '"); import os', "a,b;c", "O'Neil"])
def test_hostile_names_stay_as_they_are(name):
    cell = '"' + name.replace('"', '""') + '"'
    result = reading(ABUNDANCE.replace("Geum rivale", cell), TRAITS.replace("Geum rivale", cell))
    assert result.survey.traits.loc[name, "height"] == 12
    assert "<img" not in reading(ABUNDANCE.replace("Geum rivale", cell)).report._repr_html_()
