"""Other people's files, exactly as they saved them."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

from tests.data.files import dropped
from traitlab.data.examples import example_survey
from traitlab.data.pool_files import pool_reading
from traitlab.data.report import ChoiceNeeded
from traitlab.data.survey_files import read_survey


@pytest.fixture
def saved(shared_data):
    return shared_data / "as_saved"


def test_the_aravo_workbook_is_the_bundled_example(saved):
    survey, example = read_survey(saved / "aravo" / "aravo.xlsx", factors="Form"), example_survey("aravo")
    assert survey.abundance.to_dict() == example.abundance.to_dict()
    assert survey.traits.to_dict() == example.traits.drop(columns="log_Spread").to_dict()
    assert survey.environment.to_dict() == example.environment.to_dict()


def test_cestes_has_numbered_sites_and_coded_species(saved):
    folder, example = saved / "cestes_mafragh", example_survey("mafragh")
    survey = read_survey(folder / "comm.csv", folder / "traits.csv", folder / "envir.csv")
    np.testing.assert_array_equal(survey.abundance, example.abundance)
    np.testing.assert_allclose(survey.traits, example.traits)
    assert list(survey.environment)[:2] == ["Clay", "Silt"]


def test_orchards_is_joined_by_position_once_confirmed(saved):
    book = saved / "orchards" / "fourth_corner.xlsx"
    with pytest.raises(ChoiceNeeded, match="by_position=True"):
        read_survey(book)
    survey = read_survey(book, by_position=True, factors="Region")
    sheets = pd.read_excel(book, sheet_name=None, engine="openpyxl")
    np.testing.assert_array_equal(survey.abundance, sheets["sp"])
    np.testing.assert_array_equal(survey.traits, sheets["traits"])
    assert list(survey.environment.select_dtypes("category")) == ["Treatment", "Region"]


def test_watermelon_bees(saved):
    paths = [saved / "watermelon_bees" / f"{name}_watermelon.csv" for name in ("abd", "traits", "envi")]
    survey = read_survey(*paths)
    for table, path in zip((survey.abundance, survey.traits, survey.environment), paths, strict=True):
        expected = pd.read_csv(path, index_col=0)
        pd.testing.assert_frame_equal(table, expected, check_dtype=False, check_categorical=False)


def test_san_juan_has_a_pool_column_and_species_outside_the_tree(saved):
    names = ("Marx.tre", "FunctionalTraitData.csv", "CommunityDataMatrix.csv")
    result = pool_reading(*(saved / "san_juan" / name for name in names), log=True)
    tips = re.findall(r"[(,]([^(:]+):", (saved / "san_juan" / names[0]).read_text())
    traits = pd.read_csv(saved / "san_juan" / names[1], index_col=0).drop(columns="Status").reindex(tips)
    assert list(result.pools) == list(traits)
    for name, pool in result.pools.items():
        assert pool.trait.to_dict() == pytest.approx(np.log(traits[name].dropna()).to_dict())
    lost = dropped(result.report)
    assert "pool" in lost["All_SanJuanIslands"].reason
    assert len(lost["Ambrosia_chamissonis"].names) == 49
    expected = pd.read_csv(saved / "san_juan" / names[2], index_col=0).T
    assert len(result.communities) == 79
    np.testing.assert_array_equal(
        result.communities, expected.loc[result.communities.index, result.communities.columns]
    )


@pytest.mark.parametrize("name", ["KipComm_Matrix.csv", "KipComm_Matrix_edited.csv", "KipComm_Matrix.xlsx"])
def test_the_kipuka_matrices(shared_data, name):
    folder = shared_data / "kipuka"
    path = folder / "original" / name
    result = pool_reading(folder / "regional_tree.nwk", folder / "heights.csv", path, log=True)
    read = partial(pd.read_excel, engine="calamine") if name.endswith("xlsx") else pd.read_csv
    expected = read(path, index_col=0)
    expected = expected.reindex(result.pools["height_m"].species).fillna(0).T
    assert result.communities.to_dict() == expected.to_dict()
