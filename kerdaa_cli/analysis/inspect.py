"""How would these files be read and analysed? No test is run."""

from kerdaa_cli.analysis.ksample import COMPOSITION
from kerdaa_cli.data.load import load_study
from kerdaa_cli.errors import InputError
from kerdaa_cli.options import takes
from kerdaa_cli.plan.resolve import resolve
from kerdaa_cli.requests import InspectRequest
from kerdaa_cli.results import Result, study_tables
from kerdaa_cli.rows import TableRow


@takes(InspectRequest)
def inspect(request: InspectRequest) -> Result[TableRow]:
    """Read and join the inputs, as `kerdaa inspect` does: a row for each table, and the plan of its test."""
    settings = request.settings()
    composition = COMPOSITION if request.question == "ksample" else "clr"
    study = load_study(request, composition=composition, inspecting=True)
    plan, notes = None, list(study.notes)
    if settings:
        try:
            plan = resolve(study, settings)
            notes += map(str, plan.caveats)
        except InputError as error:
            notes.append(f"The test would stop: {error.problem} {error.remedy}")
    rows = [
        TableRow(
            table=name,
            path=table.source.path,
            samples=len(study.ids),
            features=len(table.features),
            dropped_features=len(table.dropped_features),
            zero_share=table.zero_share,
            transform=table.transform,
            transform_reason=table.transform_reason,
        )
        for name, table in study_tables(study).items()
    ]
    return Result("inspect", rows, None, {}, study, plan, notes=notes)
