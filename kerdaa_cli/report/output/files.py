"""Writing reports: whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from kerdaa_cli.data.formats.paths import from_home, split_worksheet
from kerdaa_cli.errors import InputError
from kerdaa_cli.report.output.serial import to_json, to_tsv
from kerdaa_cli.results import Result

REPORTS = (".json", ".tsv", ".html")
FIGURES = (".png", ".svg", ".pdf")


def check_destinations(paths: Sequence[Path], extensions: Sequence[str], inputs: Iterable[str]) -> None:
    """Refuse, before any work is done, a path that the report could not or should not be written to."""
    names = [from_home(split_worksheet(name)[0]) for name in inputs]
    sources = [
        os.fstat(0) if name == "-" else Path(name).stat() for name in names if name == "-" or _exists(name)
    ]
    for path in paths:
        if path.suffix.lower() not in extensions:
            raise InputError(
                f"--out {path}: the extension decides the format.", f"Use {', '.join(extensions)}."
            )
        if _exists(path) and any(os.path.samestat(path.stat(), source) for source in sources):
            raise InputError(f"--out {path} is one of the inputs.", "Choose another name for the report.")
        if _exists(path) and not path.is_file():
            raise InputError(f"--out {path} exists and is not a file.", "Choose another name for the report.")
        folder = Path(os.path.realpath(path)).parent
        if not (_exists(folder) and folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(
                f"--out {path}: the folder {path.parent} does not exist or cannot be written to.",
                "Create it, or choose another place.",
            )


def _exists(path: str | Path) -> bool:
    return os.access(path, os.F_OK)


def rendered(result: Result, extension: str, command_line: str) -> bytes:
    if extension == ".html":
        from kerdaa_cli.report.page import to_html

        return to_html(result, command_line)
    if extension in FIGURES:
        from kerdaa_cli.report.figures import to_image

        return to_image(result, extension.removeprefix("."))
    return to_json(result) if extension == ".json" else to_tsv(result)


def write_reports(result: Result, paths: Sequence[Path], command_line: str) -> None:
    """No report takes its place until all of them are on disk."""
    contents = {
        Path(os.path.realpath(path)): rendered(result, path.suffix.lower(), command_line) for path in paths
    }
    drafts = {path: path.with_name(f".kerdaa-{os.urandom(8).hex()}.part") for path in contents}
    try:
        for path, content in contents.items():
            drafts[path].write_bytes(content)
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
