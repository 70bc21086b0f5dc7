"""The public functions show their keywords to people, editors and type checkers."""

import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kerdaa_cli as kerdaa
from kerdaa_cli.cli.commands import COMMANDS

FUNCTIONS = [command.function for command in COMMANDS.values()]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_keyword_is_in_the_signature_and_the_docstring(name):
    function = getattr(kerdaa, name)
    keywords = [p for p in inspect.signature(function).parameters.values() if p.kind is not p.VAR_KEYWORD]
    assert {"seed"} <= {p.name for p in keywords} or name == "inspect"
    assert all(f"\n{p.name}\n    " in function.__doc__ for p in keywords)


def test_the_tables_and_the_group_come_first():
    assert list(inspect.signature(kerdaa.pairs).parameters)[:3] == ["x", "y", "group"]
    assert list(inspect.signature(kerdaa.ksample).parameters)[:2] == ["x", "group"]


def test_a_misspelt_name_gets_the_nearest_one():
    with pytest.raises(TypeError, match=r'no keyword "subjects"\. Did you mean "subject"'):
        kerdaa.independence(subjects="id")
    with pytest.raises(kerdaa.InputError, match='Did you mean "permanova"'):
        kerdaa.ksample(method="permanov")
    with pytest.raises(kerdaa.InputError, match='Did you mean "features"'):
        kerdaa.simulate("groups", feature=3)
    with pytest.raises(AttributeError, match='Did you mean "ksample"'):
        _ = kerdaa.k_sample


def test_ksample_takes_no_second_table():
    with pytest.raises(TypeError, match='no keyword "y"'):
        kerdaa.ksample(np.eye(8), [0, 1] * 4, y=np.eye(8))


def test_mypy_sees_every_public_name_with_its_keywords_and_rows(tmp_path):
    wrong = [
        'kerdaa.differential_association("x", "y", subjects="id")',
        'kerdaa.ksample("x", "g", method="permanov")',
        'kerdaa.pairs("x", "y", top="all")',
        "kerdaa.k_sample",
    ]
    right = [
        'kerdaa.power("groups", datasets=5, features=3).p_value',
        'kerdaa.independence("x", "y", method=["mgc", "hsic"], adjust="age")',
        *(f"kerdaa.{name}" for name in kerdaa.__all__),
    ]
    script = tmp_path / "script.py"
    script.write_text("\n".join(["import kerdaa_cli as kerdaa", *wrong, *right]))
    words = [sys.executable, "-m", "mypy", "--follow-imports=silent", script]
    done = subprocess.run(words, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    lines = [int(line.split(":")[1]) for line in done.stdout.splitlines() if ": error:" in line]
    assert lines == list(range(2, 2 + len(wrong))), done.stdout
