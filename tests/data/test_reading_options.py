from dataclasses import fields

import pytest
import typer
from typer.testing import CliRunner

from tests.data.files import ABUNDANCE, TRAITS, assert_is_the_survey, by_line, long, reading
from traitlab.data.choices import Choices
from traitlab.errors import InputError
from traitlab_dashboard.cli.reading import as_option, with_reading_options


def run(*arguments, analysis="survey", then=lambda choices: choices):
    app = typer.Typer()

    @app.command()
    @with_reading_options(analysis)
    def command(seed: int = 1, *, choices: dict):
        return then(choices)

    return app(list(arguments), standalone_mode=False)


def test_options_become_plain_choices():
    assert run("--seed", "2") == {}
    assert run(
        "--log", "--no-fill-down", "--missing", "-99", "--transform", "a=b=log", "--header-row", "traits=3"
    ) == {
        "log": True,
        "fill_down": False,
        "missing": ["-99"],
        "transform": {"a=b": "log"},
        "header_row": {"traits": 3},
    }
    decimal = run("--decimal", "traits=.", "--decimal", ",")["decimal"]
    assert (decimal["traits"], decimal["environment"]) == (".", ",")


def test_every_choice_has_an_option():
    helps = ""
    for analysis in ("survey", "pool"):
        app = typer.Typer(rich_markup_mode=None)
        app.command()(with_reading_options(analysis)(lambda choices: None))
        helps += CliRunner().invoke(app, ["--help"]).output
    lacking = [
        choice.name for choice in fields(Choices) if f"--{choice.name.replace('_', '-')} " not in helps
    ]
    assert lacking == ["trait", "variable"]


def test_a_refusal_names_the_option_that_lifts_it():
    def read(choices):
        return reading(traits=by_line(TRAITS, lambda cells, _: cells[1:]), **choices).survey

    with pytest.raises(InputError, match=r"Run again with --by-position\.$"):
        run(then=read)
    assert_is_the_survey(run("--by-position", then=read))


@pytest.mark.parametrize("abundance", [ABUNDANCE, long(ABUNDANCE)])
def test_every_assumption_can_be_spelt_as_options(abundance):
    from shlex import split

    spelt = [as_option(one.choice, one.value, one.about) for one in reading(abundance).report.assumptions]
    assert_is_the_survey(reading(abundance, **run(*split(" ".join(spelt)))).survey)
