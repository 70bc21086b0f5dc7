"""Kernel tests for paired omics tables.

The public names load on first use, so that `kerdaa --help` does not wait for NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from kerdaa_cli.errors import InputError as InputError
from kerdaa_cli.errors import nearest
from kerdaa_cli.version import __version__ as __version__

_HOMES = {
    "Result": "results",
    "differential_association": "analysis.differential",
    "independence": "analysis.independence",
    "inspect": "analysis.inspect",
    "ksample": "analysis.ksample",
    "list_scenarios": "analysis.simulate",
    "pairs": "analysis.pairs",
    "power": "analysis.power",
    "qq": "analysis.qq",
    "read_table": "data.frames",
    "scan": "analysis.scan",
    "simulate": "analysis.simulate",
}

if TYPE_CHECKING:
    from kerdaa_cli.analysis.differential import differential_association as differential_association
    from kerdaa_cli.analysis.independence import independence as independence
    from kerdaa_cli.analysis.inspect import inspect as inspect
    from kerdaa_cli.analysis.ksample import ksample as ksample
    from kerdaa_cli.analysis.pairs import pairs as pairs
    from kerdaa_cli.analysis.power import power as power
    from kerdaa_cli.analysis.qq import qq as qq
    from kerdaa_cli.analysis.scan import scan as scan
    from kerdaa_cli.analysis.simulate import list_scenarios as list_scenarios
    from kerdaa_cli.analysis.simulate import simulate as simulate
    from kerdaa_cli.data.frames import read_table as read_table
    from kerdaa_cli.results import Result as Result
else:
    __all__ = ["InputError", "__version__", *_HOMES]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(
                f"module {__name__!r} has no attribute {name!r}. {nearest(name, _HOMES)}".strip()
            )
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
