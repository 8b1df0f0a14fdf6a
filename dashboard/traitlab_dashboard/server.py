"""The web server behind the ``traitlab`` command."""

import errno
import gc
import ipaddress
import logging
import secrets
import socket
import sys
import threading
import webbrowser

import panel as pn
import psutil
from bokeh.server.util import bind_sockets
from bokeh.settings import settings
from panel.io.server import get_server
from tornado.httputil import HTTPServerRequest
from tornado.web import OutputTransform
from tornado.websocket import WebSocketClosedError

import traitlab as tl
from traitlab.data.limits import tighten_for_a_class
from traitlab.errors import InputError
from traitlab_dashboard.app import create_app
from traitlab_dashboard.pages.base import PAGES

DEFAULT_PORT = 5006
MOST_TABS = 80
_LOOPBACK, _EVERY_INTERFACE = "127.0.0.1", "0.0.0.0"


class _NeverJoinASession(OutputTransform):
    """Bokeh lets a link name a session, and so would put two visitors in front of the same data."""

    def __init__(self, request: HTTPServerRequest) -> None:
        for name in ("bokeh-session-id", "bokeh-token"):
            request.arguments.pop(name, None)


def _is_news(record: logging.LogRecord) -> bool:
    """Panel 1.9 leaves a traceback when a tab is closed while a message is on its way."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


def network_addresses() -> list[str]:
    """This computer's IPv4 addresses on the networks that it is connected to."""
    connected = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in connected
        and entry.family == socket.AF_INET
        and not ipaddress.ip_address(entry.address).is_loopback
    ]


def _free_port(address: str, wanted: int | None) -> int:
    try:
        sockets, port = bind_sockets(address, DEFAULT_PORT if wanted is None else wanted)
    except OSError as error:
        if wanted is None and error.errno == errno.EADDRINUSE:
            return _free_port(address, 0)
        raise InputError(
            f"Cannot listen on port {wanted or DEFAULT_PORT}: {error.strerror}. Choose another with --port."
        ) from None
    for bound in sockets:
        bound.close()
    return port


def _admit() -> pn.viewable.Viewable:
    if len(pn.state.curdoc.session_context.server_context.sessions) >= MOST_TABS:
        return pn.pane.Str(f"Traitlab is full: {MOST_TABS} tabs are open. Close one, and reload this page.")
    return create_app()


def _get_ready() -> None:
    """Load, and if need be compile, what the labs use, before a whole class asks for it at once."""
    for entry in PAGES.values():
        entry.load()
    for method in ("poisson_lr", "two_way"):
        tl.interaction_test(tl.simulate_loglinear(b_ze=1, seed=1), method=method)
    community = tl.simulate_community(seed=1)
    tl.infer_assembly(community)
    tl.infer_assembly(community, method="forest", rows_per_model=100, trees=5, adequacy=False)
    gc.collect()
    gc.freeze()  # Every closed tab sets off a collection, which need not search the libraries each time.
    print("Ready for the class.", flush=True)


def _classroom_notice(addresses: list[str], port: int) -> str:
    links = "".join(f"\n  http://{address}:{port}/" for address in addresses)
    return (
        "Classroom mode: anyone on this computer's network can use Traitlab.\n"
        "There is no password and no encryption.\n"
        + (
            f"The link for students:{links}"
            if links
            else "This computer is on no network. Join one and start again."
        )
    )


def serve(*, port: int | None, browser: bool, classroom: bool) -> None:
    """Serve the dashboard until interrupted."""
    address = _EVERY_INTERFACE if classroom else _LOOPBACK
    port = _free_port(address, port)
    shared = network_addresses() if classroom else []
    server = get_server(
        _admit,
        address=address,
        port=port,
        websocket_origin=[f"{host}:{port}" for host in (_LOOPBACK, "localhost", *shared)],
        title="Traitlab",
        sign_sessions=True,
        secret_key=secrets.token_bytes(32),
        transforms=[_NeverJoinASession],
        check_unused_sessions_milliseconds=1000,
        unused_session_lifetime_milliseconds=10_000,
    )
    if classroom:
        tighten_for_a_class()
        threading.Thread(target=_get_ready, daemon=True).start()
        print(_classroom_notice(shared, port))

    logging.getLogger("asyncio").addFilter(_is_news)
    settings.perform_document_validation = False  # A developer's check, which costs 6% of every page.
    sys.setswitchinterval(0.001)  # A page waits this long for a computing thread, many times a repaint.
    url = f"http://{_LOOPBACK}:{port}/"
    print(f"Traitlab is running at {url} (Ctrl+C stops it)", flush=True)
    if browser:
        server.io_loop.add_callback(webbrowser.open, url)
    server.run_until_shutdown()
