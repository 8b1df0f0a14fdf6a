import traitlab as tl
from traitlab_dashboard import plot

DRAWN = "(window.Bokeh?.index.roots ?? []).filter(view => view.frame && view.has_finished())"


def test_a_notebooks_figures_leave_room_for_the_data_beside_their_legends(browser):
    community = tl.simulate_community(model="filtering", sigma2=3, tau=10, seed=1)
    shown = plot(tl.infer_assembly(community), community)
    assert any(figure.legend for figure in shown.figures)
    with browser.new_context(viewport={"width": 1100, "height": 1400}) as context:
        page = context.new_page()
        page.set_content(shown._repr_html_())
        inside = page.frames[1]
        inside.wait_for_function(f"{DRAWN}.length == {len(shown.figures)}")
        heights = inside.evaluate(f"{DRAWN}.map(view => view.frame.bbox.height)")
    assert min(heights) > 150
