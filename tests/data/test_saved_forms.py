"""However a table was saved, it gives the same survey."""

import re
import unicodedata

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
    frame,
    long,
    pools,
    reading,
    turned,
    workbook,
)
from traitlab.data.numerals import read_number
from traitlab.data.report import ChoiceNeeded
from traitlab.data.survey_files import read_survey
from traitlab.data.upload import Upload
from traitlab.errors import InputError


def european(text):
    return text.replace(",", ";").replace(".", ",")


def quoted(text):
    return by_line(text, lambda cells, _: [f'"{cell}"' for cell in cells])


def numbered(text):
    return by_line(text, lambda cells, row: [str(row or ""), *cells])


def below_header(text, line):
    header, body = text.split("\n", 1)
    return f"{header}\n{line}\n{body}"


FORMS = {
    "semicolons and decimal commas": european,
    "tabs": lambda text: text.replace(",", "\t"),
    "tabs and decimal commas": lambda text: european(text).replace(";", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "aligned with spaces": lambda text: quoted(text).replace(",", "   "),
    "spaces after commas": lambda text: quoted(text).replace(",", ", "),
    "quoted decimal commas": lambda text: quoted(text).replace(".", ","),
    "single quotes": lambda text: quoted(text).replace('"', "'"),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: quoted(text).encode("utf-8-sig"),
    "Unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "no-break spaces and true minus": lambda text: text.replace(" ", "\xa0").replace("-", "−"),
    "Excel's hint": lambda text: "sep=;\n" + european(text),
    "title": lambda text: "Survey of 2019, second visit\n\n" + text,
    "title above semicolons": lambda text: "Survey of 2019, second visit\n" + european(text),
    "export details": lambda text: "Exported:,2024-01-05\nRows:,5\n# by hand\n" + text,
    "group names": lambda text: (
        by_line(text, lambda c, _: ["Names", *["Values"] * (len(c) - 1)]).split()[0] + "\n" + text
    ),
    "units": lambda text: below_header(text, ",cm,cm"),
    "empty rows and columns": lambda text: (
        ",,\n" + by_line(text, lambda c, _: ["", c[0], "", *c[1:], ""]) + "\n,,\n"
    ),
    "footnote": lambda text: text + "\nSource: field notes\n",
    "code fence": lambda text: f"```csv\n{text}```\n",
    "R's short header": lambda text: text.split(",", 1)[1],
    "R's write.table": lambda text: quoted(text).split(",", 1)[1].replace(",", " "),
    "R's row numbers": numbered,
    "R's row numbers under a short header": lambda text: numbered(text)[1:],
    "no header for the names": lambda text: "," + text.split(",", 1)[1],
    "names last": lambda text: by_line(text, lambda cells, _: cells[::-1]),
    "names last with no header": lambda text: by_line("," + text.split(",", 1)[1], lambda c, _: c[::-1]),
    "rows reversed": lambda text: "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]),
    "remarks": lambda text: by_line(text, lambda cells, row: [*cells, "checked" if row else "Remarks"]),
    "transposed": turned,
    "xlsx": lambda text: workbook({"Sheet1": text}, startrow=2, startcol=1),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("table", TABLES)
def test_every_form_of_every_table(table, form):
    assert_is_the_survey(reading(**{table: FORMS[form](TABLES[table])}).survey)


@pytest.mark.parametrize(
    "form", ["semicolons and decimal commas", "title", "names last", "R's row numbers", "xlsx"]
)
def test_long_format(form):
    assert_is_the_survey(reading(FORMS[form](long(ABUNDANCE))).survey)


def test_tables_without_a_header():
    assert_is_the_survey(reading(long(ABUNDANCE).split("\n", 1)[1]).survey)
    traits = reading(traits=TRAITS.split("\n", 1)[1]).survey.traits
    assert traits["column 2"].tolist() == [0.25, 1.5, 0.125, 12]


@pytest.mark.parametrize(
    "header", ["Details,Values\nspecies,height", "Heights, 2019\n\nplant,height", "height"]
)
def test_the_header_of_two_columns(header):
    body = by_line(TRAITS, lambda cells, _: cells[:2]).split("\n", 1)[1]
    assert reading(traits=f"{header}\n{body}").survey.traits.to_dict() == frame(TRAITS)[["height"]].to_dict()


@pytest.mark.parametrize("engine", ["openpyxl", "odf"])
def test_sheets_are_found_by_their_names_of_species_and_sites(engine):
    sheets = {"A": "Read me\nCounted in July", "B": ENVIRONMENT, "C": turned(ABUNDANCE), "D": TRAITS}
    assert_is_the_survey(read_survey(workbook(sheets, engine)))


def test_two_sheets_that_fit_equally_are_a_question():
    book = workbook({"A": ABUNDANCE, "B": TRAITS, "C": ENVIRONMENT.replace("140", "1"), "D": ENVIRONMENT})
    with pytest.raises(ChoiceNeeded) as refusal:
        read_survey(book)
    (question,) = refusal.value.questions
    assert (question.about, question.alternatives) == ("environment", ("C", "D"))
    assert_is_the_survey(read_survey(book, **question.changed({}, "D")))


def test_a_table_of_factors_laid_out_with_spaces():
    traits = by_line(TRAITS, lambda cells, _: [cells[0], cells[2]]).replace(" ", "_").replace(",", " ")
    assert reading(traits=traits).survey.traits["form"].tolist() == frame(TRAITS)["form"].tolist()


@pytest.mark.parametrize("cell", ["−1.5", "×", "µ°±", "ÉÉÉ"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_unusual_character_does_not_change_the_encoding(cell, encoding):
    assert Upload("a", f"a,b\n1,{cell}\n".encode(encoding)).previews()["a"].iloc[1, 1] == cell


def test_a_short_header_that_was_padded_is_a_question():
    header, body = ABUNDANCE.split(",", 1)[1].split("\n", 1)
    with pytest.raises(ChoiceNeeded, match="last column has no header"):
        reading(f"{header},\n{body}")
    assert_is_the_survey(reading(f"{header},\n{body}", short_header={"abundance": True}).survey)


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        (TRAITS.replace("1.5", "1,5"), "traits.csv, row 3 has 4 cells"),
        (TRAITS.replace("1.5,", ""), "traits.csv, row 3 has 2 cells"),
        (TRAITS.replace("1.5", '"1.5'), "traits.csv, line 3, column 2: a quotation mark"),
        ("species,height\nPoa alpina,1,5\nCarex nigra,2,5\nGeum rivale,0,5", "row 2 has 3 cells"),
        ("species,height\n", "no rows of data"),
        (" \n,,\n", "traits.csv is empty"),
        ("<html><table></table>", "not a text table"),
        (b"\x81\x8d\xff", "not text"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_cells_that_may_have_slipped_and_files_that_are_no_table(traits, message):
    with pytest.raises(InputError, match=re.escape(message)):
        reading(traits=traits)


def test_blank_cells_left_off_the_end_of_rows():
    assert_is_the_survey(reading(ABUNDANCE.replace(",0", ",").replace(",\n", "\n")).survey)


def test_paths_and_missing_files(tmp_path):
    for name, text in TABLES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert_is_the_survey(read_survey(*(tmp_path / name for name in TABLES)))
    with pytest.raises(InputError, match=r"Cannot read .*absent\.csv"):
        read_survey(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="no sheet for the traits"):
        read_survey(tmp_path / "abundance")


@given(
    st.integers(-(10**9), 10**9),
    st.sampled_from([(",", "."), (".", ","), ("\u202f", ","), ("'", "."), ("", "."), ("", ",")]),
)
def test_numbers_in_any_convention(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})
    assert read_number(text)[0] == hundredths / 100


@given(st.data(), st.sampled_from(list(TABLES)))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(data, table):
    text = data.draw(st.sampled_from([str, european, turned, numbered]))(TABLES[table])
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(text)))
        patch = data.draw(st.sampled_from(["", ",", "\n", '"', "NA", "-", "1e999", "\x00", ";", "0"]))
        text = text[:start] + patch + text[start + data.draw(st.integers(0, 30)) :]
    try:
        survey = reading(**{table: text}).survey
    except InputError:
        return
    assert (survey.abundance.sum(axis=1) > 0).all()


def test_formats_of_other_programs_are_named():
    with pytest.raises(InputError, match="Cornell format"):
        reading("Meadows\n(I5,5(I5,F5.0))\n5\n    1    1  3.0    3  1.0\n    0\n")
    with pytest.raises(InputError, match="no tree in Newick or NEXUS"):
        pools("<phyloxml><clade><name>Poa alpina (L.)</name></clade></phyloxml>")
