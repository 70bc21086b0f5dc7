"""Draw the README's figure again: `python docs/images/make.py`."""

from pathlib import Path

import kerdaa_cli as kerdaa
from kerdaa_cli.report.figures import plates
from kerdaa_cli.report.figures.canvas import sheet

HERE = Path(__file__).parent
DATA = HERE.parents[1] / "example_data"

result = kerdaa.differential_association(DATA / "taxa.csv", DATA / "metab.csv", "arm")
(HERE / "example.png").write_bytes(sheet(plates(result)[:1], "png"))
