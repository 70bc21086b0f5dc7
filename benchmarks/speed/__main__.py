"""Rewrite the tables of docs/performance.md. Peers that are not installed are left out."""

import argparse

from threadpoolctl import threadpool_limits

from benchmarks.markdown import publish
from benchmarks.speed.peers import peers
from benchmarks.speed.surface import surface
from benchmarks.speed.targets import arithmetic, cohort, design_cost, discoveries, memory, start_up

SECTIONS = {
    section.__name__: section
    for section in (peers, start_up, design_cost, arithmetic, discoveries, memory, cohort, surface)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--only", default="", help="the methods whose name holds this text, and only print")
    parser.add_argument("--largest", type=int, default=5000, help="no more samples than this, and only print")
    parser.add_argument("--limit", type=int, default=30, help="seconds after which `surface` stops a run")
    arguments = parser.parse_args()
    for name in arguments.sections or SECTIONS:
        with threadpool_limits(1):
            text = SECTIONS[name](arguments)
        print(text, flush=True)
        if not arguments.only and arguments.largest >= 5000:
            publish(name, text)


if __name__ == "__main__":
    main()
