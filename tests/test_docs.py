"""The examples in the README and the docs run as typed, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}

# Each stand-in runs the kerdaa part of its command line.
STAND_INS = """
docker() { [ "$1" = build ] || { while [ "$1" != kerdaa ]; do shift; done; "$@"; }; }
apptainer() { [ "$1" = build ] || kerdaa "${@:3}"; }
sbatch() { while [ "$1" != --wrap ]; do shift; done; eval "$2"; }
"""
LOCAL_SLURM = """
import sys, types, distributed
class Cluster(distributed.LocalCluster):
    def __init__(self, **job):
        super().__init__(n_workers=1, processes=False, host="tcp://127.0.0.1", dashboard_address=None)
    def scale(self, n=None, jobs=None):
        return super().scale(1 if jobs else n)  # closing retires the workers with scale(0)
sys.modules["dask_jobqueue"] = types.SimpleNamespace(SLURMCluster=Cluster)
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


def run(folder, *words):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        words, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def shell(folder, script):
    return run(folder, "bash", "-euo", "pipefail", "-c", STAND_INS + script)


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(ROOT / "example_data", tmp_path / "example_data")


def test_the_readme_shows_the_real_output(example):
    command = blocks("README.md", "sh")[0].split("../.venv/bin/")[1]
    assert shell(example, command) == blocks("README.md", "text")[0]


@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_examples(page, example, request):
    # .ci/run runs the two installations, and tests/benchmarks runs the validation.
    script = "".join(block for block in blocks(page, "sh") if not re.search("-m (venv|benchmarks)", block))
    if "jq" in script and not shutil.which("jq"):
        pytest.skip("jq is not installed")
    if "genera.tsv" in script:
        example = request.getfixturevalue("studies") / "SINHA_CRC_2016"
    assert shell(example, script)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples(page, example):
    script = "".join(blocks(page, "python"))
    if "SLURMCluster" in script:
        script = f"{LOCAL_SLURM}{script}assert not cluster.workers"
    run(example, sys.executable, "-c", script)


def test_the_snakemake_rule(example):
    rule = re.search('shell: "(.*)"', blocks("clusters.md", "snakemake")[0])[1]
    files = type("Input", (), {"x": "taxa.csv", "y": "metab.csv"})
    shell(example, rule.format(input=files, output="report.json", threads=4))
    assert (example / "report.json").is_file()


@pytest.mark.parametrize("page", PAGES)
def test_links_and_benchmarks_exist(page):
    text = PAGES[page].read_text("utf-8")
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    for name in re.findall(r"python -m (benchmarks\.\w+)", text):
        module = import_module(name)
        assert (import_module(f"{name}.__main__") if hasattr(module, "__path__") else module).__doc__
