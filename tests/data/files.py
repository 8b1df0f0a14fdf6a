"""A small survey and pool, and ways to save them."""

import io

import pandas as pd

from traitlab.data.pool_files import pool_reading
from traitlab.data.survey_files import survey_reading
from traitlab.data.upload import Upload

ABUNDANCE = """site,Poa alpina,Carex nigra,Silène acaulis,Geum rivale
north,3,0,1,0
south,0,2,0,7
east,1,1,4,0
west,0,5,0,2
top,2,0,0,1
"""
TRAITS = """species,height,form
Poa alpina,0.25,grass
Carex nigra,1.5,grass
Silène acaulis,0.125,herb
Geum rivale,12,herb
"""
ENVIRONMENT = """site,snow,soil
north,140,peat
south,120.5,sand
east,2160,peat
west,-3,sand
top,90,sand
"""
TREE = "((Poa_alpina:1,Carex_nigra:1):2,(Silène_acaulis:2,Geum_rivale:2):1);"
TABLES = {"abundance": ABUNDANCE, "traits": TRAITS, "environment": ENVIRONMENT}


def upload(name, content):
    if content is None or isinstance(content, Upload):
        return content
    return Upload(name, content.encode() if isinstance(content, str) else content)


def reading(abundance=ABUNDANCE, traits=TRAITS, environment=ENVIRONMENT, key=None, **choices):
    return survey_reading(
        upload("abundance.csv", abundance),
        upload("traits.csv", traits),
        upload("environment.csv", environment),
        key=upload("key.csv", key),
        **choices,
    )


def pools(tree=TREE, traits=TRAITS, communities=None, key=None, **choices):
    files = upload("tree.nwk", tree), upload("traits.csv", traits), upload("sites.csv", communities)
    return pool_reading(*files, key=upload("key.csv", key), **choices)


def frame(text):
    return pd.read_csv(io.StringIO(text), index_col=0)


def long(text):
    records = frame(text).rename_axis(columns="species").stack().rename("count").reset_index()
    return records[records["count"] > 0].to_csv(index=False)


def turned(text):
    return frame(text).T.to_csv()


def by_line(text, change):
    """Apply ``change(cells, row)`` to every line."""
    return "".join(
        ",".join(change(line.split(","), row)) + "\n" for row, line in enumerate(text.splitlines())
    )


def with_column(text, *column):
    return by_line(text, lambda cells, row: [*cells, column[row]])


def workbook(sheets, engine="openpyxl", **options):
    saved = io.BytesIO()
    with pd.ExcelWriter(saved, engine=engine) as writer:
        for name, text in sheets.items():
            pd.read_csv(io.StringIO(text)).to_excel(writer, sheet_name=name, index=False, **options)
    return Upload("book.xlsx" if engine == "openpyxl" else "book.ods", saved.getvalue())


def assert_is_the_survey(survey, **tables):
    """Compare with what pandas reads from the clean tables."""
    for name, text in (TABLES | tables).items():
        assert getattr(survey, name).to_dict() == frame(text).rename(index=str).to_dict()


def dropped(report):
    return {name: group for group in report.dropped for name in group.names}
