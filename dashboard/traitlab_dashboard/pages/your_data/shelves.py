"""All of one visitor's files, and the one limit that they share."""

from collections.abc import Callable

from traitlab_dashboard.pages.your_data.picker import bytes_a_visitor
from traitlab_dashboard.pages.your_data.shelf import Shelf
from traitlab_dashboard.report.inputs import ROLES
from traitlab_dashboard.visitor import Visitor


class Shelves:
    """A shelf for each kind of analysis. A slot is a kind and a role, such as "survey traits"."""

    def __init__(self, visitor: Visitor, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._by_kind = {kind: Shelf(visitor, kind, self._moved) for kind in ROLES}

    def __getitem__(self, kind: str) -> Shelf:
        return self._by_kind[kind]

    def bytes_held(self, but: str) -> int:
        """In every slot but this one."""
        kind, role = but.split()
        return sum(shelf.bytes_held(role if name == kind else "") for name, shelf in self._by_kind.items())

    def receive(self, slot: str, name: str, data: bytes) -> None:
        kind, role = slot.split()
        self[kind].receive(role, name, data)

    def remove(self, slot: str) -> None:
        kind, role = slot.split()
        self[kind].remove(role)

    def _moved(self) -> None:
        """Files that are kept only to go back to give way to those in use."""
        shelves = self._by_kind.values()
        if sum(shelf.bytes_held() + shelf.bytes_to_go_back for shelf in shelves) > bytes_a_visitor():
            for shelf in shelves:
                shelf.earlier = None
        self._changed()
