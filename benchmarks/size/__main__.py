"""Rewrite the docs' error rates and power. Needs KERDAA_STUDIES. Exits 1 if a rate is out of bounds."""

import argparse

from benchmarks.markdown import publish
from benchmarks.size.contrasts import change_along, change_terms
from benchmarks.size.default import default, sparse
from benchmarks.size.designs import designs, designs_power, many_groups
from benchmarks.size.discoveries import pairs, scan
from benchmarks.size.methods import depth, methods
from benchmarks.size.planted import planted_changes, planted_nulls, planted_scan
from benchmarks.size.rates import Run
from benchmarks.size.terms import along, depth_along, location, terms, trend_power
from benchmarks.size.traps import curve_cost, traps, traps_power

SECTIONS = {
    section.__name__: section
    for section in (
        *(default, planted_nulls, planted_changes, sparse, many_groups, change_terms, change_along),
        *(methods, depth, terms, location, along, depth_along, trend_power),
        *(designs, designs_power, traps, traps_power, curve_cost),
        *(pairs, scan, planted_scan),
    )
}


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
        text = SECTIONS[name](run)
        print(text)
        if run.share == 1:
            publish(name, text)
    if run.misses and run.share == 1:
        raise SystemExit("Out of bounds:\n" + "\n".join(run.misses))


if __name__ == "__main__":
    main()
