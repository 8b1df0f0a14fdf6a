from urllib.parse import parse_qsl

import param
import pytest
from hypothesis import given
from hypothesis import strategies as st

from traitlab_dashboard.links import Link
from traitlab_dashboard.pages.base import PAGES

# Links as format 1 wrote them. People have these in their notes: add to them, never edit them.
FORMAT_1 = [
    "format=1&page=interaction&data=loglinear&b_te=0.2&b_ze=0.6&b_tx=0.1&n_sites=40&n_species=25&n_traits=2"
    "&response=presence&mean_abundance=0.7&theta=inf&b_e=0.3&b_t=0.4&site_sd=0.6&species_sd=0.7"
    "&structured_noise=0.1&noise=0.3&skew=0.5&seed=7&test=fourth_corner&replicates=300"
    "&compared=pit_trap,two_way&along=both&tab=compare",
    "format=1&page=interaction&data=gaussian&case=both_random&tolerance=0.8&tolerance_sd=0.1&tab=fits",
    "format=1&page=interaction&data=mafragh&trait=Min+height&variable=Mg%2B%2B&tab=shuffling",
    "format=1&page=assembly&data=simulated&model=competition&tau=35.0&sigma2=2.5&n_regional=120&n_local=40"
    "&trait_model=OU&alpha=0.05&speciation=0.5&extinction=0.25&seed=3&statistics=paper&reference=priors"
    "&tolerance=0.05&importance=gini&tab=abc",
    "format=1&page=assembly&data=mafragh&site=7&trait=Min+height&tab=dispersion",
]


def opened(query):
    link = Link.from_query(dict(parse_qsl(query.lstrip("?"))))
    settings = PAGES[link.page].load().settings_class()
    return link, settings, [*link.problems, *settings.apply(link.values)]


@pytest.mark.parametrize("query", FORMAT_1)
def test_format_1_links_open_whole(query):
    link, settings, problems = opened(query)
    assert problems == []
    written = dict(parse_qsl(Link(link.page, settings.to_mapping()).to_query()[1:]))
    assert dict(parse_qsl(query)).items() <= written.items()


@pytest.mark.parametrize("page", PAGES)
def test_each_page_reads_its_own_link(page):
    _, settings, _ = opened(f"page={page}")
    _, again, problems = opened(Link(page, settings.to_mapping()).to_query())
    assert problems == []
    assert again.to_mapping() == settings.to_mapping()


def test_a_later_format_is_named():
    assert "format '2'" in opened("format=2&page=interaction")[2][0]


@pytest.mark.parametrize("page", [name for name in PAGES if PAGES[name].load().settings_class.names()])
@given(data=st.data())
def test_no_link_passes_the_limits_or_spoils_the_other_values(page, data):
    settings = PAGES[page].load().settings_class()
    text = st.text(max_size=8) | st.floats().map(str) | st.integers().map(str) | st.just("1e999")
    values = data.draw(st.dictionaries(st.sampled_from(settings.names()), text, max_size=4))
    seed = {"seed": "12"} if "seed" in settings.names() else {}
    assert len(settings.apply(values | seed)) <= len(values)
    assert not seed or settings.seed == 12
    for name in settings.to_mapping():
        if isinstance(setting := settings.param[name], param.Number) and setting.bounds:
            assert setting.bounds[0] <= getattr(settings, name) <= setting.bounds[1]


@pytest.mark.parametrize("page", PAGES)
def test_every_control_has_a_name_and_a_line_of_help(page):
    settings = PAGES[page].load().settings_class
    controls = [settings.param[name] for names in settings.groups.values() for name in names]
    assert [control.name for control in controls if not control.doc or control.label == control.name] == []
