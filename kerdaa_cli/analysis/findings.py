"""Collecting what methods find, for the whole study or for parts of it, into one result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kerdaa_cli.analysis.settings import Settings
from kerdaa_cli.data.study import Study
from kerdaa_cli.results import Result
from kerdaa_cli.stats.permutation.design import Labellings, Orders
from kerdaa_cli.stats.permutation.pvalues import Outcome

COARSE = 0.01  # a smallest possible p-value above this deserves a note


@dataclass
class Findings:
    rows: list[dict[str, Any]] = field(default_factory=list)
    effects: list[dict[str, Any]] = field(default_factory=list)
    diagnostics: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    arrays: dict[tuple[str, str, str], np.ndarray] = field(default_factory=dict)
    headlines: list[float | None] = field(default_factory=list)  # each method's overall p-value
    draws: Labellings | Orders | None = None  # of the first permutation test, if it used part of the samples

    def add(self, method: str, outcomes: Sequence[Outcome]) -> None:
        """A method's rows. Its first omnibus, or else its first row, is its overall test."""
        self.headlines.append(next((o for o in outcomes if o.kernel == "omnibus"), outcomes[0]).p_value)
        for outcome in outcomes:
            self.add_row(method, outcome)
            if outcome.null is not None and outcome.component in ("strength", "dependence"):
                self.arrays["", method, outcome.kernel] = outcome.null

    def add_row(self, method: str, outcome: Outcome, **more: Any) -> None:
        named = ("kernel", "component", "statistic", "p_value", "p_source")
        used = None if outcome.null is None else len(outcome.null) - 1
        self.rows.append(
            {"method": method, **{n: getattr(outcome, n) for n in named}, "permutations": used, **more}
        )

    def add_effect(self, method: str, measure: str, estimate: float, **about: Any) -> None:
        self.effects.append({"method": method, "measure": measure, **about, "estimate": float(estimate)})

    def add_reduction(self, kind: str, removed: int) -> None:
        """Record rows lost by `averaging` subjects, or what was given up for even `visits` or `depth`."""
        self.diagnostics.setdefault("reductions", []).append({"kind": kind, "removed": removed})

    def add_scheme(self, draws: Labellings | Orders, exchanged: str, used: int | None = None) -> None:
        """Record what was permuted for the first permutation test, and its smallest possible p-value."""
        used = used or next((row["permutations"] for row in self.rows if row["permutations"]), None)
        if not used:
            return
        draws = self.draws or draws
        exact = draws.shuffle.distinct == used + 1
        smallest = draws.smallest_p() if exact and len(draws) == used + 1 else 1 / (used + 1)
        self.diagnostics["permutations"] = [
            {"exchanged": exchanged, "used": used, "exact": exact, "smallest_p_value": smallest}
        ]
        if smallest > COARSE:
            cause = (
                f"The design allows only {used + 1:,} arrangements" if exact else f"With {used} permutations"
            )
            self.notes.append(f"{cause}{', so' if exact else ','} no p-value can be below {smallest:.3g}.")

    def merge(self, part: "Findings", key: str, name: str) -> None:
        """Take in the findings for one group or comparison, under its name."""
        self.rows += [{**row, key: name} for row in part.rows]
        self.effects += [{**effect, key: name} for effect in part.effects]
        for kind, entries in part.diagnostics.items():
            self.diagnostics.setdefault(kind, []).extend({**entry, key: name} for entry in entries)
        self.notes += [f"{name}: {note}" for note in part.notes if note not in self.notes]
        self.arrays |= {(name, method, kind): array for (_, method, kind), array in part.arrays.items()}

    def result(self, command: str, study: Study, settings: Settings, **options: Any) -> Result:
        """`permutations` in the options is the number that the first permutation test used."""
        used = next((scheme["used"] for scheme in self.diagnostics.get("permutations", ())), 0)
        options = {
            "methods": settings.methods,
            "permutations": used,
            "permutations_requested": settings.permutations,
            "seed": settings.seed,
            **options,
        }
        headline = self.headlines[0] if self.headlines else None
        notes = list(dict.fromkeys([*study.notes, *self.notes]))
        return Result(
            command, self.rows, headline, options, study, self.effects, self.diagnostics, notes, self.arrays
        )
