"""Paragraphs and figures for the page."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence

from benchmarks.validation.runs import ALPHA, Runs
from kerdaa_cli.analysis.power import wilson_interval
from kerdaa_cli.report.text import joined
from kerdaa_cli.results import Row

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#555555")
MARKERS = "osD^v"

Curve = Sequence[tuple[float, Row]]


def paragraph(*sentences: str) -> str:
    text = " ".join(" ".join(sentences).split())
    return textwrap.fill(text, 115, break_long_words=False, break_on_hyphens=False)


def names(items: Sequence[str]) -> str:
    return joined(list(items)) or "none"


def verdict(held: Sequence[bool]) -> str:
    return "Holds" if all(held) else "Holds in part" if any(held) else "Does not hold"


def curve(rows: Sequence[Row], along: str) -> Curve:
    return [(row[along], row) for row in rows]


def by_method(rows: Sequence[Row], along: str) -> dict[str, Curve]:
    methods = dict.fromkeys(row["method"] for row in rows)
    return {name: curve([row for row in rows if row["method"] == name], along) for name in methods}


def figure(
    runs: Runs, name: str, caption: str, panels: Sequence[tuple[str, str, Mapping[str, Curve]]], columns: int
) -> str:
    """Draw panels of (title, x label, curves) with 95% bands, and give the Markdown that shows them."""
    from matplotlib.figure import Figure
    from PIL import Image

    rows = math.ceil(len(panels) / columns)
    sheet = Figure(figsize=(10, 0.6 + rows * 8.2 / max(columns, 3)), dpi=90, layout="constrained")
    labels = list(dict.fromkeys(label for _, _, curves in panels for label in curves))
    lines = {}
    for number, (title, along, curves) in enumerate(panels):
        axes = sheet.add_subplot(rows, columns, number + 1, ylim=(-0.02, 1.02))
        axes.set_title(title, fontsize=10)
        axes.set_xlabel(along, fontsize=9)
        axes.set_ylabel("" if number % columns else "rejected", fontsize=9)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        axes.axhline(ALPHA, color="#999999", linewidth=0.8, linestyle=":")
        for label, points in curves.items():
            x, shares = [value for value, _ in points], [row["power"] for _, row in points]
            bands = [wilson_interval(row["rejected"], row["datasets"]) for _, row in points]
            colour, marker = COLOURS[labels.index(label)], MARKERS[labels.index(label)]
            axes.fill_between(x, *zip(*bands, strict=True), color=colour, alpha=0.12, linewidth=0)
            (lines[label],) = axes.plot(x, shares, color=colour, marker=marker, markersize=3.5, linewidth=1.3)
    sheet.legend(lines.values(), lines, loc="outside upper center", ncols=len(lines), frameon=False)
    drawn, path = io.BytesIO(), f"images/validation-{name}.png"
    sheet.savefig(drawn, format="png")
    (runs.folder / path).parent.mkdir(parents=True, exist_ok=True)
    small = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    small.save(runs.folder / path, optimize=True)
    return f"![{caption}]({path})"
