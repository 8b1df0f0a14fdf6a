"""Files past the stated limits are refused, however small they are packed."""

import io
import zipfile

import pytest

from tests.data.files import ABUNDANCE, assert_is_the_survey, reading, workbook
from traitlab.data import limits
from traitlab.data.upload import Upload
from traitlab.errors import InputError

SHEET = "xl/worksheets/sheet1.xml"


def edited(engine, member, old, new):
    """A good workbook with the first ``old`` in one of its parts replaced."""
    book, packed = workbook({"counts": ABUNDANCE}, engine), io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(book.data)) as source,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as to,
    ):
        assert old.encode() in source.read(member)
        for name in source.namelist():
            content = source.read(name)
            to.writestr(name, content.replace(old.encode(), new.encode(), 1) if name == member else content)
    return Upload(book.name, packed.getvalue())


def far_cell(row, column):
    return (
        "openpyxl",
        SHEET,
        "</sheetData>",
        f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row></sheetData>',
    )


def repeated(rows, columns, cell='office:value-type="float" office:value="1">'):
    row = (
        f'<table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}" {cell}'
        "</table:table-cell></table:table-row>"
    )
    return "odf", "content.xml", "</table:table>", row + "</table:table>"


@pytest.fixture
def small_caps(monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_MEMORY", 200 * limits.MEGABYTE)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2 * limits.MEGABYTE)


@pytest.mark.parametrize(
    "change",
    [
        far_cell(1_048_576, "XFD"),
        far_cell(30_000, "ALL"),
        repeated(1_000_000, 16_000),
        repeated(20_000, 2_000),
        repeated(1, 16_000, f'office:value-type="string"><text:p>{"a" * 100_000}</text:p>'),
        ("openpyxl", SHEET, "</sheetData>", " " * 3_000_000 + "</sheetData>"),
    ],
    ids=["last cell", "far cell", "all repeats", "many repeats", "repeated text", "padding"],
)
def test_a_small_workbook_that_unpacks_to_a_huge_one(change, small_caps):
    book = edited(*change)
    assert len(book.data) < 20_000
    with pytest.raises(InputError, match="unpacks to more than"):
        book.previews()


@pytest.mark.parametrize(
    "change",
    [("openpyxl", SHEET, 'ref="A1:E6"', 'ref="A1:XFD1048576"'), repeated(1_048_000, 1024, ">")],
    ids=["xlsx", "ods"],
)
def test_a_huge_range_of_empty_cells_is_ordinary(change):
    assert_is_the_survey(reading(edited(*change)).survey)


@pytest.mark.parametrize(
    "text",
    ["a,b\n" + "\n" * limits.ROWS, "a," * (limits.COLUMNS + 1), "a,b\n" * 5000 + "a," * 6000],
    ids=["rows", "columns", "cells"],
)
def test_a_text_table_past_a_limit(text):
    with pytest.raises(InputError, match="The limits are"):
        Upload("big.csv", text.encode()).previews()


def test_a_file_past_the_limit():
    with pytest.raises(InputError, match="limit of 50 MB"):
        Upload("big.csv", bytes(limits.FILE_BYTES + 1))


def test_few_records_that_make_a_huge_table(monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 1000)
    records = "site,species,n\nnorth,Poa alpina,1\nnorth,Geum rivale,1\n"
    with pytest.raises(InputError, match="As sites × species"):
        reading(records + "".join(f"site{n // 2},sp{n // 2},1\n" for n in range(100)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(" + "a:1," * limits.TIPS + "a:1);", "limit of 100,000 tips"),
        ("(" * (limits.NESTING + 1) + "a" + ")" * (limits.NESTING + 1), "the limit is 20,000"),
        ("(a);" * (limits.TREES + 1), "more than 100,000 trees"),
    ],
    ids=["tips", "nesting", "trees"],
)
def test_a_tree_past_a_limit(text, message):
    with pytest.raises(InputError, match=message):
        Upload("big.nwk", text.encode()).trees.tree()
