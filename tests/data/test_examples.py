import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from traitlab.data import kipuka
from traitlab.data.examples import example_communities, example_pool, example_survey
from traitlab.data.newick import TreeFile
from traitlab.errors import InputError


def test_aravo_has_its_factors_and_the_logged_trait():
    survey = example_survey("aravo")
    assert survey.abundance.shape == (75, 82)
    assert list(survey.environment.select_dtypes("category")) == ["Form", "ZoogD"]
    assert survey.traits.loc["Agro.rupe", "log_Spread"] == pytest.approx(np.log(10))


def test_mafragh_serves_both_analyses():
    pool, communities = example_pool("mafragh"), example_communities("mafragh")
    assert list(pool.species) == list(communities) == list(example_survey("mafragh").abundance)
    assert (pool.trait.name, pool.tree.n_tips, len(communities)) == ("Max height", 56, 97)


def test_a_misspelt_example_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'aravo'"):
        example_survey("arvo")


@pytest.fixture
def closed_address(monkeypatch, tmp_path):
    """Point the download at a loopback port that refuses connections, with an empty cache."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        monkeypatch.setenv("TRAITLAB_KIPUKA_URL", address)
        monkeypatch.setenv("TRAITLAB_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield address


@pytest.fixture
def served(closed_address, monkeypatch):
    """A loopback server that answers with what the test puts in this dict, by path."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in files else 404)
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("TRAITLAB_KIPUKA_URL", f"http://127.0.0.1:{server.server_port}")
        yield files
        server.shutdown()


def test_kipuka_is_downloaded_once_and_is_the_papers_data(shared_data, served, closed_address, monkeypatch):
    folder = shared_data / "kipuka"
    for path in kipuka.CHECKSUMS:
        served[f"/{path}"] = (folder / "original" / path.rpartition("/")[2]).read_bytes()
    pool, communities = example_pool("kipuka"), example_communities("kipuka")

    tree = TreeFile((folder / "regional_tree.nwk").read_text(), "tree").tree()
    assert pool.tree.labels == tree.labels
    assert (pool.tree.parent[:-1] > np.arange(224)).all()
    np.testing.assert_allclose(pool.tree.length[:113], tree.length[:113])
    np.testing.assert_allclose(np.sort(pool.tree.depth), np.sort(tree.depth))
    heights = pd.read_csv(folder / "heights.csv", index_col=0)["height_m"]
    np.testing.assert_allclose(pool.trait, np.log(heights[pool.species]))
    expected = pd.read_csv(folder / "communities.csv", index_col=0)
    assert list(communities.index) == ["ALL", *"BCDEFGHI"]
    np.testing.assert_array_equal(communities, expected.loc[["ALL", *kipuka.SITES.values()], pool.species])

    monkeypatch.setenv("TRAITLAB_KIPUKA_URL", closed_address)
    assert example_communities("kipuka").equals(communities)


def test_kipuka_offline_says_so(closed_address):
    with pytest.raises(InputError, match="downloaded on first use"):
        example_pool("kipuka")


def test_an_altered_download_is_discarded(served, tmp_path):
    served.update({f"/{path}": b"<html>Sign in</html>" for path in kipuka.CHECKSUMS})
    with pytest.raises(InputError, match="checksum"):
        example_pool("kipuka")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_values_in_place_of_a_traits_name_are_refused():
    with pytest.raises(InputError, match="no mafragh trait"):
        example_pool(trait=np.arange(56.0))
