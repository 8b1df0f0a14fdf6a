import asyncio
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest
from tornado.httpclient import HTTPClientError

from tests.browser.driver import serving
from tests.browser.socket_visitor import SocketVisitor
from traitlab_dashboard.server import network_addresses


def listening_on(server):
    return {link.laddr.ip for link in psutil.Process(server.pid).net_connections() if link.status == "LISTEN"}


def run(coroutine):
    """In a thread of its own, because the browser tests leave an event loop running in this one."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, asyncio.wait_for(coroutine, 200)).result()


def join(server, origin):
    """The connection is always to loopback; only the Origin header says where the visitor came from."""

    async def visit():
        (await SocketVisitor().join(server.url, "", origin=origin)).leave()

    run(visit())


def is_idle(server):
    return psutil.Process(server.pid).cpu_percent(interval=0.5) < 5


def test_by_default_it_is_private_and_a_closed_tab_stops_its_work():
    async def start_long_work():
        query = "page=interaction&tab=compare&compared=pit_trap&replicates=5000&n_sites=200&n_species=200"
        visitor = await SocketVisitor().join(server.url, query)
        await visitor.card("Every test")
        assert not is_idle(server)
        visitor.leave()

    with serving() as server:
        assert listening_on(server) == {"127.0.0.1"}
        with pytest.raises(HTTPClientError, match="403"):
            join(server, "http://elsewhere.example")
        run(start_long_work())
        deadline = time.monotonic() + 90
        while not is_idle(server):
            assert time.monotonic() < deadline


def test_the_classroom_says_so_and_its_link_passes_the_origin_check():
    with serving("--classroom") as server:
        assert listening_on(server) == {"0.0.0.0"}
        assert "anyone on this computer's network" in server.log()
        links = re.findall(r"^  (http://\S+)", server.log(), re.MULTILINE)
        assert len(links) == len(network_addresses())
        for link in links:
            join(server, link)
        with pytest.raises(HTTPClientError, match="403"):
            join(server, "http://elsewhere.example")


def test_a_port_in_use_gets_one_sentence():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [sys.executable, "-m", "traitlab_dashboard", "--port", str(taken.getsockname()[1])]
        ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert ran.returncode == 1
    assert re.fullmatch(r"Error: Cannot listen on port \d+: .* --port\.\n", ran.stderr)


def test_a_class_gets_lower_upload_limits_and_ordinary_files_still_read(tmp_path):
    pd.DataFrame({"site": ["a", "b"], "Poa": [1, 2]}).to_excel(tmp_path / "small.xlsx")
    code = """
from pathlib import Path
from traitlab.data.limits import tighten_for_a_class
from traitlab.data.upload import Upload
from traitlab_dashboard.pages.your_data.picker import Receiver
tighten_for_a_class()
print(list(Upload("small.xlsx", Path("small.xlsx").read_bytes()).previews()))
Receiver(lambda slot: 0, print).begin("abundance", "big.csv", 6_000_000, 1)
"""
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "small.xlsx" in ran.stdout
    assert "big.csv is larger than the limit of 5 MB" in ran.stderr


def test_every_kind_of_component_is_known_before_the_first_visitor_comes():
    """Panel tells only one open tab of a kind that is defined later, and the page is blank in the others."""
    code = """
from bokeh.model import DataModel
from traitlab_dashboard.app import PAGES
known = set(DataModel.model_class_reverse_map)
for entry in PAGES.values():
    entry.load()
late = DataModel.model_class_reverse_map.items()
print([name for name, kind in late if name not in known and issubclass(kind, DataModel)])
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ran.stdout == "[]\n", ran.stderr


def test_panel_serve_lets_in_the_address_that_it_prints():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "panel",
        "serve",
        "dashboard",
        "--address",
        "127.0.0.1",
        f"--port={port}",
    ]

    async def visit():
        (
            await SocketVisitor().join(
                f"http://127.0.0.1:{port}/dashboard/", "", origin=f"http://127.0.0.1:{port}"
            )
        ).leave()

    with subprocess.Popen(
        command, cwd=Path(__file__).parents[2], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any("process id" in line for line in process.stderr)
            run(visit())
        finally:
            process.kill()
