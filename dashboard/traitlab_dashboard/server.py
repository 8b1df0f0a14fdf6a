"""The web server behind the ``traitlab`` command."""

import errno
import webbrowser

from bokeh.server.util import bind_sockets
from panel.io.server import get_server

from traitlab.errors import InputError
from traitlab_dashboard.app import create_app

DEFAULT_PORT = 5006
LOOPBACK = "127.0.0.1"


def serve(*, port: int | None, browser: bool, classroom: bool) -> None:
    """Serve the dashboard until interrupted."""
    try:
        sockets, port = bind_sockets(LOOPBACK, DEFAULT_PORT if port is None else port)
    except OSError as error:
        if port is not None or error.errno != errno.EADDRINUSE:
            raise InputError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
            ) from None
        sockets, port = bind_sockets(LOOPBACK, 0)
    for socket in sockets:
        socket.close()
    server = get_server(
        create_app,
        address=LOOPBACK,
        port=port,
        websocket_origin=[f"{LOOPBACK}:{port}", f"localhost:{port}"],
        title="Traitlab",
        check_unused_sessions_milliseconds=2000,
        unused_session_lifetime_milliseconds=8000,
    )
    url = f"http://{LOOPBACK}:{port}/"
    print(f"Traitlab is running at {url} (Ctrl+C stops it)", flush=True)
    if browser:
        server.io_loop.add_callback(webbrowser.open, url)
    server.run_until_shutdown()
