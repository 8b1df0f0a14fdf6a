import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import traitlab as tl
from tests.dashboard.users_files import AS_SAVED, TRICKY, as_saved, pool_files, survey_files
from traitlab_dashboard.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    def command(files, *options):
        if "abundance" in files:
            words = ["interaction", *files.values()]
        else:
            tree = ["--tree", files["tree"]] if "tree" in files else []
            words = ["assembly", *(path for role, path in files.items() if role != "tree"), *tree]
        monkeypatch.setattr(sys, "argv", ["traitlab", *map(str, [*words, *options])])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ending.value.code, out=out, err=err)

    return command


def strict_json(ran):
    assert ran.status == 0, ran.err
    return json.loads(ran.out, parse_constant=pytest.fail)


def numbers(ran, columns):
    return pd.DataFrame(strict_json(ran)["results"])[columns].to_numpy(float)


def test_help_leaves_the_engine_unloaded():
    code = (
        "import sys; from traitlab_dashboard.cli import app\n"
        "for words in ([], ['interaction'], ['assembly']): app([*words, '--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'pandas', 'numba', 'bokeh'} & set(sys.modules)"
    )
    assert (
        "--blocks"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    )


def test_interaction_prints_the_match_report_a_table_and_a_verdict(run, tmp_path):
    ran = run(survey_files(tmp_path), "--transform", "height=log", "--details")
    assert ran.status == 0
    for words in (
        "'stranger'",
        "Adjusted p",
        "log(height)",
        "pairs tested: height × snow",
        "Poisson max test",
    ):
        assert words in ran.out


def test_json_has_the_numbers_of_the_api_and_blocks_are_not_tested(run, tmp_path):
    files = survey_files(tmp_path)
    ran = run(files, "--json", "--details", "--blocks", "meadow", "--method", "poisson_lr", "--seed", 4)
    survey = tl.survey_reading(**files).survey
    expected = tl.interaction_grid(survey, method="poisson_lr", blocks="meadow", seed=4).to_frame()
    columns = ["estimate", "lower", "p_value", "p_adjusted"]
    np.testing.assert_array_equal(numbers(ran, columns), expected[columns])
    content = strict_json(ran)
    assert {row["variable"] for row in content["results"]} == {"snow", "pH"}
    assert content["match_report"]["dropped"][0]["names"] == ["stranger"]
    assert content["details"]["Tests side by side"][0]["p"] == expected["p_value"][0]


def test_one_pair_can_be_named_together_with_blocks(run, tmp_path):
    ran = run(
        survey_files(tmp_path), "--json", "--trait", "height", "--variable", "snow", "--blocks", "meadow"
    )
    content = strict_json(ran)
    assert [(row["trait"], row["variable"]) for row in content["results"]] == [("height", "snow")]
    assert content["verdict"].startswith("There is evidence of a positive link")


@pytest.mark.parametrize("with_tree", [True, False])
def test_assembly_has_the_numbers_of_the_api(run, tmp_path, with_tree):
    files = {role: path for role, path in pool_files(tmp_path).items() if with_tree or role != "tree"}
    reading = tl.pool_reading(**{"tree": None} | files)
    expected = tl.assembly_table(reading.pools, reading.communities, tau_prior=(0.1, 9), runs=99, seed=2)
    options = ("--tau-prior", 0.1, 9, "--runs", 99, "--seed", 2, "--details")
    columns = ["filtering", "tau", "trait_nri", *["phylogeny_nti_p"] * with_tree]
    np.testing.assert_array_equal(numbers(run(files, *options, "--json"), columns), expected[columns])
    printed = run(files, *options).out
    assert "filtering in 1" in printed
    assert "Not analysed: 2" in printed
    assert ("Tree NRI" in printed) == with_tree


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "twoway"], "Did you mean 'two_way'?"),
        (["--blocks", "medow"], "Did you mean 'meadow'?"),
        (["--transform", "snow=log"], "environment.csv"),
        (["--key", "nowhere.csv"], "Cannot read nowhere.csv"),
        (["--report", "no/such/folder.html"], "a folder that exists"),
        (["--resamples", "0"], "resamples"),
    ],
)
def test_bad_input_gets_one_message_and_no_json(run, tmp_path, options, message):
    ran = run(survey_files(tmp_path), "--json", *options)
    assert (ran.status, ran.out, ran.err.count("\n")) == (1, "", 1)
    assert message in ran.err


def test_a_logarithm_is_suggested_only_where_a_few_large_values_dominate(run, tmp_path):
    files = survey_files(tmp_path)
    assert "dominate" not in run(files).out
    pd.read_csv(files["traits"], index_col=0).assign(seed=np.logspace(0, 8, 20)).to_csv(files["traits"])
    assert (
        "dominate 'seed'. Sizes like these are usually logged. For that, add --transform seed=log"
        in run(files).out
    )
    assert "dominate" not in run(files, "--transform", "seed=log").out


def test_a_pool_without_communities_is_refused(run, tmp_path):
    ran = run({"traits": pool_files(tmp_path)["traits"]})
    assert ran.status == 1
    assert "table of communities" in ran.err


@pytest.mark.parametrize("option", ["--report", "--csv", "--script"])
def test_no_input_is_overwritten_under_any_name(run, tmp_path, option):
    files = survey_files(tmp_path)
    before = files["traits"].read_bytes()
    (tmp_path / "link.csv").hardlink_to(files["traits"])
    for target in (files["traits"], tmp_path / "link.csv", tmp_path / ".." / tmp_path.name / "traits.csv"):
        ran = run(files, option, target)
        assert (ran.status, files["traits"].read_bytes()) == (1, before)
        assert "another name" in ran.err


def test_names_stay_text_in_the_terminal_and_in_csv(run, tmp_path):
    files = survey_files(tmp_path, tricky=True)
    files["traits"].write_text(files["traits"].read_text().replace("onerror=alert(1)>,", "[bold]\x1b[2J,", 1))
    ran = run(files, "--csv", tmp_path / "out.csv")
    assert "\x1b" not in ran.out
    assert all(name in ran.out for name in (*TRICKY[1:6], "<img src=x [bold]"))
    assert "'=1+1" in set(pd.read_csv(tmp_path / "out.csv")["trait"])


@pytest.mark.parametrize("name", AS_SAVED)
def test_files_as_ecologists_saved_them(run, shared_data, name):
    files, confirmed = as_saved(shared_data, name), []
    if name == "orchards":
        assert "Run again with --by-position" in run(files).err
        confirmed = ["--by-position"]
    values = numbers(run(files, "--json", *confirmed), ["p_adjusted" if "abundance" in files else "neutral"])
    assert len(values) == AS_SAVED[name][2]
    assert np.mean((values >= 0) & (values <= 1)) > 0.9


def test_the_aravo_workbook_gives_the_bundled_examples_numbers(run, shared_data):
    ran = run(as_saved(shared_data, "aravo"), "--json", "--factors", "Form")
    survey = tl.example_survey("aravo")
    expected = tl.interaction_grid(survey, traits=list(survey.traits.columns.drop("log_Spread"))).to_frame()
    columns = ["estimate", "lower", "upper", "p_value", "p_adjusted"]
    np.testing.assert_allclose(numbers(ran, columns), expected[columns], rtol=1e-9)
