"""One HTML file that needs no internet: the report of an analysis, or a notebook's figures."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from bokeh.embed import json_item
from bokeh.resources import Resources
from jinja2 import Environment, PackageLoader, StrictUndefined

from traitlab.data.examples import CREDITS
from traitlab.parallel import checkpoint, report_progress
from traitlab.version import __version__
from traitlab_dashboard.report.analysis import Analysis, Cell
from traitlab_dashboard.report.exhibits import Detail, Exhibit, as_text, preview_as_text

WIDE, NARROW = 760, 440


@cache
def _templates() -> Environment:
    loader = PackageLoader("traitlab_dashboard.report", "templates")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.policies["json.dumps_kwargs"] = {"sort_keys": False}  # Bokeh defines a model before its uses.
    return templates


def _figures(exhibits: Iterable[Exhibit], width: int) -> list[dict[str, Any]]:
    figures = []
    for exhibit in exhibits:
        checkpoint()
        item = None if exhibit.data is None else json_item(_with_save_button(exhibit.figure(width)))
        figures.append({"exhibit": exhibit, "item": item, "width": width})
    return figures


def _with_save_button(figure: Any) -> Any:
    figure.add_tools("save")
    figure.update(toolbar_location="right", output_backend="svg")
    figure.toolbar.update(logo=None, autohide=True)
    return figure


def _section(detail: Detail, width: int = NARROW) -> dict[str, Any]:
    tables = [as_text(title, table) for title, table in detail.tables.items()]
    return {"detail": detail, "figures": _figures(detail.exhibits, width), "tables": tables}


def _render(template: str, **values: Any) -> str:
    # Only Bokeh's core: its other bundles, and the addresses that Panel's models register, are not needed.
    scripts: Sequence[str] = Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw
    return _templates().get_template(template).render(scripts=scripts, version=__version__, **values)


def detail_html(detail: Detail, width: int) -> str:
    return _render("page.html", title=detail.title, sections=[_section(detail, width)])


def report_html(analysis: Analysis, chosen: Cell | None = None) -> str:
    """The whole report. It goes into ``chosen`` and the most telling other results."""
    cells, sections = analysis.highlights(chosen), []
    for done, cell in enumerate(cells):
        report_progress("Drawing", done, len(cells))
        sections.append(_section(analysis.detail(cell)))
    inputs, match = analysis.inputs, analysis.reading.report
    paragraph, references = analysis.methods()
    return _render(
        "report.html",
        title=analysis.title,
        analysis=analysis,
        overviews=_figures(analysis.overviews(cells[0]), WIDE),
        tables=[as_text(title, table) for title, table in analysis.readable.items()],
        sections=sections,
        match=match,
        dropped=as_text("Names left out", match.to_frame().rename(columns=str.capitalize)),
        previews=[
            preview_as_text(f"Corner of the {role}", corner) for role, corner in match.previews.items()
        ],
        files=[
            (role, file.name, hashlib.sha256(file.data).hexdigest()) for role, file in inputs.files.items()
        ],
        credit=CREDITS.get(inputs.example, ""),
        paragraph=paragraph,
        references=references,
    )
