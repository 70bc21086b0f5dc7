"""The scenario `planted`: a real study, split at random, with a known change in its second group."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.simulation.model import (
    Draw,
    Parameter,
    Scenario,
    Setting,
    Sizes,
    effect_parameter,
    feature_count,
    group_codes,
)
from kerdaa_cli.simulation.real.planting import Planting
from kerdaa_cli.simulation.real.relations import Relations
from kerdaa_cli.simulation.real.specimen import Specimen

Tables = dict[str, np.ndarray]

MODULES = {
    "x": feature_count(0, "related features of X that change", name="x_module", low=0),
    "y": feature_count(0, "related features of Y that change; 0 is the whole table", name="module", low=0),
}
# These return the features whose association they changed.
OF_ASSOCIATION = {"lost-link": Planting.lost_link, "new-link": Planting.new_link}
OF_FEATURES: dict[str, Callable[[Planting, float, float], None]] = {
    "nothing": lambda planting, effect, share: None,
    "shallower": lambda planting, effect, share: planting.shallower(effect),
    "rarer": Planting.rarer,
    "spread": lambda planting, effect, share: planting.spread(effect),
    "undetected": Planting.undetected,
}
REAL_MARGINS, REAL_UNLINKED = "real-margins", "real-unlinked"


def module_sizes(parameters: Mapping[str, Any]) -> dict[str, int]:
    return {side: parameters[one.name] for side, one in MODULES.items()}


def check_modules(specimen: Specimen, setting: Setting) -> None:
    for side, size in module_sizes(setting.parameters).items():
        if size > (room := len(specimen.tables[side].features)):
            raise InputError(
                f"{MODULES[side].name} is {size:,}, and {side.upper()} has {room:,} features.",
                "Ask for a smaller module.",
            )


@dataclass(frozen=True, eq=False)
class _Planter:
    specimen: Specimen
    relations: Relations

    def generate(
        self, rng: np.random.Generator, sizes: Sizes, effect: float, *, change: str, share: float, **more: Any
    ) -> Draw:
        specimen, group = self.specimen, group_codes(sizes)
        if change == REAL_MARGINS:
            return specimen.draw(self._real_margins(rng, sizes), group, prepared=True, changed_features={})
        if change == REAL_UNLINKED:
            return specimen.draw(self._real_unlinked(rng, sizes), group, changed_features={})
        rows = rng.permutation(specimen.size)[: len(group)]
        tables = {side: table.raw[rows] for side, table in specimen.tables.items()}
        second = {side: values[sizes[0] :] for side, values in tables.items()}
        planting, changed = Planting(rng, second, specimen, self.relations), {}
        if effect and change in OF_ASSOCIATION:
            changed = OF_ASSOCIATION[change](planting, effect, module_sizes(more))
        elif effect:
            OF_FEATURES[change](planting, effect, share)
        return specimen.draw(tables, group, changed_features=changed)

    def _real_groups(self) -> list[np.ndarray]:
        """The rows of the study's first two groups."""
        group = self.specimen.group
        if group is None or len(group.levels) < 2:
            raise InputError(
                f"{REAL_MARGINS} and {REAL_UNLINKED} need two real groups.",
                "Name their column with --group.",
            )
        return [np.flatnonzero(group.codes == code) for code in range(2)]

    def _real_margins(self, rng: np.random.Generator, sizes: Sizes) -> Tables:
        """Random samples keep their quantiles in the whole study, and take a real group's values there."""
        size, tables = self.specimen.size, {}
        parts = np.split(rng.permutation(size)[: sum(sizes)], sizes[:1])
        for side, table in self.specimen.tables.items():
            values = table.prepared
            ranks = np.lexsort((rng.random(values.shape), values), axis=0).argsort(axis=0)
            dealt = (
                np.take_along_axis(
                    np.sort(values[own], axis=0), ((ranks[rows] + 0.5) / size * len(own)).astype(int), 0
                )
                for rows, own in zip(parts, self._real_groups(), strict=True)
            )
            tables[side] = np.vstack(list(dealt))
        return tables

    def _real_unlinked(self, rng: np.random.Generator, sizes: Sizes) -> Tables:
        """Each table's samples are drawn from the real groups on their own."""
        groups = list(zip(self._real_groups(), sizes, strict=True))
        return {
            side: np.vstack([table.raw[rng.permutation(own)[:size]] for own, size in groups])
            for side, table in self.specimen.tables.items()
        }

    def check(self, setting: Setting) -> None:
        specimen, change, x = self.specimen, setting.parameters["change"], self.specimen.tables["x"]
        check_modules(specimen, setting)
        if sum(setting.sizes) > specimen.size:
            raise InputError(
                f"That is {sum(setting.sizes):,} samples, and the study has {specimen.size:,}.",
                "Ask for fewer, or use the scenario pilot, which draws studies of any size.",
            )
        real = [len(own) for own in self._real_groups()] if change in (REAL_MARGINS, REAL_UNLINKED) else []
        if change == REAL_UNLINKED and np.greater(setting.sizes, real).any():
            raise InputError(f"The real groups have {real[0]:,} and {real[1]:,} samples.", "Ask for no more.")
        if (change == "shallower" and not x.counts) or (change == "rarer" and x.raw.min() < 0):
            needed = "read counts" if change == "shallower" else "counts, shares or amounts"
            raise InputError(f"{change} needs {needed} in X.", "Pass such a table, or choose another change.")


def _adapt(specimen: Specimen, question: str) -> Scenario:
    if "y" not in specimen.tables:
        raise InputError("The scenario planted needs both tables.", "Pass --y.")
    if specimen.nuisance:
        raise InputError(
            "The scenario planted takes no --adjust or --strata, as its changes would break their links too.",
            "Leave them out, or use the scenario pilot.",
        )
    planter = _Planter(specimen, Relations.of(specimen, {side: t.raw for side, t in specimen.tables.items()}))
    group = specimen.group
    sizes = tuple(group.sizes[:2].tolist()) if group and len(group.levels) > 1 else specimen.size // 2
    return replace(
        SCENARIO, generate=planter.generate, check=planter.check, samples=sizes, columns=specimen.columns
    )


SCENARIO = Scenario(
    "planted",
    "A real study, split at random, with a change in B; samples defaults to its groups or halves",
    "test",
    None,
    effect_parameter(0.5, "size of the change, such as the share of B's samples that lose the link", 0, 1),
    (
        Parameter(
            "change",
            "lost-link",
            "what happens to B; only the first two change the association",
            choices=(*OF_ASSOCIATION, *OF_FEATURES, REAL_MARGINS, REAL_UNLINKED),
        ),
        MODULES["y"],
        MODULES["x"],
        Parameter("share", 0.3, "share of the features that become rarer or undetected", 0, 1),
    ),
    transform="auto",
    adapt=_adapt,
)
SCENARIOS = (SCENARIO,)
