"""A row of tabs for a page's setting ``tab``."""

import panel_material_ui as pmui

from traitlab_dashboard.settings import Settings

_COMPACT = {
    "minHeight": 32,
    "& .MuiTab-root": {"minHeight": 32, "padding": "4px 12px", "textTransform": "none"},
}


def tab_menu(settings: Settings) -> pmui.TabMenu:
    """Tabs that are kept in step with the setting both ways."""
    labels, names = zip(*settings.param.tab.get_range().items(), strict=True)
    items = [{"label": label} for label in labels]
    menu = pmui.TabMenu(items=items, active=names.index(settings.tab), margin=(0, 12), sx=_COMPACT)
    menu.param.watch(lambda event: settings.apply({"tab": names[event.new]}), "active")
    settings.param.watch(lambda event: menu.param.update(active=names.index(event.new)), "tab")
    return menu
