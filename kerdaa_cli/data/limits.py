"""The stated size limits."""

from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.memory import in_units, require_memory

MAX_SAMPLES = 50_000
MAX_FEATURES = 2_000_000
MAX_FILE_BYTES = 2 * 2**30  # after decompression

# A number as read, its kind, and the copies that the join and a transform make.
BYTES_PER_CELL = 40


def require_shape(name: str, samples: int, features: int) -> None:
    """Refuse a table with more samples or features than the limits."""
    for count, limit, what in ((samples, MAX_SAMPLES, "samples"), (features, MAX_FEATURES, "features")):
        if count > limit:
            raise InputError(
                f"{name}: {count:,} {what} are over the limit of {limit:,}.", f"Use fewer {what}."
            )


def require_cells(name: str, rows: int, columns: int) -> None:
    """Refuse a table that is too large whichever way round it lies, before its cells are read."""
    require_shape(name, min(rows, columns) - 1, max(rows, columns) - 1)
    require_memory(rows * columns * BYTES_PER_CELL, f"{name}: a table of {rows:,} × {columns:,} cells")


def require_file_size(name: str, size: int) -> None:
    """Refuse a file, or the contents of an archive, that is too large to read."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name} holds or expands to more than the limit of {in_units(MAX_FILE_BYTES)}.",
            "Remove rare features first.",
        )
    require_memory(4 * size, f"{name}: reading {in_units(size)}")
