"""Write docs/validation.md and its figures. Numbers are cached: only --recompute sees a change in kerdaa."""

import argparse
import os
import platform
from pathlib import Path

import numpy as np

from benchmarks.markdown import DOCS
from benchmarks.validation import clusters, default, rotations, song_wu, worked
from benchmarks.validation.page import paragraph
from benchmarks.validation.runs import ALPHA, CLEAR, PERMUTATIONS, Runs
from kerdaa_cli import __version__
from kerdaa_cli.stats.permutation.permuted_products import grid_size

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kerdaa", "validation")
SECTIONS = (
    song_wu.tables,
    song_wu.figures,
    default.size,
    default.power,
    clusters.gaussians,
    rotations.rotated,
    clusters.designs,
    worked.analysis,
)


def write(runs: Runs) -> Path:
    body = [block for section in SECTIONS for block in section(runs)]
    introduction = [
        "# Validation",
        paragraph(
            """This page repeats the simulations of the two works that kerdaa implements, and shows why its
            default is not the published test. [simulation.md](simulation.md) defines the scenarios, and
            [size.md](size.md) is the wider study of false positives."""
        ),
        paragraph(
            f"""Every data set goes through the functions that users call, and is rejected at p ≤ α = {ALPHA}.
            `song-wu` and `manova` use their own curves, and the other methods {PERMUTATIONS} permutations,
            which some round up to {grid_size(PERMUTATIONS)}. Bands are 95% Wilson intervals. "Clearly" means
            by more than {CLEAR} standard errors."""
        ),
    ]
    ending = [
        "## Regenerating this page",
        "```sh\nKERDAA_STUDIES=FOLDER python -m benchmarks.validation --recompute\n```",
        paragraph(
            f"""That writes the text, its verdicts and the figures. FOLDER holds `{default.SINHA}`, from the
            repository `borenstein-lab/microbiome-metabolome-curated-data`. Without `--recompute`, numbers
            from an earlier run are taken from `~/.cache/kerdaa/validation`, even if the code has changed.
            `--quick FOLDER` writes a trial page there in seconds. This page took
            {sum(runs.seconds.values()) / 60:.0f} CPU minutes on one {platform.machine()} core, with kerdaa
            {__version__} and NumPy {np.__version__}."""
        ),
    ]
    warning = ["**A trial run with one data set a point: these numbers mean nothing.**"] * runs.quick
    path = runs.folder / "validation.md"
    path.write_text("\n\n".join([*warning, *introduction, *body, *ending]) + "\n", encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.validation", description=__doc__)
    parser.add_argument("--recompute", action="store_true", help="ignore the numbers of earlier runs")
    parser.add_argument(
        "--quick", type=Path, metavar="FOLDER", help="write a trial page there, with no cache"
    )
    options = parser.parse_args()
    studies = Path(os.environ["KERDAA_STUDIES"]) if os.environ.get("KERDAA_STUDIES") else None
    quick = options.quick is not None
    if not quick and not (studies and (studies / default.SINHA).is_dir()):
        parser.error(f"set KERDAA_STUDIES to the folder that holds {default.SINHA}")
    print(write(Runs(options.quick or DOCS, None if quick else CACHE, options.recompute, quick, studies)))


if __name__ == "__main__":
    main()
