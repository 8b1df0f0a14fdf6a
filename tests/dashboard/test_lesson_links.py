"""Moving through lessons, and restoring a place from a link."""

from urllib.parse import parse_qsl

import pytest

from traitlab_dashboard.links import Link
from traitlab_dashboard.pages.lessons.lesson import STAGES, settings_from
from traitlab_dashboard.pages.lessons.settings import LessonSettings

PLACE = {
    "lesson": "3-max-test",
    "step": "4",
    "prediction": "2",
    "n_sites": "80",
    "n_species": "40",
    "seed": "7",
}


def state(lab):
    return {name: getattr(lab, name) for name in lab.names()}


def test_a_step_starts_the_same_whatever_came_before():
    place = LessonSettings()
    steps = [(name, n + 1) for name, lesson in place.shelf.lessons.items() for n in range(len(lesson.steps))]
    meddling = {"interaction": {"data": "mafragh", "n_sites": 9}, "assembly": {"tau": 3, "arrivals": 7}}
    for name, number in steps + steps[::-1]:
        place.go_to(name, number)
        assert state(place.lab) == state(settings_from(STAGES[place.current.lab], place.current_step.values))
        assert not place.revealed
        assert place.lab.apply(meddling[place.current.lab] | {"seed": 99}) == []
        place.prediction = "1"


def test_a_link_restores_lesson_step_prediction_controls_and_seed():
    first, second = LessonSettings(), LessonSettings()
    assert first.apply(PLACE) == []
    query = Link("lessons", first.to_mapping()).to_query()
    assert second.apply(Link.from_query(dict(parse_qsl(query[1:]))).values) == []
    assert {name: str(value) for name, value in second.to_mapping().items()} == PLACE
    assert state(second.lab) == state(first.lab)
    assert second.lab.b_te == 0.3


@pytest.mark.parametrize(
    ("bad", "said", "instead"),
    [
        ({"n_sites": "many"}, "'many'", {"n_sites": "30"}),
        ({"n_sites": "100000"}, "to 300", {"n_sites": "30"}),
        ({"seed": "-1"}, "seed", {"seed": "1"}),
        ({"prediction": "9"}, "no prediction '9'", {"prediction": "none"}),
        ({"b_te": "0"}, "'b_te'", {}),
        ({"replicates": "5000"}, "'replicates'", {}),
    ],
)
def test_one_bad_value_is_named_and_the_rest_apply(bad, said, instead):
    place = LessonSettings()
    (problem,) = place.apply(PLACE | bad)
    assert said in problem
    assert {name: str(value) for name, value in place.to_mapping().items()} == PLACE | instead
    assert (place.lab.b_te, place.lab.replicates) == (0.3, 1000)


def test_a_bad_step_opens_the_first_and_a_bad_lesson_the_list():
    place = LessonSettings()
    assert "Did you mean '5-abc'?" in place.apply({"lesson": "abc", "step": "2"})[0]
    assert place.to_mapping() == {}
    (problem,) = place.apply({"lesson": "5-abc", "step": "40", "seed": "3"})
    assert "no step '40'" in problem
    assert (place.lesson, place.step, place.lab.seed) == ("5-abc", 1, 3)


def test_watchers_hear_once_of_a_move_and_also_of_a_control():
    place, heard = LessonSettings(), []
    place.param.watch(lambda *_: heard.append((place.step, place.lab.n_sites)), place.names())
    place.go_to("2-unmeasured-trait", 4)
    place.lab.apply({"n_sites": 50})
    assert heard == [(4, 100), (4, 50)]


def test_a_late_click_on_a_choice_that_has_gone_is_dropped():
    place = LessonSettings()
    place.go_to("3-max-test", 5)
    place.predict("3")
    assert not place.revealed
    place.predict("2")
    assert place.revealed
