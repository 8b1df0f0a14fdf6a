"""The two pieces that Panel lacks: text that changes without a new layout, and a frame for a plot."""
