"""The pieces that Panel lacks: text that changes without a new layout, and a frame for a plot.

A browser learns the kinds of component only when it first loads the page, so all are imported here,
before any page is built.
"""

from traitlab_dashboard.components import card, sentence

__all__ = ["card", "sentence"]
