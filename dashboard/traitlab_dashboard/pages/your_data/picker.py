"""File pickers that work from the keyboard and by dropping, and take no more than they may."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import param
from panel.custom import JSComponent

from traitlab.data import limits
from traitlab.data.limits import MEGABYTE
from traitlab.errors import InputError
from traitlab_dashboard.visitor import Visitor

_LONGEST_NAME = 200


def bytes_a_visitor() -> int:
    """The limit on all files together. Classroom mode lowers it at the start."""
    return 2 * limits.FILE_BYTES


@dataclass
class _Arriving:
    slot: str
    name: str
    size: int
    data: bytearray = field(default_factory=bytearray)


class Receiver:
    """Puts one file at a time together from chunks. ``held(slot)`` is the bytes kept in all other slots."""

    def __init__(self, held: Callable[[str], int], received: Callable[[str, str, bytes], None]) -> None:
        self._held, self._received = held, received
        self._arriving: _Arriving | None = None

    def begin(self, slot: str, name: str, size: int, count: int) -> None:
        self._arriving, name = None, name[-_LONGEST_NAME:]
        a_file, in_all = limits.FILE_BYTES, bytes_a_visitor()
        if count > 1:
            raise InputError(f"That is {count:,} files, and each box takes one. Add them one at a time.")
        if size > a_file:
            raise InputError(f"{name} is larger than the limit of {a_file // MEGABYTE} MB a file.")
        if size <= 0:
            raise InputError(f"{name} is empty.")
        if self._held(slot) + size > in_all:
            raise InputError(
                f"With {name}, your files would pass the limit of {in_all // MEGABYTE} MB in all. "
                "Remove one, or use the command line."
            )
        self._arriving = _Arriving(slot, name, size)

    def add(self, chunk: bytes) -> None:
        file, self._arriving = self._arriving, None
        if file is None or len(file.data) + len(chunk) > file.size:
            raise InputError("The file changed while it was being sent. Add it again.")
        file.data += chunk
        if len(file.data) < file.size:
            self._arriving = file
        else:
            self._received(file.slot, file.name, bytes(file.data))


class Picker(JSComponent):
    """Panel's FileInput drops the connection on a large file; its FileDropper enforces no limit itself."""

    slots = param.List([], doc="For each picker: its key, label, help, and the name of its file.")

    _esm = "picker.js"
    _stylesheets = ["plain.css", "picker.css"]  # noqa: RUF012

    def __init__(
        self,
        visitor: Visitor,
        receiver: Receiver,
        removed: Callable[[str], None],
        refused: Callable[[str], None],
    ) -> None:
        self._visitor, self._receiver, self._removed, self._refused = visitor, receiver, removed, refused
        super().__init__(sizing_mode="stretch_width", margin=(2, 12))

    def _handle_msg(self, message: Any) -> None:
        """The answer goes out as the page's other changes do, in one ordered stream."""
        self._visitor.call_soon(partial(self._answer, message))

    def _answer(self, message: Any) -> None:
        if "remove" in message:
            self._removed(message["remove"])
            return
        try:
            if "begin" in message:
                self._receiver.begin(message["begin"], message["name"], message["size"], message["count"])
            elif "chunk" in message:
                self._receiver.add(message["chunk"])
            else:
                raise InputError(f"The browser could not read {message['unreadable']}. Is it a folder?")
        except InputError as refusal:
            self._refused(str(refusal))
            self._send_msg(False)
        else:
            self._send_msg(True)
