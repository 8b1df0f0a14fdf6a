"""Telling a phylogram from a dated tree whose tips are level but for rounding."""

from traitlab.data.tree import Tree

ROUNDING = 0.01
"""Tips whose distances from the root differ by no more than this share of the largest count as level."""


def phylogram_notes(tree: Tree | None) -> tuple[str, ...]:
    """A note that names the tree as a phylogram, if it is one."""
    if tree is None:
        return ()
    depths = tree.depth[: tree.n_tips]
    if depths.min() >= (1 - ROUNDING) * depths.max():
        return ()
    return (
        f"The tree is a phylogram: its tips lie from {depths.min():.3g} to {depths.max():.3g} from the root. "
        "Its branch lengths are used as they are, so distances along it measure change, not time.",
    )
