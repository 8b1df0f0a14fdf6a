"""Reading lesson files: the bundled ones, a teacher's own, and faulty ones."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from traitlab.errors import InputError
from traitlab_dashboard.pages.lessons.lesson import STAGES, parse_lesson
from traitlab_dashboard.pages.lessons.shelf import FOLDER_VARIABLE, read_shelf

GUIDE, FORMAT = (
    (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")
    for name in ("teaching.md", "lesson-files.md")
)
EXAMPLE = re.search(r"```toml\n(.*?)```", FORMAT, re.DOTALL)[1]
TWO_STEPS = EXAMPLE + '\n[[step]]\ntitle = "More"\ntext = "Look."\nplots = ["slopes"]\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    return tmp_path


def test_six_lessons_are_bundled_and_every_step_asks_for_a_prediction(folder):
    lessons, faults = read_shelf()
    assert (len(lessons), faults) == (6, ())
    for lesson in lessons.values():
        assert 5 <= lesson.minutes <= 10
        assert f"| {lesson.title} |" in GUIDE
        assert all(step.question and step.reveal and step.result and step.invitation for step in lesson.steps)


def test_the_teachers_guide_is_short_enough_for_one_printed_page():
    assert sum(1 + len(line) // 120 for line in GUIDE.splitlines()) <= 40


@pytest.mark.parametrize("lab", STAGES)
def test_the_formats_page_names_every_plot_figure_and_setting(lab):
    stage = STAGES[lab]
    assert [name for name in [*stage.views, *stage.placeholders] if f"`{name}`" not in FORMAT] == []
    assert not set(stage.settings.names()) & {*stage.figures, *stage.steps}


def test_a_file_dropped_in_the_folder_shows_without_a_restart_and_so_does_an_edit(folder):
    assert "mine" not in read_shelf().lessons
    (folder / "mine.toml").write_text(EXAMPLE, encoding="utf-8")
    assert list(read_shelf().lessons)[-1] == "mine"
    (folder / "mine.toml").write_text(TWO_STEPS, encoding="utf-8")
    assert len(read_shelf().lessons["mine"].steps) == 2


def test_a_file_as_notepad_saves_it_reads_the_same(folder):
    (folder / "mine.toml.txt").write_bytes(EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_shelf().lessons["mine"] == parse_lesson(EXAMPLE)


def test_a_file_with_a_bundled_name_takes_its_place(folder):
    (folder / "5-abc.toml").write_text(EXAMPLE, encoding="utf-8")
    assert list(read_shelf().lessons.values())[4] == parse_lesson(EXAMPLE)


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ('plots = ["slops"]', "Did you mean 'slopes'?"),
        ('plot = ["slopes"]', "Did you mean 'plots'?"),
        ('plots = "slopes"', "plots must be a list"),
        ('plots = ["slopes", "table", "means"]', "1 to 2 different plots"),
        ('plots = ["slopes"]\ncontrols = ["n_site"]', "Did you mean 'n_sites'?"),
        ('plots = ["slopes"]\nset = { bze = 1 }', "Did you mean 'b_ze'?"),
        ('plots = ["slopes"]\nset = { n_sites = 5000 }', "from 3 to 300"),
        ('plots = ["slopes"]\nset = { b_ze = [0, 1] }', "b_ze must be a number"),
        ('plots = ["slopes"]\nresult = "{site_rate}"', "Did you mean 'sites_rate'?"),
        ('plots = ["slopes"]\nresult = "{seed.__class__}"', "There is no figure 'seed.__class__'"),
        ('plots = ["slopes"]\ntry = "{p_sites}"', "live figures belong in result"),
        ('reveal = ["slopes"]', "no question"),
        ('reveal = ["slopes"]\nquestion = " "', "no question"),
        ('plots = ["slopes"]\nquestion = "Well?"\n[[step.choice]]\ntext = " "', "Choice 1: It has no text"),
        ('plots = ["slopes"]\nquestion = "Well?"', "exactly one with right = true"),
        (
            'plots = ["slopes"]\nquestion = "Well?"\n[[step.choice]]\ntext = "Yes"',
            "Choice 1: It has no feedback",
        ),
    ],
)
def test_a_fault_names_file_step_and_remedy_and_spares_the_other_lessons(folder, ending, said):
    (folder / "faulty.toml").write_text(
        TWO_STEPS.replace('plots = ["slopes"]\n', "") + ending, encoding="utf-8"
    )
    lessons, (fault,) = read_shelf()
    assert fault.startswith("faulty.toml was left out. Step 2: ")
    assert said in fault
    assert len(lessons) == 6


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'title = "a"\nlab = interaction', "line 2"),
        (b"", "It has no title"),
        ('title = "Écologie"'.encode("cp1252"), "UTF-8"),
        (EXAMPLE.replace('"interaction"', '"interactions"').encode(), "Did you mean 'interaction'?"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b"minutes = " + b"9" * 5000, "not valid TOML"),
        (b"#" * 300_000, "up to 200 kB"),
    ],
    ids=["syntax", "empty", "encoding", "lab", "nesting", "digits", "size"],
)
def test_a_file_that_is_no_lesson_is_named_without_its_path(folder, content, said):
    (folder / "odd.toml").write_bytes(content)
    (fault,) = read_shelf().faults
    assert "odd.toml" in fault
    assert said in fault
    assert str(folder) not in fault


def test_a_missing_folder_is_named(folder, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(folder / "lesons"))
    lessons, (fault,) = read_shelf()
    assert "'lesons' cannot be read" in fault
    assert len(lessons) == 6


_VALUES = [
    "0",
    "-1",
    "nan",
    "9" * 400,
    "true",
    '""',
    '"aravo"',
    "[]",
    "[1]",
    "[[1]]",
    "[{}]",
    "{}",
    "1979-05-27",
]
_SETTINGS = ["seed", "data", "compared", "trait", "theta", "name"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    line=st.sampled_from([line for line in EXAMPLE.splitlines() if " = " in line]),
    value=st.sampled_from(_VALUES + [f"{{ {name} = {value} }}" for name in _SETTINGS for value in _VALUES]),
)
def test_any_value_in_any_place_is_read_or_refused(line, value):
    try:
        lesson = parse_lesson(EXAMPLE.replace(line, f"{line.partition(' = ')[0]} = {value}"))
    except InputError:
        return
    assert lesson.title
    assert lesson.minutes >= 0
    assert all(step.plots + step.reveal for step in lesson.steps)
