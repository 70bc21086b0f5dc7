"""Rewrite docs/size.md and ksample.md's tables. Needs KERDAA_STUDIES. Exits 1 if a rate is out of bounds."""

import argparse

from benchmarks.markdown import publish
from benchmarks.size.default import default, sparse
from benchmarks.size.designs import designs, many_groups
from benchmarks.size.methods import depth, methods
from benchmarks.size.rates import Run
from benchmarks.size.terms import along, depth_along, location, terms, trend_power

PAGES = {
    "size.md": (default, sparse, methods, depth, designs, many_groups),
    "ksample.md": (terms, location, along, depth_along, trend_power),
}
SECTIONS = {section.__name__: (page, section) for page in PAGES for section in PAGES[page]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
    parser.add_argument(
        "--share", type=float, default=1, help="run this share of the data sets, and only print"
    )
    arguments = parser.parse_args()
    run = Run(arguments.share)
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
