"""A real Dask scheduler, with worker processes that have none of the caller's files."""

import os
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest

import navcore
from navcore_bake.fingerprint import fingerprint_of
from navcore_research.paper import sampling
from navcore_tools.sweep import journal
from navcore_tools.workers import cluster as clusters
from navcore_tools.workers import remote
from navcore_tools.workers.pool import Workers
from navcore_tools.workers.tasks import WorkerError
from tests.clusters import Cluster, wait_for
from tests.commands import assert_fails_plainly, navcore_command, run_here
from tests.workers import chores
from tests.workers.chores import results, task
from tests.workers.outputs import error_of, files_in
from tests.workers.sweeps import SWEEP, runs_noted, tables_in


@pytest.fixture(scope="module")
def battered(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started.start(workers=2)


@pytest.fixture
def cluster(battered):
    """With two workers, whatever the last test did to them."""
    battered.workers = [worker for worker in battered.workers if worker.poll() is None]
    battered.add_workers(2 - len(battered.workers))
    return battered


@pytest.fixture
def pool(cluster):
    with Workers(scheduler=cluster.address).started(1) as started:
        yield started


def test_a_file_travels_in_blocks_and_once_to_a_worker(cluster, pool, tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "_BLOCK_BYTES", 1000)
    file, content = tmp_path / "données 1.bin", os.urandom(3500)
    file.write_bytes(content)
    sent, blocks = [], clusters._blocks
    monkeypatch.setattr(clusters, "_blocks", lambda path: sent.append(path) or blocks(path))
    copies = results(pool, *[task(chores.read, str(file), files=[file])] * 12)
    assert all(Path(name).is_relative_to(cluster.folder) for name, _ in copies)
    assert {copy for _, copy in copies} == {content}
    kept = [kept for kept in cluster.kept_files() if kept.read_bytes() == content]
    assert len(sent) == len(kept) <= 2


def test_half_a_file_is_kept_only_while_its_sender_lives(cluster, pool, tmp_path):
    def send_another():
        (file := tmp_path / os.urandom(4).hex()).write_bytes(os.urandom(9))
        results(pool, task(chores.read, str(file), files=[file]))
        return len(list(cluster.folder.rglob("navcore-inputs/*.part")))

    with Workers(scheduler=cluster.address).started(1) as other:
        client = other.backend._client
        client.run(remote.receive, client.id, b"a first block")
        assert send_another() == 2
    wait_for(lambda: send_another() < 2)


def test_a_file_that_changes_meanwhile_is_refused(pool, tmp_path):
    (file := tmp_path / "dem").write_bytes(b"as it was")
    pool.backend._digest(file)
    file.write_bytes(b"as it is now")
    with pytest.raises(navcore.InputError, match="dem changed while it was in use"):
        results(pool, task(chores.read, str(file), files=[file]))


def test_a_full_cache_still_serves_every_task(cluster, pool, tmp_path, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_KEPT_BYTES", "1")
    files = [tmp_path / str(number) for number in range(8)]
    for file in files:
        file.write_text(f"{file.name} of eight")
    copies = results(pool, *(task(chores.read, str(file), files=[file]) for file in files))
    assert [copy for _, copy in copies] == [file.read_bytes() for file in files]
    assert sum(b"of eight" in kept.read_bytes() for kept in cluster.kept_files()) <= 4


def test_the_callers_limits_hold_for_its_own_tasks(pool, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_AGENTS", "5")
    with pytest.raises(navcore.LimitError, match=r"^6 agents are over the limit of 5;"):
        results(pool, task(chores.count_agents, 6))
    monkeypatch.delenv("NAVCORE_MAX_AGENTS")
    assert results(pool, *[task(chores.count_agents, 6)] * 4) == [6] * 4


def test_a_checkout_with_windows_line_ends_is_the_same_code(tmp_path):
    def fingerprint(text):
        (tmp_path / "module.py").write_bytes(text)
        return fingerprint_of([tmp_path])

    assert fingerprint(b"a = 1\r\n") == fingerprint(b"a = 1\n") != fingerprint(b"a = 2\n")


def test_other_versions_and_other_code_are_refused(cluster, pool, monkeypatch):
    monkeypatch.setattr(remote, "code_fingerprint", lambda: "edited")
    with pytest.raises(WorkerError, match=r"worker tcp://.* has navcore .*\(code edited\); inst"):
        results(pool, task(chores.square, 2))
    theirs = navcore.__version__
    monkeypatch.setattr(navcore, "__version__", "99.0")
    with pytest.raises(WorkerError, match=rf"has navcore {theirs}, and this is navcore 99\.0"):
        Workers(scheduler=cluster.address).started(1).__enter__()


def test_a_dataset_is_the_same(cluster, sampled, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_BLOCK_BYTES", 10_000)
    monkeypatch.chdir(tmp_path)
    names = [Path(shutil.copy(path, ".")).name for path in sampled.maps]
    run_here("dataset", *names, "-o", "data", "--scheduler", cluster.address)
    assert files_in("data") == sampled.files


def test_maps_are_those_of_plain_bakes(cluster, recipes):
    assert run_here("bake", *recipes.names, "--scheduler", cluster.address) == recipes.printed
    assert files_in("maps") == recipes.maps
    again = run_here("bake", recipes.names[1], "--scheduler", cluster.address)
    assert "kept from the previous map: terrain, graph/" in again
    assert files_in("maps") == recipes.maps


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("dems/valley.asc", None),
        ("dems/valley.asc", "no raster"),
        ("recipes/classes.csv", "class,factor\n1,fast\n"),
        ("recipes/walls/wall.shx", None),
        ("recipes/old/roads.geojson", None),
    ],
)
def test_a_users_error_is_the_same_line(cluster, recipes, file, content):
    Path(file).unlink() if content is None else Path(file).write_text(content)
    bake = "bake", recipes.names[0]
    assert error_of(*bake, "--scheduler", cluster.address) == error_of(*bake)


def test_a_vrt_of_absolute_paths_is_refused(cluster, recipes):
    vrt, tiles = Path("dems/all.vrt"), Path("dems/tiles").absolute()
    vrt.write_text(vrt.read_text().replace('"1">tiles', f'"0">{tiles}'))
    assert "relativeToVRT" in error_of("bake", recipes.names[1], "--scheduler", cluster.address)


def test_a_scheduler_that_is_not_there_is_one_line(recipes, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.2s")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        line = error_of("bake", *recipes.names, "--scheduler", address)
    assert line.startswith(f"cannot reach a Dask scheduler at {address}: ")
    assert "refused" in line


def test_a_sweep_that_loses_a_worker_midway_gives_the_same_tables(cluster, swept, monkeypatch):
    out, add_run = Path("out"), journal.add_run

    def add_and_kill(*run):
        if runs_noted(out) == 5:
            cluster.workers[0].kill()
        return add_run(*run)

    monkeypatch.setattr(journal, "add_run", add_and_kill)
    # A scenario's paths are absolute. This one leads a worker to its own empty folder.
    source = "--set", "terrain.source=/proc/self/cwd/hills.tif"
    run_here(*SWEEP, *source, "-o", out, "--scheduler", cluster.address)
    assert cluster.workers[0].wait(5) == -signal.SIGKILL
    assert (tables_in(out), runs_noted(out)) == (swept.tables, 24)
    assert set(files_in(out / "maps").values()) == set(files_in("done/maps").values())


def test_a_worker_killed_in_its_task_loses_nothing(cluster, pool, tmp_path):
    killed = chores.assert_a_kill_loses_nothing(pool, tmp_path / "mark")
    assert killed in [worker.pid for worker in cluster.workers]


@pytest.mark.slow
def test_work_waits_for_a_worker_and_ends_plainly_without_its_scheduler(tmp_path, capsys):
    with Cluster(tmp_path) as cluster, Workers(None, cluster.start(0).address).started(1) as pool:
        joining = threading.Timer(0.5, cluster.add_workers, [1])
        joining.start()
        assert results(pool, task(chores.square, 3)) == [9]
        joining.join()
        assert capsys.readouterr().err.count("waiting for a worker") == 1
        mark = tmp_path / "mark"
        threading.Thread(
            target=lambda: chores.stalled_worker(mark) and cluster.scheduler.kill()
        ).start()
        with pytest.raises(WorkerError, match="is gone"):
            results(pool, task(chores.stall_once, str(mark)))


@pytest.mark.slow
def test_a_worker_without_navcore_is_named(tmp_path, recipes):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['navcore'] = None\n")
    with Cluster(tmp_path) as cluster:
        cluster.start(0).add_workers(1, PYTHONPATH=str(tmp_path))
        result = navcore_command("bake", *recipes.names, "--scheduler", cluster.address)
    assert_fails_plainly(result, "has no navcore, and this is navcore")


@pytest.mark.slow
def test_over_tls_only_a_caller_with_a_certificate_gets_in(tmp_path, recipes, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    request = "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=navcore"
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    settings = {"REQUIRE_ENCRYPTION": True, "TLS__CA_FILE": certificate}
    for role in "SCHEDULER", "WORKER", "CLIENT":
        settings |= {f"TLS__{role}__CERT": certificate, f"TLS__{role}__KEY": key}
    with Cluster(tmp_path) as cluster:
        with monkeypatch.context() as secured:
            for name, value in settings.items():
                secured.setenv(f"DASK_DISTRIBUTED__COMM__{name}", str(value))
            bake = (
                "bake",
                recipes.names[1],
                "--scheduler",
                cluster.start(1, "--protocol=tls").address,
            )
            assert navcore_command(*bake).stderr == ""
        assert files_in("maps") == {"virtual.nav": recipes.maps["virtual.nav"]}
        assert_fails_plainly(navcore_command(*bake), "cannot reach a Dask scheduler at tls://")
