"""Ordinary ways to lay data out that could pass for another layout, and so give other numbers."""

from itertools import product

import pandas as pd
import pytest

from tests.data.files import (
    ABUNDANCE,
    ENVIRONMENT,
    TRAITS,
    TREE,
    assert_is_the_survey,
    dropped,
    frame,
    long,
    pools,
    reading,
    turned,
    upload,
    with_column,
    workbook,
)
from traitlab.data.report import ChoiceNeeded
from traitlab.data.survey_files import read_survey
from traitlab.errors import InputError

RECORDS = frame(long(ABUNDANCE)).reset_index()
PRESENCE = frame(ABUNDANCE).gt(0).astype(int).to_csv()


def csv(table):
    return table.to_csv(index=False)


@pytest.mark.parametrize("name", ["island", "Community", "plot"])
@pytest.mark.parametrize(
    ("cells", "amounts"),
    [("1011", [1, 0, 1, 1]), ("3072", [3, 0, 7, 2]), (["x", "", "x", "x"], [1, 0, 1, 1])],
)
def test_the_one_column_of_a_community_is_not_a_column_of_site_numbers(name, cells, amounts):
    table = pools(
        communities=csv(pd.DataFrame({"species": frame(TRAITS).index, name: list(cells)}))
    ).communities
    assert table.T.to_dict("list") == {name: amounts}


def test_numbered_sites_that_share_no_species_are_still_records():
    table = pd.DataFrame({"species": frame(TRAITS).index, "plot": [1, 1, 2, 2], "cover": 5, "year": 2020})
    for columns in (["plot", "species"], ["species", "plot", "cover"], list(table)):
        assert list(pools(communities=csv(table[columns])).communities.index) == ["1", "2"]


def test_species_in_the_corner_does_not_cost_the_sites_their_names():
    assert (
        pools(communities=ABUNDANCE.replace("site", "Species")).communities.to_dict()
        == frame(ABUNDANCE).to_dict()
    )


def test_a_genus_and_an_epithet_are_one_name():
    def split(table):
        parts = table["species"].str.replace("nigra", "alpina").str.split(expand=True)
        return csv(table.assign(genus=parts[0], species=parts[1]))

    traits = split(frame(TRAITS).reset_index())
    for abundance in (ABUNDANCE.replace("nigra", "alpina"), split(RECORDS)):
        survey = reading(abundance, traits).survey
        assert survey.traits["height"][["Poa alpina", "Carex alpina"]].tolist() == [0.25, 1.5]
        assert survey.abundance["Poa alpina"].sum() == 6
    for tree in (None, TREE.replace("nigra", "alpina")):
        assert pools(tree, traits).pools["height"].trait["Carex alpina"] == 1.5


@pytest.mark.parametrize("names", [frame(TRAITS).index, ["poaalp", "carnig", "silaca", "geuriv"]])
def test_a_genus_beside_whole_names_or_codes_changes_nothing(names):
    traits = frame(TRAITS).assign(genus=["Poa", "Carex", "Silène", "Geum"]).set_axis(names)
    assert list(pools(None, traits.rename_axis("species").to_csv()).pools["height"].species) == list(names)


def test_plots_that_are_numbered_within_each_site():
    plots = dict(zip(frame(ABUNDANCE).index, ["A 1", "A 2", "B 1", "B 2", "B 3"], strict=True))

    def nested(text):
        table = frame(text).rename(plots).reset_index()
        table.insert(1, "plot", table["site"].str[2])
        return table.assign(site=table["site"].str[0])

    environment = csv(nested(ENVIRONMENT)[::-1])
    for abundance, choices in ((ABUNDANCE, {}), (long(ABUNDANCE), {"site_column": "plot"})):
        survey = reading(csv(nested(abundance)), environment=environment, **choices).survey
        communities = pools(communities=csv(nested(abundance)), **choices).communities
        assert survey.abundance.to_dict() == communities.to_dict() == frame(ABUNDANCE).rename(plots).to_dict()
        assert survey.environment["snow"].tolist() == frame(ENVIRONMENT)["snow"].tolist()
        assert survey.environment["site"].tolist() == list("AABBB")


@pytest.mark.parametrize("title", ["x", "No.", "y", "stems", "individualCount"])
def test_headers_of_the_abundance_in_a_long_table(title):
    records = RECORDS.rename(columns={"count": title}).assign(record_id=range(50, 61), year=2020)
    assert_is_the_survey(reading(records.set_axis(range(3, 25, 2)).to_csv()).survey)


def test_row_names_and_coordinates_are_no_abundance():
    records = RECORDS.drop(columns="count").assign(x=range(11), y=range(5, 16), occurrenceID=range(50, 61))
    assert_is_the_survey(reading(records.set_axis(range(3, 25, 2)).to_csv()).survey, abundance=PRESENCE)


@pytest.mark.parametrize(
    "column",
    [{"dbh": [n + 10.5 for n in range(29)]}, {"tag": range(100, 129)}, {"native": ["Y", "N"] * 14 + ["N"]}],
)
def test_a_column_beside_a_list_of_individuals_is_a_question(column):
    stems = csv(RECORDS.loc[RECORDS.index.repeat(RECORDS["count"])].drop(columns="count").assign(**column))
    with pytest.raises(ChoiceNeeded, match="is this the abundance"):
        reading(stems)
    assert_is_the_survey(reading(stems, abundance_column=0).survey)


def test_a_property_of_the_site_does_not_win_by_its_header():
    with pytest.raises(ChoiceNeeded, match="'birds', 'count_duration' could hold"):
        reading(csv(RECORDS.rename(columns={"count": "birds"}).assign(count_duration=10)))


def long_traits(kind, value):
    both = frame(TRAITS).drop(columns="form").assign(mass=[4, 3, 2, 1])
    return both.rename_axis(columns=kind).stack().rename(value).reset_index()


@pytest.mark.parametrize(
    "titles",
    [("name", "value"), ("trait", "mean"), ("trait", "result"), ("measurementType", "measurementValue")],
)
def test_long_traits_under_other_headers_are_not_averaged_together(titles):
    result = pools(traits=csv(long_traits(*titles))).pools
    assert {name: pool.trait["Poa alpina"] for name, pool in result.items()} == {"height": 0.25, "mass": 4}


def test_labels_that_may_name_traits_or_repeats_are_a_question():
    traits = csv(long_traits("what", "value"))
    with pytest.raises(ChoiceNeeded, match="says what each row measures"):
        pools(traits=traits)
    assert list(pools(traits=traits, layout={"traits": "long"}).pools) == ["height", "mass"]
    assert list(pools(traits=traits, layout={"traits": "species_in_rows"}).pools) == ["value"]


def test_one_trait_in_two_units_is_refused():
    records = long_traits("trait", "value").assign(unit=["m", "g"] * 4)
    assert list(pools(traits=csv(records)).pools) == ["height", "mass"]
    wide = frame(TRAITS).drop(columns="form").assign(height_unit=["m", "m", "m", "cm"]).to_csv()
    for traits in (csv(records) + "Poa alpina,height,25,cm", wide):
        with pytest.raises(InputError, match="'height' in the units 'cm', 'm'"):
            pools(traits=traits)


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("corner", ["site", None])
def test_a_second_table_under_another_header_is_refused(gap, corner):
    table = frame(ABUNDANCE).rename_axis(corner)
    with pytest.raises(ChoiceNeeded, match="two tables with different headers, in row 1") as refusal:
        reading(table[:2].to_csv() + gap + table.iloc[2:, ::-1].to_csv())
    (question,) = refusal.value.questions
    choices = question.changed({}, question.offers[0])
    lower = reading(table[:2].to_csv() + gap + table.iloc[2:, ::-1].to_csv(), **choices).survey.abundance
    assert lower.to_dict() == table[2:].to_dict()


def test_a_legend_below_the_table_is_no_second_table():
    assert_is_the_survey(reading(traits=TRAITS + "\nspecies,Latin name,text\nheight,metres,number").survey)


def test_sheets_of_two_years_are_a_question_even_if_their_species_differ():
    earlier = frame(ABUNDANCE).iloc[:, :3].to_csv()
    book = workbook({"2019": earlier, "2020": ABUNDANCE, "B": TRAITS, "C": ENVIRONMENT})
    with pytest.raises(ChoiceNeeded, match="abundance table could be"):
        read_survey(book)
    assert_is_the_survey(read_survey(book, sheet={"abundance": "2020"}))


def test_abundances_in_the_same_table_are_neither_variables_nor_traits():
    by_site = frame(ENVIRONMENT).join(frame(ABUNDANCE)).to_csv()
    by_species = frame(TRAITS).join(frame(ABUNDANCE).T).to_csv()
    records = csv(RECORDS.join(frame(ENVIRONMENT), on="site").join(frame(TRAITS), on="species"))
    assert_is_the_survey(reading(by_site, environment=by_site).survey)
    assert_is_the_survey(reading(by_species, traits=by_species).survey)
    assert_is_the_survey(reading(records, records, records).survey)
    with pytest.raises(ChoiceNeeded, match="Which columns are traits"):
        pools(TREE, by_species, by_species)
    for tree, (table, choices) in product((TREE, None), ((by_species, {"trait": "height"}), (records, {}))):
        result = pools(tree, table, table, **choices)
        assert list(result.pools) == ["height"]
        assert result.communities.to_dict() == frame(ABUNDANCE).to_dict()


@pytest.mark.parametrize(("start", "names"), [(0, {}), (1, {"name": list("edcba")})])
def test_row_numbers_that_need_not_mean_the_same_site_are_no_names(start, names):
    abundance = frame(ABUNDANCE).set_axis(range(start, start + 5)).to_csv()
    environment = frame(ENVIRONMENT).assign(**names).set_axis(range(1, 6)).to_csv()
    with pytest.raises(ChoiceNeeded, match="by position"):
        reading(abundance, environment=environment)
    survey = reading(abundance, environment=environment, by_position=True).survey
    assert survey.environment["snow"].tolist() == frame(ENVIRONMENT)["snow"].tolist()


@pytest.mark.parametrize("title", ["ID", "Species no.", "Frequency", "Mean cover", "No. of plots"])
def test_a_column_about_the_species_is_no_site(title):
    communities = with_column(turned(ABUNDANCE), title, *"2345")
    assert pools(None, TRAITS + "Viola lutea,2,herb", communities).communities.index.tolist() == list(
        frame(ABUNDANCE).index
    )


def test_coordinates_are_no_lost_species_unless_a_key_names_them():
    report = pools(communities=with_column(ABUNDANCE, "lat", *["45.2"] * 5)).report
    assert dropped(report)["lat"].share is None
    result = pools(communities=ABUNDANCE.replace("Geum rivale", "LON"), key="code,name\nLON,Geum rivale")
    assert result.communities.to_dict() == frame(ABUNDANCE).to_dict()


def test_statistics_below_the_traits_are_no_species():
    result = pools(None, TRAITS + "Min,0.125,\nMean,3.5,\nSD,5.7,", ABUNDANCE.replace("top", "SE"))
    assert list(result.pools["height"].species) == list(frame(TRAITS).index)
    assert "SE" in result.communities.index


def test_a_choice_of_one_column_leaves_its_namesake_in_another_case():
    environment = with_column(with_column(ENVIRONMENT, "N", *"14941"), "n", *"49149")
    files = (upload("file.csv", text) for text in (ABUNDANCE, TRAITS, environment))
    survey = read_survey(*files, transform={"N": "sqrt"})
    assert survey.environment.loc["south", ["N", "n"]].tolist() == [2, 9]


def test_an_abundance_that_looks_like_a_code_is_pointed_out():
    report = reading(ABUNDANCE.replace("7", "9999")).report
    assert [one.alternatives for one in report.assumptions if one.choice == "missing"] == [("9999",)]


def test_a_common_name_beside_a_genus_is_left_whole():
    names = dict(zip(frame(TRAITS).index, ["meadow grass", "sedge", "campion", "avens"], strict=True))
    traits = frame(TRAITS).rename(names).assign(genus=["Poa", "Carex", "Silène", "Geum"]).to_csv()
    survey = reading(frame(ABUNDANCE).rename(columns=names).to_csv(), traits).survey
    assert survey.traits["height"].to_dict() == frame(TRAITS)["height"].rename(names).to_dict()


def test_notes_above_the_table_and_a_repeated_header_are_no_second_table():
    assert_is_the_survey(reading("site,Aravo,France\nyear,2020\n\n" + ABUNDANCE).survey)
    assert_is_the_survey(
        reading(ABUNDANCE.replace("east", ABUNDANCE.split("\n")[0].lower() + "\neast")).survey
    )


def test_sites_may_be_called_island_and_n():
    sites = ["Island", "N", "S", "E", "W"]
    assert list(pools(communities=frame(ABUNDANCE).set_axis(sites).T.to_csv()).communities.index) == sites


def test_a_record_without_its_amount_is_absent_only_where_every_pair_is_listed():
    with pytest.raises(ChoiceNeeded, match=r"is blank\. Was the species absent"):
        reading(long(ABUNDANCE).replace("7", ""))
    melted = frame(ABUNDANCE).rename_axis(columns="species").stack().rename("count").to_csv()
    assert_is_the_survey(reading(melted.replace(",0", ",")).survey)


def test_a_tree_in_place_of_a_table_is_named_as_one():
    with pytest.raises(InputError, match="holds a tree, where a table is needed"):
        pools(None, TREE)


def test_long_traits_under_unknown_headers_are_a_question():
    assert list(pools(traits=csv(long_traits("Merkmal", "Wert"))).pools) == ["height", "mass"]
    traits = csv(long_traits("cecha", "wynik"))
    with pytest.raises(ChoiceNeeded, match="says what each row measures"):
        pools(traits=traits)
    assert list(pools(traits=traits, layout={"traits": "long"}).pools) == ["height", "mass"]
    assert list(pools(traits=csv(long_traits("sex", "mass"))).pools) == ["mass"]


def test_columns_called_trait_and_value_do_not_make_a_table_long():
    numbers = with_column(TRAITS.replace("height", "trait"), "value", *"4321")
    assert_is_the_survey(reading(traits=numbers).survey, traits=numbers)
    with pytest.raises(ChoiceNeeded, match="or it is an ordinary column"):
        reading(traits=TRAITS.replace("height,form", "value,trait"))


@pytest.mark.parametrize("title", ["Altvögel", "adults_valid"])
def test_counts_under_a_header_like_an_altitude_or_an_id_are_a_question(title):
    with pytest.raises(ChoiceNeeded, match="is this the abundance"):
        reading(csv(RECORDS.rename(columns={"count": title})))


def test_sites_that_have_a_row_for_each_year_are_a_question():
    table = pd.concat([frame(ABUNDANCE).assign(year=year) for year in (2019, 2020)]).reset_index()
    for text in (csv(table), table.to_csv()):
        with pytest.raises(ChoiceNeeded, match="has 'north' in 2 rows"):
            pools(communities=text)
        assert len(pools(communities=text, names_column={"communities": 0}).communities) == 10


@pytest.mark.parametrize("title", [None, "Punkt"])
def test_communities_that_are_numbered_from_zero_keep_their_numbers(title):
    table = frame(ABUNDANCE).set_axis(pd.RangeIndex(5, name=title)).to_csv()
    assert list(pools(communities=table).communities.index) == list("01234")
