"""Colours, labels and the small marks that several figures share."""

import re
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len

from kerdaa_cli.report.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette, without its yellow. Each colour has its own shape, for grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
SHAPES = ("o", "^", "s", "D", "v", "P", "X")
BLUE, RED = COLOURS[:2]
INK, GREY, SILVER, PALE = "#1f2328", "#8c8c8c", "#bbbbbb", "#dcdcdc"
DIVERGING = "RdBu_r"
VECTOR_POINTS = 200  # a larger cloud becomes an image, which keeps the file small
MAX_ROWS = 20  # of a chart with a name on each row
_LOWEST_RANK = re.compile(r"(?<=[;|]) ?[a-z]__[^;|]+([;|] ?[a-z]__)*$")  # the last one that has a name


def look(number: int) -> dict[str, Any]:
    """The colour and shape of a group or a method."""
    turn, place = divmod(number, len(COLOURS))
    return {"color": COLOURS[place], "marker": SHAPES[(place + turn) % len(SHAPES)]}


def lowest_rank(name: str) -> str:
    """The end of a lineage. Any other name stays as it is."""
    lowest = _LOWEST_RANK.search(name)
    return "…" + lowest.group() if lowest else name


def label(text: str, width: int = 22, lines: int = 2) -> str:
    """Users' text, wrapped. If too long, a lineage loses its higher ranks, and other text its middle."""
    text = printable(text)
    width = max(width * len(text) // max(cell_len(text), len(text), 1), 1)
    if len(text) <= width:
        return text
    room = width * lines
    if len(text) > room:
        text = lowest_rank(text)
    if len(text) > room:
        text = text[: room // 2] + "…" + text[room // 2 + 1 - room :]
    by_words = textwrap.wrap(text, width)
    by_letters = [text[start : start + width] for start in range(0, len(text), width)]
    return "\n".join(by_words if len(by_words) <= lines else by_letters)


def cloud(axes: "Axes", x: np.ndarray, y: np.ndarray, among: int, **style: Any) -> Any:
    """Points, which get smaller as the number in the whole panel, `among`, grows."""
    size = float(np.clip(55 / np.sqrt(among), 2.2, 4.5))
    size *= {"o": 1, "s": 0.9, "D": 0.85}.get(style["marker"], 1.2)  # so that shapes look equally heavy
    many = among > VECTOR_POINTS
    return axes.plot(x, y, ls="", markersize=size, markeredgewidth=0, alpha=0.75, rasterized=many, **style)[0]


def legend(axes: "Axes", handles: Sequence[Any], names: Sequence[str]) -> None:
    """A key under the panel, where it hides no data."""
    texts = [label(name) for name in names]
    widest = sorted(map(cell_len, texts))[-3:]
    columns = 3 if sum(widest) <= 36 else 2
    # matplotlib drops a label that starts with an underscore, so the texts are put in afterwards.
    key = axes.legend(
        handles,
        ["-"] * len(handles),
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4,
        columnspacing=0.8,
        handlelength=1.2,
        handletextpad=0.4,
    )
    for entry, text in zip(key.get_texts(), texts, strict=True):
        entry.set_text(text)
    for line in key.get_lines():
        line.set(markersize=5, alpha=1)


def legend_height(names: Sequence[str]) -> float:
    """The inches that `legend` needs."""
    return 0.1 + 0.17 * ((len(names) + 1) // 2) * _lines(names)


def name_rows(axes: "Axes", names: Sequence[str]) -> None:
    """Put a name on each of the rows 0, 1, …, from the top down."""
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=3)


def rows_height(names: Sequence[str], least: float = 0.2) -> float:
    """The inches that a panel with these rows needs."""
    return 1.15 + len(names) * max(least, 0.15 * _lines(names))


def _lines(names: Sequence[str]) -> int:
    return 2 if any("\n" in label(name) for name in names) else 1


def bars(
    names: Sequence[str], values: Sequence[float], clear: Sequence[bool], measure: str, axes: "Axes"
) -> None:
    """A bar for each name: blue if it is `clear`, and otherwise grey."""
    axes.barh(range(len(names)), values, 0.7, color=[BLUE if flag else SILVER for flag in clear])
    name_rows(axes, names)
    axes.set_xlabel(measure)


def colour_bar(axes: "Axes", image: Any, measure: str, side: str = "right") -> None:
    bar = axes.figure.colorbar(image, ax=axes, label=measure, aspect=25, location=side, pad=0.03)
    bar.ax.locator_params(nbins=4)
