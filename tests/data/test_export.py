import csv
import io

import numpy as np
import pandas as pd
import pytest

from traitlab.data.export import to_csv


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("name", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_formulas_are_inert_in_cells_and_labels(name):
    table = pd.DataFrame({name: [name], "level": pd.Categorical([name])}, index=pd.Index([name], name=name))
    guarded = "'" + name
    assert cells(to_csv(table)) == [[guarded, guarded, "level"], [guarded] * 3]


def test_every_level_of_an_index_is_inert():
    table = pd.DataFrame({"p": [1]}, index=pd.MultiIndex.from_tuples([("=a", "=b")]))
    assert cells(to_csv(table))[1] == ["'=a", "'=b", "1"]


def test_numbers_and_plain_text_are_unchanged(tmp_path):
    table = pd.DataFrame({"site": ["-1", "a;=1", None], "τ": [-0.1 / 3, 2.0, np.nan]})
    text = to_csv(table, tmp_path / "out.csv")
    assert cells(text) == [["site", "τ"], ["-1", repr(-0.1 / 3)], ["a;=1", "2.0"], ["", ""]]
    assert '"a;=1"' in text
    assert (tmp_path / "out.csv").read_text(encoding="utf-8-sig") == text
