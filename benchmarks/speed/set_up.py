"""The versions and the BLAS of every contender, to be published with their times."""

from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from threadpoolctl import threadpool_info

from benchmarks.speed.timing import r_output

PYTHON = ("numpy", "scipy", "hyppo", "dcor", "scikit-bio", "numba")
R = """
found <- Filter(function(name) nzchar(system.file(package=name)), c("energy", "vegan", "kerDAA"))
versions <- sapply(found, function(name) format(packageVersion(name)))
cat(paste(c("R", found), c(format(getRversion()), versions), collapse=", "), "\\n")
cat(normalizePath(extSoftVersion()[["BLAS"]], mustWork=FALSE))
"""
TUNED = ("openblas", "mkl", "blis", "veclib", "accelerate", "flexiblas")


def set_up():
    """A sentence for each language. An R without a tuned BLAS is refused: that would flatter kerdaa."""
    packages = []
    for name in PYTHON:
        with suppress(PackageNotFoundError):
            packages.append(f"{name} {version(name)}")
    blas = next(library for library in threadpool_info() if library["user_api"] == "blas")
    text = f"Python had {', '.join(packages)}, on {blas['internal_api']} {blas['version']}."
    if printed := r_output(R):
        versions, _, library = printed.partition("\n")
        if not any(name in library.lower() for name in TUNED):
            raise SystemExit(
                "R has its reference BLAS. Give it a tuned one, such as Debian's libopenblas0-pthread."
            )
        text += f" The other peers were {versions.strip()}, on `{'/'.join(library.split('/')[-2:])}`."
    return text
