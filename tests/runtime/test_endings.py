"""How a long run ends when a user, a scheduler or a crash ends it."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

POWER = [sys.executable, "-m", "kerdaa_cli", "power", "groups", "--datasets=50000", "--permutations=19"]


@contextmanager
def running(*words):
    """A run whose progress bar has appeared, and a function that gives all that it shows from then on.

    That function returns once no process has the terminal open any more.
    """
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*POWER, *words],
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as run:
        os.close(terminal)

        def shown(until=None):
            seen = b""
            with suppress(OSError):
                while not (until and until in seen):
                    assert select.select([screen], [], [], 60)[0], "a process was left running"
                    seen += os.read(screen, 4096)
            return seen.decode(errors="replace")

        try:
            assert "Simulating" in shown(until=b"Simulating")
            yield run, shown
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
            os.close(screen)


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGTERM), (os.killpg, signal.SIGINT)]
)
def test_a_signal_ends_the_workers_in_silence(send, number):
    with running("--workers=2", "--threads=2") as (run, shown):
        send(run.pid, number)
        assert not re.search("Traceback|Warning|error", shown())
        assert run.wait() == 128 + number


def test_workers_do_not_outlive_a_process_that_is_killed():
    with running("--workers=2", "--threads=2") as (run, shown):
        run.kill()
        assert "Traceback" not in shown()


def test_a_scheduler_that_dies_is_named(tmp_path):
    pytest.importorskip("distributed")
    start = (
        "import distributed, sys\n"
        "cluster = distributed.LocalCluster(n_workers=1, processes=False, host='tcp://127.0.0.1', "
        "dashboard_address='127.0.0.1:0', local_directory=sys.argv[1])\n"
        "print(cluster.scheduler_address, flush=True)\n"
        "input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", start, tmp_path], text=True, **pipes) as cluster:
        address = cluster.stdout.readline().strip()
        with running(f"--scheduler={address}") as (run, shown):
            cluster.kill()
            text = shown()
            assert f'error: The Dask scheduler at "{address}" went away' in text
            assert not re.search("Traceback|fault in kerdaa", text)
            assert run.wait() == 1
