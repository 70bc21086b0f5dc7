"""A figure as a description: panels that draw themselves, and the words that go with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH = 3.6  # inches: one panel fills a phone's screen at about its natural size
HEIGHT = 3.0
MAX_PANELS = 6


@dataclass(frozen=True)
class Panel:
    title: str
    draw: Callable[["Axes"], None]
    height: float = HEIGHT


@dataclass(frozen=True)
class Plate:
    """Panels that a page lays side by side, or one under another where it is narrow."""

    title: str
    caption: str
    panels: Sequence[Panel]


def plate(title: str, caption: str, panels: Sequence[Panel], most: int = MAX_PANELS) -> Plate:
    """A plate of the first few panels, whose caption says if there were more."""
    return Plate(title, caption + first_of(most, len(panels), "panels"), panels[:most])


def first_of(most: int, count: int, things: str) -> str:
    """A sentence to end a caption with, if some things were left out."""
    return f" Only the first {most} of {count:,} {things} are drawn." if count > most else ""


def titled(*parts: str | None) -> str:
    return " · ".join(part for part in parts if part)
