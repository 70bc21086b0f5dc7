"""`--method song-wu`."""

from kerdaa_cli.analysis.findings import Findings
from kerdaa_cli.analysis.problems import Comparison
from kerdaa_cli.plan.decisions import Plan
from kerdaa_cli.stats.differential.song_wu import song_wu


def run(c: Comparison, plan: Plan, findings: Findings) -> None:
    outcomes, hsic = song_wu(c.x, c.y, c.labellings)
    findings.add("song-wu", outcomes)
    for kernel, values in hsic.items():
        for level, value in zip(c.levels, values, strict=True):
            findings.add_effect("song-wu", "biased_hsic", value, kernel=kernel, group=level)
