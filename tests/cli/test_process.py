"""What only a real process shows: pipes, signals, terminals and imports."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("example")

KERDAA = [sys.executable, "-m", "kerdaa_cli"]
TEST = ["test", "--x", "taxa.csv", "--y", "metab.csv", "--group", "arm"]


def imported(*words):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *KERDAA[1:], *words], capture_output=True, check=True
    )
    return {line.split("|")[-1].strip().split(".")[0] for line in run.stderr.decode().splitlines()}


def test_a_command_imports_only_what_it_uses():
    assert not imported("--help") & {"numpy", "rich"}
    modules = imported(*TEST, "--permutations", "9", "--out", "report.json")
    assert "numpy" in modules
    assert not modules & {"matplotlib", "pandas", "scipy", "sklearn", "h5py", "dask"}


def test_standard_input_and_process_substitution(kerdaa):
    line = '"$@" test --x - --y <(cat metab.csv) --group arm --permutations 99 --format json < taxa.csv'
    piped = subprocess.run(["bash", "-c", line, "-", *KERDAA], capture_output=True, check=True).stdout
    plain = kerdaa(" ".join(TEST), "--permutations=99", "--format=json").out
    assert json.loads(piped)["results"] == json.loads(plain)["results"]


@pytest.mark.parametrize("style", ["table", "json"])
def test_a_closed_pipe_is_silent_and_the_report_is_still_written(example, style):
    reader, writer = os.pipe()
    os.close(reader)
    words = [*KERDAA, *TEST, "--permutations=9", "--quiet", f"--format={style}", "--out=a.json"]
    run = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (0, b"")
    assert (example / "a.json").exists()


def test_a_terminal_gets_a_progress_bar_and_ctrl_c_exits_130(example):
    screen, terminal = pty.openpty()
    words = [*KERDAA, *TEST, "--permutations=5000000", "--out=a.json"]
    with subprocess.Popen(
        words,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as run:
        os.close(terminal)
        seen = b""
        while b"gaussian kernel" not in seen:
            seen += os.read(screen, 4096)
        run.send_signal(signal.SIGINT)
    os.close(screen)
    assert run.returncode == 130
    assert not (example / "a.json").exists()


def test_a_terminal_without_unicode_gets_plain_symbols(example):
    (example / "β−2 × 菌.csv").write_bytes((example / "metab.csv").read_bytes())
    words = [*KERDAA, *TEST[:4], "β−2 × 菌.csv", *TEST[5:], "--permutations=99"]
    out = subprocess.check_output(words, env={**os.environ, "PYTHONIOENCODING": "ascii"}, text=True)
    assert r"beta-2 x \u83cc.csv" in out
    assert "\\" not in out.replace(r"\u83cc", "")


def test_the_image_s_command_ignores_the_host_s_modules(example):
    shutil.copy(Path(__file__).parents[2] / "container/kerdaa", example)
    (example / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (example / "python").chmod(0o755)
    (example / "typer.py").write_text("raise SystemExit('the host has another typer')")
    host = {**os.environ, "PYTHONPATH": str(example), "PYTHONHOME": str(example)}
    assert subprocess.check_output([example / "kerdaa", "--version"], env=host).startswith(b"kerdaa ")
