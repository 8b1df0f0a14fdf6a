import subprocess
import sys

import pytest

from benchmarks.peers import assembly, interaction
from benchmarks.peers.command import comparison
from benchmarks.peers.rscript import SCRIPTS
from benchmarks.timing import duration


@pytest.mark.parametrize(
    ("seconds", "text"), [(31.56, "31.6 s"), (0.9996, "1 s"), (0.0143, "14.3 ms"), (2.04e-6, "2.04 µs")]
)
def test_durations_have_three_digits_and_a_fitting_unit(seconds, text):
    assert duration(seconds) == text


def test_a_ratio_is_judged_against_its_target():
    assert comparison(0.001, 3.0, 2_000) == ["3 s", "1 ms", "3,000", "2,000", "met"]
    assert comparison(2.0, 1.9, 1) == ["1.9 s", "2 s", "0.95", "1", "**missed**"]
    assert comparison(0.5, 6.0, None) == ["6 s", "500 ms", "12", "", ""]


def test_every_race_has_a_script_that_uses_its_settings():
    for race in interaction.RACES + assembly.RACES:
        script = (SCRIPTS / f"{race.name}.R").read_text()
        assert all(name in script for name in race.settings), race.job


def test_without_r_our_side_runs_and_the_peer_is_named_as_skipped(monkeypatch, tmp_path, pytestconfig):
    monkeypatch.setenv("PATH", str(tmp_path))
    printed = subprocess.check_output(
        [sys.executable, "-X", "utf8", "-m", "benchmarks", "peers", "--only", "n2_weighted"],
        cwd=pytestconfig.rootpath,
        encoding="utf-8",
    )
    assert "| TraitEnvMLMWA | not installed |" in printed
    assert "Skipped as not installed: TraitEnvMLMWA" in printed
