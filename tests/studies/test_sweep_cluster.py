import os
import signal
from dataclasses import replace

import psutil
import pytest
from distributed import Client, LocalCluster
from typer.testing import CliRunner

from traitlab.studies.spec import SweepSpec
from traitlab.studies.sweep import sweep, sweep_progressively
from traitlab_dashboard.cli import app

SPEC = SweepSpec(
    simulator="loglinear", methods=["poisson_lr"], replicates=1500, resamples=19, grid={"b_ze": [0.0, 0.8]}
)


@pytest.fixture(scope="module")
def client():
    """A real scheduler and two worker processes, all on loopback and with no dashboards."""
    quiet = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
            scheduler_kwargs=quiet,
            silence_logs=50,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
        sockets = [socket for process in processes for socket in process.net_connections()]
        assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
        yield client


def test_the_command_runs_on_a_scheduler_with_trained_methods(client, tmp_path):
    spec = replace(
        SPEC,
        simulator="assembly",
        methods=["paper_abc"],
        replicates=20,
        grid={"n_local": [10, 20]},
        fixed={"n_regional": 40},
        options={"rows_per_model": 200},
    )
    expected = sweep(spec).summary_csv()
    (tmp_path / "spec.toml").write_text(spec.to_toml())
    arguments = ["--out", str(tmp_path / "out"), "--scheduler", client.scheduler.address]
    CliRunner().invoke(app, ["sweep", str(tmp_path / "spec.toml"), *arguments], catch_exceptions=False)
    assert (tmp_path / "out" / "summary.csv").read_bytes() == expected
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 4


def test_a_worker_killed_midway_changes_nothing(client, tmp_path):
    sweep(SPEC, out=tmp_path / "threads")
    workers = client.run(os.getpid)
    snapshots = sweep_progressively(SPEC, out=tmp_path / "dask", client=client, every=0)
    assert not next(snapshot for snapshot in snapshots if snapshot.done > 20).finished
    busiest = max(client.processing().items(), key=lambda item: len(item[1]))[0]
    os.kill(workers[busiest], signal.SIGKILL)
    list(snapshots)
    for name in ("summary.csv", "replicates.csv"):
        assert (tmp_path / "dask" / name).read_bytes() == (tmp_path / "threads" / name).read_bytes()
