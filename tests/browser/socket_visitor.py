"""A visitor without a browser: it speaks Bokeh's protocol, so that thirty fit beside the server."""

import asyncio
import itertools
import json
import re

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect


def _objects(tree):
    if isinstance(tree, dict):
        if "attributes" in tree and "id" in tree:
            yield tree
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else ():
        yield from _objects(branch)


class SocketVisitor:
    def __init__(self):
        self.errors = []
        self._numbers = itertools.count()
        self._events = asyncio.Queue()

    async def join(self, url, query, *, origin=None, scripts=False):
        """Load the page and connect as a browser would, with ``scripts`` downloading those too."""
        fetch = AsyncHTTPClient(max_clients=100).fetch
        page = (await fetch(f"{url}?{query}", request_timeout=120)).body.decode()
        for script in re.findall(r'<script[^>]* src="/?(static/[^"]+)"', page) if scripts else ():
            await fetch(url + script, request_timeout=120, decompress_response=False)
        self.token = re.search(r'"token":"([^"]+)"', page)[1]
        request = HTTPRequest(
            f"ws{url[4:]}ws", headers={"Origin": (origin or url).rstrip("/")}, request_timeout=120
        )
        self._socket = await websocket_connect(
            request, subprotocols=["bokeh", self.token], max_message_size=10**8
        )
        await self._read()
        self._send("PULL-DOC-REQ", {})
        while (message := await self._read())[0] != "PULL-DOC-REPLY":
            pass
        self._models = list(_objects(message[1]["doc"]["roots"]))
        self._listening = asyncio.create_task(self._listen())
        self._event("document_ready")
        return self

    async def _read(self):
        if (text := await self._socket.read_message()) is None:
            return "CLOSED", {}
        header = json.loads(text)
        _, content, *_ = [
            await self._socket.read_message() for _ in range(2 + 2 * header.get("num_buffers", 0))
        ]
        return header["msgtype"], json.loads(content)

    async def _listen(self):
        while (message := await self._read())[0] != "CLOSED":
            if message[0] == "ERROR":
                self.errors.append(message[1])
            for event in message[1].get("events", ()):
                self._events.put_nowait(event)
        self.errors.append("the server closed the connection")

    def _send(self, kind, content):
        for part in ({"msgid": str(next(self._numbers)), "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))

    def _event(self, name, **values):
        event = {"type": "event", "name": name, "values": {"type": "map", "entries": list(values.items())}}
        self._send(
            "PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]}
        )

    def _labelled(self, label):
        return next(
            model["id"] for model in self._models if str(model["attributes"].get("label")).startswith(label)
        )

    def slide(self, label, value):
        while not self._events.empty():
            self._events.get_nowait()
        change = {
            "kind": "ModelChanged",
            "model": {"id": self._labelled(label)},
            "attr": "value",
            "new": value,
        }
        self._send("PATCH-DOC", {"events": [change]})

    def click(self, label):
        data = self._labelled(label)
        button = next(
            model for model in self._models if model["attributes"].get("data", {}).get("id") == data
        )
        click = {"type": "map", "entries": [["type", "click"]]}
        self._event("dom_event", model={"id": button["id"]}, node="click", data=click)

    async def card(self, heading, wanted=lambda state: True):
        """Wait until the card with this heading gets a state that is up to date, and return the state."""
        while True:
            event = await self._events.get()
            if event.get("attr") == "state":
                state = dict(event["new"]["entries"])
                if state["heading"].startswith(heading) and not state["outdated"] and wanted(state):
                    return state

    async def redrawn(self):
        """Wait for new lines in a lab's first chart. All plots that follow the slider come in one message."""
        sources = (model for model in self._models if model["name"] == "ColumnDataSource")
        first = next(
            model["id"] for model in sources if "dash" in dict(model["attributes"]["data"]["entries"])
        )
        while (event := await self._events.get()).get("model", {}).get("id") != first:
            assert "The fault is ours" not in str(event.get("new"))

    def leave(self):
        self._listening.cancel()
        self._socket.close()
