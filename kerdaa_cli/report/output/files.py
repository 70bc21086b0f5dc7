"""Writing reports: whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kerdaa_cli.data.formats.paths import from_home, split_worksheet
from kerdaa_cli.errors import InputError
from kerdaa_cli.report.output.serial import to_json, to_tsv
from kerdaa_cli.results import Result

REPORTS = (".json", ".tsv", ".html")
FIGURES = (".png", ".svg", ".pdf")
WRITE_BITS = 0o222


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
        target = _target(path)
        if _exists(target) and (obstacle := _obstacle(target, sources)):
            raise InputError(f"--out {path} {obstacle}.", "Choose another name for the report.")
        folder = target.parent
        if not (_exists(folder) and folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(
                f"--out {path}: the folder {path.parent} does not exist or cannot be written to.",
                "Create it, or choose another place.",
            )


def _target(path: Path) -> Path:
    """The file that a path means, behind any links."""
    return Path(os.path.realpath(from_home(str(path))))


def _obstacle(file: Path, sources: Sequence[os.stat_result]) -> str:
    """Why something that exists may not be replaced, or nothing."""
    if any(os.path.samestat(file.stat(), source) for source in sources):
        return "is one of the inputs"
    if not file.is_file():
        return "exists and is not a file"
    if not (os.access(file, os.W_OK) and file.stat().st_mode & WRITE_BITS):  # root has access to any file
        return "is read-only"
    return ""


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
    """No report takes its place until all of them are on disk. One that replaces a file keeps its mode."""
    contents = {path: rendered(result, path.suffix.lower(), command_line) for path in paths}
    drafts = {path: _target(path).with_name(f".kerdaa-{os.urandom(8).hex()}.part") for path in contents}
    try:
        for path, draft in drafts.items():
            with _writing(path):
                if _exists(_target(path)):
                    draft.touch()
                    shutil.copymode(_target(path), draft)
                draft.write_bytes(contents[path])
        for path, draft in drafts.items():
            with _writing(path):
                draft.replace(_target(path))
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise type(error)(f"{path} could not be written: {error.strerror}.") from error
