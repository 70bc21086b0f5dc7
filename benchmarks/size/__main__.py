"""Rewrite docs/size.md and ksample.md's tables. Needs KERDAA_STUDIES. Exits 1 if a rate is out of bounds."""

import argparse

from benchmarks.markdown import publish
from benchmarks.size.default import default, sparse
from benchmarks.size.designs import designs, many_groups
from benchmarks.size.methods import depth, methods
from benchmarks.size.planted import planted_changes, planted_nulls, planted_scan
from benchmarks.size.rates import Run
from benchmarks.size.terms import along, depth_along, location, terms, trend_power

PAGES = {
    "size.md": (
        default,
        sparse,
        planted_nulls,
        planted_changes,
        planted_scan,
        methods,
        depth,
        designs,
        many_groups,
    ),
    "ksample.md": (terms, location, along, depth_along, trend_power),
}
SECTIONS = {section.__name__: (page, section) for page in PAGES for section in PAGES[page]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
    parser.add_argument(
        "--share", type=float, default=1, help="run this share of the data sets, and only print"
    )
    parser.add_argument("--workers", type=int, default=1, help="processes; they do not change any rate")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"no section is called {unknown[0]}")
    run = Run(arguments.share, arguments.workers)
    for name in arguments.sections or SECTIONS:
        page, section = SECTIONS[name]
        text = section(run)
        print(text)
        if run.share == 1:
            publish(page, name, text)
    if run.misses and run.share == 1:
        raise SystemExit("Out of bounds:\n" + "\n".join(run.misses))


if __name__ == "__main__":
    main()
