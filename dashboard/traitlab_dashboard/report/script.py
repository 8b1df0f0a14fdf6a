"""A Python script that repeats an analysis with the engine alone.

Users' text enters it only through ``repr``, and never in a comment.
"""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from traitlab.version import __version__
from traitlab_dashboard.report.analysis import Analysis, Cell
from traitlab_dashboard.report.inputs import READERS, Inputs
from traitlab_dashboard.report.pool import PoolAnalysis
from traitlab_dashboard.report.survey import SurveyAnalysis


def _call(function: str, *code: str, **values: Any) -> str:
    arguments = [*code, *(f"{name}={value!r}" for name, value in values.items())]
    return "".join([f"{function}(\n", *(f"    {argument},\n" for argument in arguments), ")"])


def _places(inputs: Inputs) -> Mapping[str, str]:
    """Code for each file's path. Different files of one name are looked for in folders named by role."""
    files = {role: file for role, file in inputs.arguments.items() if file is not None}
    places = dict.fromkeys(inputs.arguments, "None")
    for role, file in files.items():
        owner = next(name for name, own in inputs.files.items() if own is file)
        name = PureWindowsPath(file.name).name
        if inputs.example:
            places[role] = f'asset_path("examples", {inputs.example!r}, {name!r})'
        elif inputs.paths:
            places[role] = repr(str(inputs.paths[owner].expanduser().resolve()))
        else:
            clash = any(other.name == file.name and other.data != file.data for other in files.values())
            places[role] = f"folder / {owner!r} / {name!r}" if clash else f"folder / {name!r}"
    return places


def _survey_steps(analysis: SurveyAnalysis, cell: Cell) -> list[str]:
    steps = [
        f"grid = {_call('tl.interaction_grid', 'reading.survey', **analysis.options)}",
        "table = grid.to_frame()\nprint(grid.verdict)\nprint(table.to_string())",
    ]
    if cell in analysis.grid.untested:
        return steps
    calls = "".join(f"    {analysis.test_arguments(cell, method)!r},\n" for method in analysis.compared)
    return [
        *steps,
        f"# One pair, by each test that accepts it.\nquestions = [\n{calls}]\ntests = {{}}\n"
        "for question in questions:\n"
        "    try:\n"
        '        result = tests[question["method"]] = tl.interaction_test(reading.survey, **question)\n'
        "        print(result.verdict)\n"
        "    except tl.InputError as refusal:\n"
        "        print(refusal)",
    ]


def _pool_steps(analysis: PoolAnalysis, cell: Cell) -> list[str]:
    steps = [
        f"table = {_call('tl.assembly_table', 'reading.pools', 'reading.communities', **analysis.options)}",
        "print(table.to_string())",
    ]
    if cell not in analysis.ranked:
        return steps
    options = dict(analysis.options)
    runs = options.pop("runs")
    return [
        *steps,
        f"# One community.\nsite, trait = {cell!r}\npool = reading.pools[trait]\n"
        "community = tl.Community(pool, pool.species[reading.communities.loc[site, pool.species] > 0])\n"
        f"fit = {_call('tl.infer_assembly', 'community', **options)}\n"
        f"dispersion = tl.dispersion_tests(community, runs={runs!r}, seed={options['seed']!r})\n"
        "print(fit)\nprint(dispersion.to_string())",
    ]


def script_text(analysis: Analysis, chosen: Cell | None = None) -> str:
    """It leaves the table of all results in ``table``, and goes into ``chosen``."""
    inputs, cell = analysis.inputs, analysis.highlights(chosen)[0]
    if inputs.example:
        opening = "import traitlab as tl\nfrom traitlab.assets import asset_path"
    elif inputs.paths:
        opening = "import traitlab as tl"
    else:
        opening = (
            "from pathlib import Path\n\nimport traitlab as tl\n\n"
            "folder = Path(__file__).parent  # Put the data files beside this script."
        )
    files = (f"{role}={place}" for role, place in _places(inputs).items())
    steps: Any = _survey_steps if inputs.kind == "survey" else _pool_steps
    parts = [
        f'"""{analysis.title}. With Traitlab {__version__}, this gives the numbers of the report."""',
        opening,
        f"reading = {_call(f'tl.{READERS[inputs.kind].__name__}', *files, **inputs.choices)}",
        "print(reading.report)",
        *steps(analysis, cell),
    ]
    return "\n\n".join(parts) + "\n"
