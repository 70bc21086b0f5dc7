"""Rewrite the tables of docs/size.md. Needs KERDAA_STUDIES. Exits 1 if a rate is out of its bounds."""

import argparse

from benchmarks.markdown import publish
from benchmarks.size.default import default, sparse
from benchmarks.size.designs import designs, many_groups
from benchmarks.size.methods import depth, methods
from benchmarks.size.rates import Run

SECTIONS = {section.__name__: section for section in (default, sparse, methods, depth, designs, many_groups)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
    parser.add_argument(
        "--share", type=float, default=1, help="run this share of the data sets, and only print"
    )
    arguments = parser.parse_args()
    run = Run(arguments.share)
    for name in arguments.sections or SECTIONS:
        text = SECTIONS[name](run)
        print(text)
        if run.share == 1:
            publish("size.md", name, text)
    if run.misses and run.share == 1:
        raise SystemExit("Out of bounds:\n" + "\n".join(run.misses))


if __name__ == "__main__":
    main()
