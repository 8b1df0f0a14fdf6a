"""What ``panel serve dashboard --address 127.0.0.1`` runs for each visitor."""

import re
import sys

import panel as pn
from bokeh.settings import settings

from traitlab_dashboard.app import create_app

# Panel 1.9.4 prints an address on 127.0.0.1 and then lets in only "localhost". A user's own list stands.
own_list = settings.allowed_ws_origin() or any(word.startswith("--allow-web") for word in sys.orig_argv)
if not own_list and (loopback := re.fullmatch(r"127\.0\.0\.1:(\d+)", pn.state.headers.get("Host", ""))):
    settings.allowed_ws_origin = [loopback[0], f"localhost:{loopback[1]}"]

create_app().servable(title="Traitlab")
