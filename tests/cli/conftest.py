import sys
from dataclasses import dataclass
from pathlib import Path
from shutil import copy

import pytest

from kerdaa_cli.cli.main import answer

EXAMPLE = Path(__file__).parents[2] / "example_data"


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def example(tmp_path, monkeypatch):
    """A working folder with a copy of the example study."""
    for name in ("taxa.csv", "metab.csv"):
        copy(EXAMPLE / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def kerdaa(capsys, monkeypatch):
    """Run a command line in this process. Words after the first argument are passed as they are."""

    def run(line, *words):
        monkeypatch.setattr(sys, "argv", ["kerdaa", *line.split(), *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            answer()
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
