"""The pieces that Panel lacks: text that changes without a new layout, and a frame for a plot.

A browser learns the kinds of component only when it first loads the page, so these are imported here,
and a page's own in ``pages.base``, before any page is built.
"""

from traitlab_dashboard.components import card, sentence

__all__ = ["card", "sentence"]
