"""Newick and NEXUS text to a :class:`Tree`, through DendroPy."""

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import islice
from typing import Any

import numpy as np

from traitlab.data import limits
from traitlab.data.tree import Tree
from traitlab.errors import InputError

_QUOTED = r"(?<![^\s(),=\]])'(?:[^']++|'')*+'"
_COMMENT = r"\[(?:[^\[\]]++|\[[^\]]*+\]?)*+\]?"
_STATEMENT = re.compile(rf"(?:[^;'\[]++|{_QUOTED}|{_COMMENT}|')++")
_QUOTED_OR_COMMENT = re.compile(rf"({_QUOTED})|{_COMMENT}")
_LEADING = re.compile(rf"(?:\s++|{_COMMENT}|#nexus)*+(\w*)", re.IGNORECASE)
# Programs write tip labels with spaces, or in double quotes, although the standard does not allow it.
_LOOSE_TIP = re.compile(rf"""{_QUOTED}|(?<=[(,])\s*+(?:"([^"]*+)"|([^\s(),:'"][^(),:\n]*+))""")
_TREE_NAME = re.compile(rf"\A(?:{_QUOTED}|[^=(])*+=")
_RECURSION = threading.Lock()


class TreeFile:
    """The trees of one file. Only the one asked for is parsed, so a large posterior sample opens quickly."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self._nexus = text.lstrip()[:6].lower() == "#nexus"
        self._trees: list[tuple[str, str]] = []
        self._parsed: dict[int, Tree] = {}
        statements = [found.group() for found in islice(_STATEMENT.finditer(text), limits.TREES + 1)]
        if len(statements) > limits.TREES:
            raise InputError(f"{name} has more than {limits.TREES:,} trees or commands, which is the limit.")
        taxa = preamble = ""
        is_xml = text.lstrip().startswith("<")
        for statement in statements:
            start = _LEADING.match(statement)
            command = start.group(1).lower() if start else ""
            if command == "taxlabels" and self._nexus:
                taxa = statement
            elif command == "translate" and self._nexus:
                preamble = statement
            elif command in ("tree", "utree") if self._nexus else "(" in statement and not is_xml:
                self._trees.append((preamble or taxa, statement))
        if not self._trees:
            raise InputError(f"{name} holds no tree in Newick or NEXUS format. It begins {text[:40]!r}.")

    def __len__(self) -> int:
        return len(self._trees)

    def tree(self, number: int = 1) -> Tree:
        """The tree with this number, counting from 1."""
        if not 1 <= number <= len(self):
            raise InputError(f"{self.name} has no tree {number}: it holds {len(self)}.")
        if number not in self._parsed:
            try:
                self._parsed = {number: self._parse(*self._trees[number - 1])}
            except InputError as error:
                raise InputError(f"{self.name}: {error}") from None
        return self._parsed[number]

    def _parse(self, names: str, statement: str) -> Tree:
        import dendropy

        statement = _without_comments(statement)
        statement = _TREE_NAME.sub("", statement) if self._nexus else statement
        newick = statement[max(statement.find("("), 0) :]
        depth = _checked_depth(newick)
        newick = _LOOSE_TIP.sub(_quote, newick)
        try:
            with _room_to_recurse(depth):
                parsed = dendropy.Tree.get(
                    data=f"{newick};\n",
                    schema="newick",
                    preserve_underscores=True,
                    suppress_leaf_node_taxa=True,
                )
            return _flatten(parsed, _translation(_without_comments(names)))
        except dendropy.utility.error.DataParseError as error:
            raise InputError(f"The tree is not valid Newick. {str(error.message)[:200]}") from None


def _without_comments(statement: str) -> str:
    return _QUOTED_OR_COMMENT.sub(r"\1", statement)


def _quote(tip: re.Match[str]) -> str:
    label = tip.group(1) or tip.group(2)
    return "'" + label.strip().replace("'", "''") + "'" if label else tip.group()


def _checked_depth(newick: str) -> int:
    bare = re.sub(_QUOTED, "", newick)
    if bare.count(",") >= limits.TIPS or bare.count("(") > 3 * limits.TIPS:
        raise InputError(f"The tree is larger than the limit of {limits.TIPS:,} tips.")
    if bare.count("(") != bare.count(")"):
        raise InputError(
            f"The tree opens {bare.count('('):,} brackets and closes {bare.count(')'):,}. Is it cut short?"
        )
    depth = np.cumsum([1 if bracket == "(" else -1 for bracket in re.findall("[()]", bare)])
    if depth.max(initial=0) > limits.NESTING:
        raise InputError(f"The tree is nested {depth.max():,} deep, and the limit is {limits.NESTING:,}.")
    if (depth[:-1] <= 0).any():
        raise InputError("The tree goes on after its last bracket closes. End each tree with a semicolon.")
    return int(depth.max(initial=0))


@contextmanager
def _room_to_recurse(depth: int) -> Iterator[None]:
    """DendroPy recurses once a level. Calls between Python functions use no C stack, so any thread can."""
    with _RECURSION:
        before = sys.getrecursionlimit()
        sys.setrecursionlimit(before + depth)
        try:
            yield
        finally:
            sys.setrecursionlimit(before)


def _translation(statement: str) -> dict[str, str]:
    """What the tips' tokens stand for, by a TRANSLATE command or by their order in TAXLABELS."""
    from dendropy.dataio.nexusprocessing import NexusTokenizer

    if statement.count(",") > limits.TIPS or len(statement) > 200 * limits.TIPS:
        raise InputError(f"The file names more taxa than the limit of {limits.TIPS:,} tips.")
    tokens = list(islice(NexusTokenizer(StringIO(statement), True), 4 * limits.TIPS))
    if not tokens:
        return {}
    if tokens[0].lower() == "taxlabels":
        return {str(number): name for number, name in enumerate(tokens[1:], 1)} | {t: t for t in tokens[1:]}
    entries: list[list[str]] = [[]]
    for token in tokens[1:]:
        if token == ",":
            entries.append([])
        else:
            entries[-1].append(token)
    return {entry[0]: " ".join(entry[1:]) for entry in entries if len(entry) > 1}


def _flatten(parsed: Any, translation: dict[str, str]) -> Tree:
    nodes = list(parsed.postorder_node_iter())
    tips = [node for node in nodes if node.is_leaf()]
    nodes = tips + [node for node in nodes if not node.is_leaf()]
    labels = [translation.get(tip.label, tip.label or "").strip() for tip in tips]
    if not all(labels):
        raise InputError(f"Tip {labels.index('') + 1} of the tree has no name.")
    number = {id(node): place for place, node in enumerate(nodes)}
    parent = np.array([number.get(id(node.parent_node), -1) for node in nodes])
    length = np.array([node.edge.length for node in nodes[:-1]] + [0.0], dtype=float)
    if np.isnan(length[:-1]).all():
        raise InputError("The tree has no branch lengths. Give a dated tree, or go on without a tree.")
    # Dating programs leave branches a rounding error below zero.
    length[(length < 0) & (length > -1e-6 * np.nanmax(length))] = 0.0
    unusable = np.flatnonzero(~(np.isfinite(length) & (length >= 0)))
    if len(unusable):
        node = first_tip = int(unusable[0])
        while first_tip >= len(tips):
            first_tip = number[id(nodes[first_tip].child_nodes()[0])]
        where = "to" if node == first_tip else "to a clade that holds"
        what = "no length" if np.isnan(length[node]) else f"length {length[node]:g}"
        raise InputError(f"The branch {where} {labels[first_tip]!r} has {what}. Lengths must be at least 0.")
    return Tree(tuple(labels), parent, length)
