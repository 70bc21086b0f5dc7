"""Kernel tests for paired omics tables.

The public names load on first use, so that `kerdaa --help` does not wait for NumPy.
"""

from importlib import import_module
from typing import Any

from kerdaa_cli.errors import InputError
from kerdaa_cli.version import __version__

_HOMES = {
    "Result": "results",
    "differential_association": "analysis.differential",
    "independence": "analysis.independence",
    "inspect": "analysis.inspect",
    "ksample": "analysis.ksample",
    "pairs": "analysis.pairs",
    "power": "analysis.power",
    "qq": "analysis.qq",
    "read_table": "data.frames",
    "scan": "analysis.scan",
    "simulate": "analysis.simulate",
}

__all__ = ["InputError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
