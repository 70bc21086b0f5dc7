"""Collecting what methods find, for the whole study or for parts of it, into one result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kerdaa_cli.errors import listed
from kerdaa_cli.plan.caveats import Caveat, Concern
from kerdaa_cli.plan.decisions import Exchange, Part, Plan
from kerdaa_cli.results import ChangeView, FeatureView, Result
from kerdaa_cli.stats.dependence.sign_flips import Flips
from kerdaa_cli.stats.permutation.design import Labellings, Orders
from kerdaa_cli.stats.permutation.pvalues import Outcome

COARSE = 0.01  # a smallest possible p-value above this deserves a note


@dataclass
class Findings:
    rows: list[Any] = field(default_factory=list)
    effects: list[Any] = field(default_factory=list)
    changes: list[Any] = field(default_factory=list)
    diagnostics: dict[str, Any] = field(default_factory=dict)
    caveats: list[Caveat] = field(default_factory=list)
    arrays: dict[tuple[str, str, str], np.ndarray] = field(default_factory=dict)
    views: dict[str, FeatureView] = field(default_factory=dict)
    scores: list[ChangeView] = field(default_factory=list)
    headlines: dict[str, float] = field(default_factory=dict)  # each method's overall p-value, if it has one
    draws: Labellings | Orders | None = None  # of the first permutation test, if it used part of the samples

    @classmethod
    def of(cls, plan: Plan) -> "Findings":
        """What is known before any method runs."""
        findings = cls(caveats=list(plan.caveats))
        if plan.reductions:
            findings.diagnostics["reductions"] = [
                {"kind": kind.name.lower(), "removed": removed} for kind, removed in plan.reductions
            ]
        return findings

    def add(self, method: str, outcomes: Sequence[Outcome], **more: Any) -> None:
        """A method's rows. Its first omnibus, or else its first row, is its overall test."""
        self.headlines[method] = next((o for o in outcomes if o.kernel == "omnibus"), outcomes[0]).p_value
        for outcome in outcomes:
            self.add_row(method, outcome, **more)
            if outcome.null is not None and outcome.component in ("strength", "dependence"):
                self.arrays["", method, outcome.kernel] = outcome.null

    def add_row(self, method: str, outcome: Outcome, **more: Any) -> None:
        named = ("kernel", "component", "statistic", "p_value", "p_source")
        used = None if outcome.null is None else len(outcome.null) - 1
        self.rows.append(
            {"method": method, **{n: getattr(outcome, n) for n in named}, "permutations": used, **more}
        )

    def add_untestable(self, method: str, **known: Any) -> None:
        """A row of a table of terms that has no test, such as the residual."""
        empty = dict.fromkeys(("statistic", "p_value", "p_source", "permutations"))
        self.rows.append({"method": method, "kernel": "linear", "component": "dependence", **empty, **known})

    def add_effect(self, method: str, measure: str, estimate: float, **about: Any) -> None:
        self.effects.append({"method": method, "measure": measure, **about, "estimate": float(estimate)})

    def add_untested(self, side: str, noun: str, reasons: Mapping[str, str]) -> None:
        """List the features or sets that have no test, and count them in a caveat for each reason."""
        self.diagnostics.setdefault("untested", []).extend(
            {"table": side, "feature": name, "reason": reason} for name, reason in reasons.items()
        )
        for reason in dict.fromkeys(reasons.values()):
            names = [name for name, own in reasons.items() if own == reason]
            count = f"{len(names):,} {noun}s" if len(names) > 1 else f"1 {noun}"
            self.caveats.append(
                Concern.UNTESTED.about(count=count, table=side.upper(), reason=reason, names=listed(names, 3))
            )

    def add_scheme(
        self, draws: Labellings | Orders | Flips, exchange: Exchange, used: int | None = None
    ) -> None:
        """Record what was permuted for the first permutation test, and its smallest possible p-value."""
        used = used or next((row["permutations"] for row in self.rows if row["permutations"]), None)
        if not used:
            return
        draws = self.draws or draws
        exact = draws.distinct == used + 1
        least = draws.smallest_p() if exact and len(draws) == used + 1 else 1 / (used + 1)
        self.diagnostics["permutations"] = [
            {"exchanged": str(exchange), "used": used, "exact": exact, "smallest_p_value": least}
        ]
        if least > COARSE and exact:
            self.caveats.append(Concern.FEW_ARRANGEMENTS.about(arrangements=used + 1, least=least))
        elif least > COARSE:
            self.caveats.append(Concern.FEW_PERMUTATIONS.about(permutations=used, least=least))

    def merge(self, found: "Findings", part: Part) -> None:
        """Take in the findings for one group or comparison, under its name."""
        label = {part.key: part.name}
        self.rows += [row | label for row in found.rows]
        self.effects += [effect | label for effect in found.effects]
        self.changes += [change | label for change in found.changes]
        for kind, entries in found.diagnostics.items():
            self.diagnostics.setdefault(kind, []).extend(entry | label for entry in entries)
        self.caveats += [c._replace(part=part.name) for c in found.caveats if c not in self.caveats]
        self.arrays |= {(part.name, method, kind): array for (_, method, kind), array in found.arrays.items()}

    def result(self, command: str, plan: Plan, **options: Any) -> Result[Any]:
        """`permutations` in the options is the number that the first permutation test used."""
        settings = plan.settings
        options = {
            "methods": [method.name for method in settings.methods],
            "permutations": next((scheme["used"] for scheme in self.diagnostics.get("permutations", ())), 0),
            "permutations_requested": settings.permutations,
            "seed": settings.seed,
            **options,
        }
        return Result(
            command,
            self.rows,
            self.headlines.get(settings.methods[0].name),
            options,
            study=plan.study,
            plan=plan,
            effects=self.effects,
            changes=self.changes,
            scores=self.scores,
            diagnostics=self.diagnostics,
            notes=list(dict.fromkeys([*plan.study.notes, *map(str, self.caveats)])),
            caveats=self.caveats,
            arrays=self.arrays,
            views=self.views,
        )
