"""How would these files be read? No test is run."""

from kerdaa_cli.data.load import load_study
from kerdaa_cli.options import takes
from kerdaa_cli.requests import InspectRequest
from kerdaa_cli.results import Result, study_tables


@takes(InspectRequest)
def inspect(request: InspectRequest) -> Result:
    """Read and join the inputs, as `kerdaa inspect` does, and describe each table in a row."""
    study = load_study(request, check_subjects=False)
    rows = [
        {
            "table": name,
            "path": table.source.path,
            "samples": len(study.ids),
            "features": len(table.features),
            "dropped_features": len(table.dropped_features),
            "zero_share": table.zero_share,
            "transform": table.transform,
            "transform_reason": table.transform_reason,
        }
        for name, table in study_tables(study).items()
    ]
    return Result("inspect", rows, None, {}, study, notes=study.notes)
