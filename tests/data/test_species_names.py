"""Authorities, lists of species without amounts, and names that are also words of a table's layout."""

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
    with_column,
)
from traitlab.data.report import ChoiceNeeded
from traitlab.errors import InputError

SPECIES = list(frame(TRAITS).index)
LISTS = {site: list(row.index[row > 0]) for site, row in frame(ABUNDANCE).iterrows()}


def quoted(name):
    return TRAITS.replace("Poa alpina", f'"{name}"')


@pytest.mark.parametrize(
    "authority", ["L.", "(L.) Reichard", "(Linnaeus, 1758)", "(Wahlenb.) Hartm. ex Á.Löve & D.Löve", "L. f."]
)
def test_an_authority_is_ignored_beside_the_bare_name(authority):
    name = f"Poa alpina {authority}"
    result = pools(traits=quoted(name), communities=ABUNDANCE)
    assert result.pools["height"].trait[name] == 0.25
    assert result.communities[name].sum() == 6
    assert f"Poa_alpina = {name}" in str(result.report)


def test_the_authorities_of_a_subspecies():
    name = "Poa alpina L. subsp. vivipara (L.) Arcang."
    assert (
        name in pools(TREE.replace("alpina", "alpina_subsp._vivipara"), quoted(name)).pools["height"].species
    )


@pytest.mark.parametrize(
    "rest", ["agg.", "Agg.", "auct. non L.", "B", "L. subsp. vivipara (L.) Arcang. ex Hartm."]
)
def test_what_is_no_authority_is_only_offered_as_the_nearest_name(rest):
    name = f"Poa alpina {rest}"
    assert dropped(pools(traits=quoted(name)).report)[name].nearest == {name: "Poa_alpina"}


def test_names_by_two_authors_and_names_of_sites_stay_apart():
    assert "Poa_alpina" in dropped(pools(traits=quoted("Poa alpina L.") + "Poa alpina Pall.,2,herb").report)
    homonym = ABUNDANCE.replace("alpina", "alpina Pall.")
    assert "Poa alpina Pall." in dropped(reading(homonym, quoted("Poa alpina L.")).report)
    renamed = (
        ABUNDANCE.replace("top", "Upper meadow North"),
        TRAITS,
        ENVIRONMENT.replace("top", "Upper meadow"),
    )
    assert "Upper meadow North" in dropped(reading(*renamed).report)


def test_a_column_of_accepted_names_wins_over_one_with_authorities():
    traits = frame(TRAITS).reset_index()
    traits.insert(0, "taxon", traits["species"] + " L.")
    assert list(pools(traits=traits.to_csv(index=False)).pools["height"].species) == SPECIES


def test_where_nothing_matches_a_nearest_name_is_offered():
    with pytest.raises(InputError, match="'Poa_alpina_ott1' is nearest to 'Poa alpina'"):
        pools("(Poa_alpina_ott1:1,Carex_nigra_ott2:1);")


@pytest.mark.parametrize(
    "table",
    [
        "".join(f"{site},{','.join(names)}\n" for site, names in LISTS.items()),
        "site,sp1,sp2,sp3\n" + "".join(f"{site},{','.join(names)}\n" for site, names in LISTS.items()),
        "site,species\n" + "".join(f'{site},"{", ".join(names)}"\n' for site, names in LISTS.items()),
        pd.DataFrame({site: pd.Series(names) for site, names in LISTS.items()}).to_csv(index=False),
    ],
)
def test_a_list_of_species_for_each_site_is_refused(table):
    for read in (reading, lambda text: pools(communities=text)):
        with pytest.raises(InputError, match="lists several species"):
            read(table)


def test_a_second_column_of_the_same_species_is_no_list():
    records = frame(long(ABUNDANCE))
    assert_is_the_survey(reading(records.assign(original=records["species"] + " L.").to_csv()).survey)


def test_a_checklist_is_one_community():
    table = pd.DataFrame({"no": [1, 2, 3], "family": ["Poaceae", "Cyperaceae", "Rosaceae"]})
    table["species"] = ["Poa alpina", "Carex nigra", "Geum rivale"]
    assert pools(communities=table.to_csv(index=False)).communities.to_numpy().tolist() == [[1, 1, 0, 1]]
    labelled = table.assign(zone=["wet", "wet", "dry"]).to_csv(index=False)
    with pytest.raises(ChoiceNeeded, match="one list of species, or does a column name the sites"):
        pools(communities=labelled)
    for none in (0, "0"):
        assert pools(communities=labelled, site_column=none).communities.to_numpy().tolist() == [[1, 1, 0, 1]]
    assert list(pools(communities=labelled, site_column="zone").communities.index) == ["wet", "dry"]


def test_a_code_that_reads_as_a_word_of_the_layout_is_a_species():
    def coded(text):
        return text.replace("Poa alpina", "MEAN").replace("Poa_alpina", "MEAN").replace("Geum rivale", "UNIT")

    result = pools(coded(TREE).replace("Geum_rivale", "UNIT"), coded(TRAITS), coded(long(ABUNDANCE)))
    assert result.communities.to_dict() == frame(coded(ABUNDANCE)).to_dict()


def test_max_is_a_site_unless_it_stands_beside_a_mean():
    table = ABUNDANCE.replace("south", "Max") + "Min,0,0,0,0\nMittelwert,1.2,1.6,1,2"
    assert list(pools(communities=table).communities.index) == ["north", "Max", "east", "west", "top"]


def test_families_under_the_header_and_a_column_of_layers_are_no_sites():
    families = ABUNDANCE.replace("north", "family,Poaceae,Cyperaceae,Caryophyllaceae,Rosaceae\nnorth")
    for table in (families, with_column(turned(ABUNDANCE), "Layer", *"6646")):
        communities = pools(None, TRAITS + "Viola lutea,2,herb", table).communities
        assert list(communities.index) == list(LISTS)


def test_a_column_of_hosts_or_of_dominants_does_not_name_the_species():
    assert_is_the_survey(reading(frame(long(ABUNDANCE)).assign(host="Carex nigra").to_csv()).survey)
    table = with_column(ABUNDANCE, "dominant", *SPECIES, "Poa alpina")
    assert pools(communities=table).communities.to_dict() == frame(ABUNDANCE).to_dict()


def test_a_key_may_give_authorities():
    result = pools(communities=ABUNDANCE.replace("Poa alpina", "PA"), key="code,name\nPA,Poa alpina L.")
    assert result.communities.to_dict() == frame(ABUNDANCE).to_dict()
