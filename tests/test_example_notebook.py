import ast
import json
from pathlib import Path

import pytest
from bokeh.models import GlyphRenderer

NOTEBOOK = Path(__file__).parents[1] / "docs" / "example.ipynb"
CELLS = [cell for cell in json.loads(NOTEBOOK.read_bytes())["cells"] if cell["cell_type"] == "code"]


def run_cells():
    """What a notebook would display: the value of each cell that ends in an expression, by its text."""
    namespace, displayed = {}, {}
    for cell in CELLS:
        code = ast.parse("".join(cell["source"]))
        last = code.body.pop().value if isinstance(code.body[-1], ast.Expr) else None
        exec(compile(code, NOTEBOOK.name, "exec"), namespace)
        if last is not None:
            displayed[ast.unparse(last)] = eval(ast.unparse(last), namespace)
    return displayed


@pytest.fixture(scope="module")
def displayed():
    return run_cells()


def test_no_output_is_stored():
    assert all(cell["outputs"] == [] and cell["execution_count"] is None for cell in CELLS)


@pytest.mark.parametrize("name", ["grid", "test", "fit", "table", "errors"])
def test_a_result_shows_a_table_and_has_figures(displayed, name):
    assert "<table" in displayed[name]._repr_html_()
    assert "<td>" in displayed[name]._repr_html_()
    (shown,) = (value for text, value in displayed.items() if text.startswith(f"plot({name}"))
    assert shown._repr_html_().startswith("<iframe")
    assert shown.figures
    assert all(figure.select(GlyphRenderer) for figure in shown.figures)


def test_the_results_are_as_the_text_says(displayed):
    assert displayed["fit"].best_model == "filtering"
    rates = displayed["errors"].summary.query("b_ze == 0.8").set_index("measure")["value"]
    assert rates["rejection_rate_sites"] > 0.3
    assert rates["rejection_rate"] < 0.1
