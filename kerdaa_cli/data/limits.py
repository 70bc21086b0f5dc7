"""The stated size limits, and the memory that reading takes."""

from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.memory import in_units, require_memory

MAX_SAMPLES = 50_000
MAX_FEATURES = 2_000_000
MAX_FILE_BYTES = 2 * 2**30  # after decompression

# A number as read and as transformed, and a few masks.
BYTES_PER_CELL = 20
BYTES_PER_OBJECT = 120  # where each cell is an object of Python's for a while
_UNCHECKED_BYTES = 2**23  # simulations load small tables by the thousand, and asking the system takes time


def require_room(needed_bytes: int, job: str) -> None:
    if needed_bytes > _UNCHECKED_BYTES:
        require_memory(needed_bytes, job)


def require_shape(name: str, samples: int, features: int) -> None:
    """Refuse a table with more samples or features than the limits."""
    for count, limit, what in ((samples, MAX_SAMPLES, "samples"), (features, MAX_FEATURES, "features")):
        if count > limit:
            raise InputError(
                f"{name}: {count:,} {what} are over the limit of {limit:,}.", f"Use fewer {what}."
            )


def require_cells(name: str, rows: int, columns: int, *, as_objects: bool = False) -> None:
    """Refuse a table that is too large whichever way round it lies, before its cells are read."""
    require_shape(name, min(rows, columns) - 1, max(rows, columns) - 1)
    require_table(name, (rows, columns), BYTES_PER_OBJECT if as_objects else BYTES_PER_CELL)


def require_table(name: str, shape: tuple[int, ...], bytes_per_cell: int) -> None:
    """Each step that allocates a table asks again, as the process may hold another table by then."""
    rows, columns = shape
    require_room(rows * columns * bytes_per_cell, f"{name}: a table of {rows:,} × {columns:,} cells")


def require_file_size(name: str, size: int) -> None:
    """Refuse a file, or the contents of an archive, that is too large to read."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name} holds or expands to more than the limit of {in_units(MAX_FILE_BYTES)}.",
            "Remove rare features first.",
        )
