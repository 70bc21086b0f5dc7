"""The HTML report: one file, with no script and nothing to fetch."""

import platform
import re
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from kerdaa_cli.errors import listed
from kerdaa_cli.report.facts import preparation
from kerdaa_cli.report.figures import plates
from kerdaa_cli.report.figures.marks import lowest_rank
from kerdaa_cli.report.figures.plate import Plate
from kerdaa_cli.report.paragraph.assembly import methods_text
from kerdaa_cli.report.summary import MAX_ROWS, summarise
from kerdaa_cli.report.text import printable
from kerdaa_cli.results import Result, study_tables
from kerdaa_cli.version import __version__

MAX_LISTED = 40  # notes, or dropped samples
TERMS = {
    "gaussian": "a kernel that can see any kind of dependence",
    "linear": "a kernel that sees linear dependence",
    "strength": "is the association stronger in one group?",
    "pattern": "are the features linked differently?",
    "features": "did a feature, or a module of related ones, change its link to the other table?",
    "pairs": "did a few pairs of features change?",
    "dispersion": "do the groups differ in spread?",
    "omnibus": "a method's overall test, which combines its rows above",
}


def to_html(result: Result, command_line: str) -> bytes:
    """The question and its answer, then tables, figures, preparation, methods and provenance."""
    environment = Environment(
        loader=PackageLoader("kerdaa_cli.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_typed,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["around_commands"] = re.compile("`(kerdaa [a-z]+)`").split
    environment.filters["lowest_rank"] = lowest_rank
    summary, figures = summarise(result), plates(result)
    page = environment.get_template("page.html").render(
        command=result.command,
        summary=summary,
        max_rows=MAX_ROWS,
        terms=_terms(result),
        figures=[(plate, _drawn(plate, number)) for number, plate in enumerate(figures)],
        facts=_facts(result),
        notes=[note for note in result.notes if note not in summary.answer],
        max_notes=MAX_LISTED,
        methods=methods_text(result),
        command_line=command_line,
        versions=_versions(result, drawn=bool(figures)),
        checksums=_checksums(result),
    )
    return page.encode()


def _as_typed(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _drawn(plate: Plate, number: int) -> list[tuple[str, Markup]]:
    from kerdaa_cli.report.figures.canvas import inline_svg

    return [(p.title, Markup(inline_svg(p, f"{number}-{place}"))) for place, p in enumerate(plate.panels)]


def _terms(result: Result) -> dict[str, str]:
    """What the words in the table of tests mean."""
    rows = result.results if result.command in ("test", "hsic", "ksample") else ()
    used = {row[key] for row in rows if "feature" not in row for key in ("kernel", "component")}
    return {term: meaning for term, meaning in TERMS.items() if term in used}


def _facts(result: Result) -> list[tuple[str, str]]:
    dropped = result.study.dropped if result.study else ()
    names = listed((sample.id for sample in dropped), MAX_LISTED)
    return preparation(result) + [("Samples left out", names)] * bool(dropped)


def _versions(result: Result, *, drawn: bool) -> str:
    libraries = ["numpy", "scipy"] + ["scikit-learn"] * ("kmerf" in result.options.get("methods", ()))
    libraries += ["matplotlib"] * drawn
    own = [f"kerdaa {__version__}", f"Python {platform.python_version()}"]
    return ", ".join(own + [f"{name} {version(name)}" for name in libraries])


def _checksums(result: Result) -> dict[str, str]:
    study = result.study
    sources = [*(table.source for table in study_tables(study).values()), study.metadata] if study else []
    return {source.name: source.sha256 for source in sources if source and source.sha256}
