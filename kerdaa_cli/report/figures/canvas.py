"""From panels to bytes, with no display, and the same bytes every time."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kerdaa_cli.report.figures.marks import INK, label
from kerdaa_cli.report.figures.plate import WIDTH, Panel, Plate

STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.labelcolor": INK,
    "axes.edgecolor": "#777777",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
# matplotlib's own font has Latin, Greek and Cyrillic. These add Chinese, Japanese and Korean.
MORE_FONTS = (
    "Noto Sans CJK JP",
    "Droid Sans Fallback",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
)
UNDATED: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
PLATE_TITLE = 0.35  # inches


def inline_svg(panel: Panel, name: str) -> str:
    """An <svg> element for a page. Its IDs come from `name`, which no other panel there may share."""
    with _styled(name):
        figure = Figure((WIDTH, panel.height), layout="constrained")
        _draw(panel, figure.add_subplot())
        svg = _saved(figure, "svg").decode()
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])


def sheet(plates: Sequence[Plate], format: str) -> bytes:
    """The plates one under another, each under its title."""
    most = max(len(plate.panels) for plate in plates)
    columns = 2 if most == 4 else min(most, 3)
    rows = [math.ceil(len(plate.panels) / columns) for plate in plates]
    heights = [
        count * max(panel.height for panel in plate.panels) + PLATE_TITLE
        for count, plate in zip(rows, plates, strict=True)
    ]
    with _styled("kerdaa"):
        figure = Figure((WIDTH * columns, sum(heights)), layout="constrained")
        parts = figure.subfigures(len(plates), height_ratios=heights, squeeze=False)[:, 0]
        for part, plate, count in zip(parts, plates, rows, strict=True):
            part.suptitle(label(plate.title, 40 * columns), fontsize=10)
            grid = part.add_gridspec(count, columns)
            for place, panel in enumerate(plate.panels):
                _draw(panel, part.add_subplot(grid[place]))
        return _saved(figure, format)


def _draw(panel: Panel, axes: Axes) -> None:
    axes.locator_params(nbins=5)
    panel.draw(axes)
    # Long tick labels leave less room for a title.
    crowded = max((len(tick.get_text()) for tick in axes.get_yticklabels()), default=0) > 10
    axes.set_title(label(panel.title, 20 if crowded else 30, 3), y=1)


@contextmanager
def _styled(salt: str) -> Iterator[None]:
    """Our settings in place of the user's own."""
    installed = set(font_manager.get_font_names())
    fonts = ["DejaVu Sans", *(name for name in MORE_FONTS if name in installed), "sans-serif"]
    settings = {**STYLE, "font.family": fonts, "svg.hashsalt": salt}
    with style.context(["default", settings]), warnings.catch_warnings():
        # A glyph that no font here has is still written as text, for the reader's fonts to draw.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _saved(figure: Figure, format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=format, metadata=UNDATED[format])
    return content.getvalue()
