import gc
import threading
import weakref

import pytest

from tests.dashboard.page_thread import PageThread
from tests.dashboard.users_files import pool_files, survey_files
from traitlab.data import limits
from traitlab.data.limits import FILE_BYTES
from traitlab.data.upload import Upload
from traitlab.errors import InputError
from traitlab_dashboard.pages.your_data.assumptions import open_assumptions, reading_fields
from traitlab_dashboard.pages.your_data.picker import Receiver
from traitlab_dashboard.pages.your_data.shelf import Shelf, with_file
from traitlab_dashboard.pages.your_data.shelves import Shelves
from traitlab_dashboard.report.inputs import Inputs


def test_chunks_are_put_together_and_no_more_is_taken_than_was_announced():
    got = []
    receiver = Receiver(lambda slot: 0, lambda *file: got.append(file))
    receiver.begin("traits", "a.csv", 5, 1)
    receiver.add(b"abc")
    receiver.add(b"de")
    receiver.begin("traits", "b.csv", 2, 1)
    for chunk in (b"abc", b"ab"):
        with pytest.raises(InputError, match="Add it again"):
            receiver.add(chunk)
    assert got == [("traits", "a.csv", b"abcde")]


@pytest.mark.parametrize(
    ("held", "size", "count", "message"),
    [
        (0, FILE_BYTES + 1, 1, "50 MB a file"),
        (0, 0, 1, "empty"),
        (0, 10, 3, "3 files"),
        (2 * FILE_BYTES - 9, 10, 1, "100 MB in all"),
    ],
)
def test_limits_are_applied_before_any_byte_is_taken(held, size, count, message):
    receiver = Receiver(lambda slot: held, pytest.fail)
    with pytest.raises(InputError, match=message):
        receiver.begin("traits", "a.csv", size, count)
    with pytest.raises(InputError):
        receiver.add(b"x" * 10)


def test_what_was_said_about_one_files_layout_is_not_applied_to_another():
    files = {role: Upload(f"{role}.csv", b"x") for role in ("abundance", "traits")}
    kept = {"transform": {"traits": "log"}, "site_column": "plot"}
    inputs = Inputs(
        "survey", files, kept | {"header_row": {"traits": 3, "abundance": 2}, "by_position": True}
    )
    assert with_file(inputs, "traits", Upload("other.csv", b"y")).choices == kept | {
        "header_row": {"abundance": 2}
    }
    corrected = with_file(inputs, "traits", Upload("traits.csv", b"y"))
    assert corrected.choices == kept | {"header_row": {"traits": 3, "abundance": 2}}
    assert "site_column" not in with_file(inputs, "abundance", None).choices
    assert with_file(inputs, "key", Upload("key.csv", b"y")).choices == inputs.choices


def test_a_visitors_file_is_not_mixed_with_an_example():
    inputs = with_file(Inputs.of_example("survey"), "traits", Upload("mine.csv", b"x"))
    assert (list(inputs.files), inputs.choices, inputs.example) == (["traits"], {}, "")


@pytest.mark.parametrize(("kind", "make"), [("survey", survey_files), ("pool", pool_files)])
def test_every_option_on_offer_gives_a_reading_or_a_refusal(tmp_path, kind, make):
    inputs, outcomes = Inputs.from_paths(kind, make(tmp_path), {}), set()

    def choose(assumption, value):
        try:
            Inputs(kind, inputs.files, assumption.changed({}, value)).read()
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")

    for assumptions in (list(inputs.read().report.assumptions), open_assumptions(inputs)):
        for field in reading_fields(inputs, assumptions, choose):
            for option in list(field.options)[:3] or ["9999; -1"]:
                field.answer([option] if field.kind == "ticks" else option)
    assert outcomes == {"read", "refused"}


def test_a_refused_choice_does_not_undo_an_earlier_one_that_was_still_being_read(tmp_path):
    page = PageThread()
    shelf = Shelf(page, "survey", lambda: None)
    files = {role: Upload(path.name, path.read_bytes()) for role, path in survey_files(tmp_path).items()}
    shelf.use(Inputs("survey", files))
    page.run_until(lambda: shelf.reading)
    transforms = {one.about: one for one in shelf.reading.report.assumptions if one.choice == "transform"}
    shelf.choose(transforms["height"], "log")
    shelf.choose(transforms["snow"], "log")
    page.run_until(lambda: shelf.reading)
    assert "That choice was not applied" in shelf.notice
    assert shelf.inputs.choices == {"transform": {"height": "log"}}


class Uploader:
    """Sends files as the page does, and counts those that anything still holds."""

    def __init__(self):
        self.page, self._seen = PageThread(), weakref.WeakSet()
        self.shelves = Shelves(self.page, lambda: None)
        self.survey = self.shelves["survey"]

    def send(self, slot, data):
        shelf, receiver = (
            self.shelves[slot.split()[0]],
            Receiver(self.shelves.bytes_held, self.shelves.receive),
        )
        receiver.begin(slot, "file.csv", len(data), 1)
        receiver.add(data)
        self.page.run_until(lambda: not shelf.busy)
        self._seen.update(shelf.inputs.files.values())

    def held(self):
        for thread in threading.enumerate():
            if thread.name.endswith("(_execute)"):
                thread.join()
        gc.collect()
        return sum(len(file.data) for file in self._seen)


@pytest.fixture
def uploader(tmp_path, monkeypatch):
    """With a survey that works, in three files of 6,000 bytes, under a limit of 26,000."""
    monkeypatch.setattr(limits, "FILE_BYTES", 13_000)
    you = Uploader()
    for role, path in survey_files(tmp_path).items():
        you.send(f"survey {role}", path.read_bytes().ljust(6000, b"\n"))
    assert you.survey.reading
    return you


MISFIT = b"name,size\nnobody,1\nno one,2\n".ljust(6000, b"\n")


@pytest.mark.parametrize("slot", ["survey environment", "pool traits"])
def test_files_kept_to_go_back_to_count_against_the_limit(uploader, slot):
    uploader.send("survey traits", MISFIT)
    assert uploader.survey.earlier
    assert uploader.held() == 24_000
    uploader.send(slot, MISFIT)
    assert uploader.held() <= 26_000


def test_files_that_were_replaced_removed_or_forgotten_are_let_go(uploader):
    shelf = uploader.survey
    shelf.choose(next(one for one in shelf.reading.report.assumptions if one.about == "height"), None)
    uploader.send("survey traits", shelf.inputs.files["traits"].data)
    assert uploader.held() == 18_000
    shelf.remove("traits")
    uploader.page.run_until(lambda: not shelf.busy)
    assert uploader.held() == 12_000
    shelf.clear()
    assert uploader.held() == 0
