import operator
import os
import socket
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

import kerdaa_cli as kerdaa
from kerdaa_cli.errors import require_whole
from kerdaa_cli.report.output.serial import to_json
from kerdaa_cli.runtime import dask_workers, workers
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.runtime.work import WATCHER, run, using
from kerdaa_cli.stats.discovery import all_pairs

distribute = partial(workers.distribute, workers=None, scheduler=None, threads=2, label="work")


@pytest.fixture(scope="module")
def reports():
    """Each command as a function of where it runs, and its report from this process."""
    made = kerdaa.simulate("planted-pairs", samples=(12, 15), features=5, y_features=120)
    data = made.x, made.y, made.metadata["group"]

    def report(command, **where):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(all_pairs, "PART_COST", 1)  # many parts of a small problem
            return to_json(getattr(kerdaa, command)(*data, **where))

    return {name: (partial(report, name), report(name, threads=1)) for name in ("pairs", "scan")}


@pytest.mark.parametrize("command", ["pairs", "scan"])
@pytest.mark.parametrize("count", [None, 2])
def test_threads_and_local_workers_give_the_same_report(reports, command, count):
    report, expected = reports[command]
    assert report(threads=2, workers=count) == expected


def test_a_dask_cluster_gives_the_same_report_although_a_worker_is_killed(reports, tmp_path):
    distributed = pytest.importorskip("distributed")
    quiet = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, **quiet) as cluster:
        address = cluster.scheduler_address
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        start += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        processes = [subprocess.Popen([*start, "--local-directory", tmp_path]) for _ in range(2)]

        def kill_one(label, done, total):
            if label == "feature pairs" and done == 3:
                assert total > 30
                processes[0].kill()

        try:
            cluster.wait_for_workers(2, timeout=60)
            assert reports["scan"][0](scheduler=address) == reports["scan"][1]
            with using(WATCHER, kill_one):
                assert reports["pairs"][0](scheduler=address) == reports["pairs"][1]
            assert [process.poll() is None for process in processes] == [False, True]
            with pytest.raises(kerdaa.InputError, match="--top cannot be 0"):
                list(distribute(partial(require_whole, least=1), "--top", [1, 0], scheduler=address))
        finally:
            for process in processes:
                process.kill()
                process.wait()


def test_a_lost_local_worker_costs_no_results(tmp_path):
    def dies_once(marker, item):
        if item == 5 and not marker.exists():
            marker.touch()
            os._exit(1)
        return item, os.getpid()

    items, processes = zip(*distribute(dies_once, tmp_path / "died", range(12), workers=2), strict=True)
    assert items == tuple(range(12))
    assert (tmp_path / "died").exists()
    assert os.getpid() not in processes


def test_a_task_that_always_kills_its_worker_ends_the_run():
    with pytest.raises(OSError, match="lost its worker several times"):
        list(distribute(lambda *_: os._exit(1), None, range(2), workers=2, threads=1))


def test_tasks_get_the_threads_of_the_job_around_them():
    together = threading.Barrier(2, timeout=30)
    with on_threads(2):
        assert set(distribute(lambda *_: together.wait(), None, range(2), threads=None)) == {0, 1}


def test_a_task_that_nobody_waits_for_ends_at_its_next_batch():
    started, batches = threading.Event(), []

    def task(_, long):
        if not long:
            started.wait()
            raise KeyboardInterrupt
        started.set()
        batches.extend(run(time.sleep, [0.01] * 3000))

    with pytest.raises(KeyboardInterrupt):
        list(distribute(task, None, [False, True]))
    assert len(batches) < 3000


def test_workers_that_cannot_fit_are_refused():
    with pytest.raises(kerdaa.InputError, match=r"Running on 2 workers needs about 2,048\.\d GiB"):
        list(distribute(pow, 2, range(3), workers=2, task_bytes=2**40))


def test_workers_are_held_to_the_threads():
    assert len(set(distribute(lambda *_: os.getpid(), None, range(20), workers=8, threads=1))) == 1


@pytest.mark.parametrize("count", [None, 2])
def test_an_input_error_surfaces_as_it_is(count):
    with pytest.raises(kerdaa.InputError) as caught:
        list(distribute(partial(require_whole, least=1), "--top", [1, 0], workers=count))
    assert (caught.value.problem, caught.value.remedy) == (
        "--top cannot be 0.",
        "Give a whole number, 1 or more.",
    )


def test_progress_is_reported_in_order():
    heard = []
    with using(WATCHER, lambda *call: heard.append(call)):
        assert list(distribute(operator.mul, 2, range(3))) == [0, 2, 4]
    assert heard == [("work", done, 3) for done in (1, 2, 3)]


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from kerdaa_cli.runtime.workers import distribute\n"
        "print(*distribute(pow, 2, range(3), workers=2, scheduler=None, threads=2, label=''))\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "1 2 4\n"


def test_workers_are_deaf_to_ctrl_c_from_their_start():
    script = (
        "import signal\n"
        "from kerdaa_cli.runtime.workers import distribute\n"
        "def deaf(*_): return signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, [])\n"
        "print(deaf(), *distribute(deaf, 0, range(2), workers=2, scheduler=None, threads=2, label=''))\n"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False True True\n"


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(dask_workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        with pytest.raises(kerdaa.InputError, match=f'No Dask scheduler answers at "{address}"'):
            list(distribute(pow, 2, [1], scheduler=address))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(kerdaa.InputError, match=r"kerdaa-cli\[dask\]"):
        list(distribute(pow, 2, [1], scheduler="unused"))


def test_workers_and_a_scheduler_are_not_both_taken():
    with pytest.raises(kerdaa.InputError, match="Give one of the two"):
        list(distribute(pow, 2, [1], workers=2, scheduler="unused"))
