"""The sets of features that `scan --sets` names: from a file, a mapping, an annotation or a rank."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kerdaa_cli.data.formats.cells import MISSING_WORDS, folded
from kerdaa_cli.data.formats.paths import from_home, split_worksheet
from kerdaa_cli.data.naming.annotations import SEVERAL
from kerdaa_cli.data.naming.lineages import rank_of
from kerdaa_cli.data.naming.set_files import read_sets
from kerdaa_cli.data.naming.taxonomy import down_to, lineages_of
from kerdaa_cli.data.study import Measured, Table
from kerdaa_cli.errors import InputError, listed


@dataclass(frozen=True)
class FeatureSets:
    members: Mapping[str, tuple[str, ...]]  # of each set, as they were named
    columns: Mapping[str, list[int]]  # of each set in the table, in order; empty if it has none there
    missing: Mapping[str, tuple[str, ...]]  # each set's members that the table lacks, or has dropped

    @property
    def all_missing(self) -> list[str]:
        return list(dict.fromkeys(member for members in self.missing.values() for member in members))


def feature_sets(source: str | os.PathLike[str] | Mapping[Any, Iterable[Any]], table: Table) -> FeatureSets:
    """Each set's columns in the table. A member is a feature's name or, failing that, its ID."""
    assert table.read is not None
    members = _described(source, table.read) if _is_name(source) else read_sets(source)
    places: dict[str, list[int]] = {}
    for column, feature in enumerate(table.feature_ids):
        places.setdefault(feature, []).append(column)
    for column, (name, feature) in enumerate(zip(table.features, table.feature_ids, strict=True)):
        # Features that share a name answer to it together.
        if name != feature and name.endswith(f" ({feature})"):
            places.setdefault(name.removesuffix(f" ({feature})"), []).append(column)
    places |= {name: [column] for column, name in enumerate(table.features)}
    sets = FeatureSets(
        members,
        {
            name: sorted({column for one in own for column in places.get(one, ())})
            for name, own in members.items()
        },
        {name: tuple(one for one in own if one not in places) for name, own in members.items()},
    )
    if not any(sets.columns.values()):
        raise InputError(
            f"No member of the sets is a feature of {table.source.name}. "
            f"The sets name {listed(sets.all_missing, 3)}, and the table has {listed(table.features, 3)}.",
            "Use the table's names or IDs in the sets, and check that --by names the right table.",
        )
    return sets


def _is_name(source: Any) -> bool:
    return (
        isinstance(source, str)
        and source != "-"
        and not os.path.lexists(from_home(split_worksheet(source)[0]))
    )


def _described(wanted: Any, table: Measured) -> dict[str, tuple[str, ...]]:
    """The features that share a value of an annotation, or a taxon at a rank."""
    column: Sequence[str] | None = next(
        (cells for title, cells in table.annotations.items() if folded(title) == folded(wanted)), None
    )
    lineages = lineages_of(table)
    if column is None and lineages and (rank := rank_of(wanted)):
        column = _taxa(rank, lineages, table.source.name)
    if column is None:
        known = [*table.annotations, *(["a rank such as family"] if lineages else [])]
        raise InputError(
            f"{wanted}: no such file, and {table.source.name} has no annotation or rank of that name.",
            (f"It has: {listed(known, 20)}. " if known else "It has no annotations. ")
            + "Check the path, --by and --x-annotations or --y-annotations.",
        )
    sets: dict[str, list[str]] = {}
    for feature, cell in zip(table.features, column, strict=True):
        for name in cell.split(SEVERAL):
            if name not in MISSING_WORDS:
                sets.setdefault(name, []).append(feature)
    if not sets:
        raise InputError(
            f'{table.source.name}: "{wanted}" is empty for every feature.', "Choose another --sets."
        )
    return {name: tuple(features) for name, features in sets.items()}


def _taxa(rank: str, lineages: Sequence[str], name: str) -> list[str]:
    """Each feature's taxon at the rank, with its lineage if another has the same name."""
    cut = [lineage if reached else () for lineage, reached in down_to(rank, lineages, name)]
    namesakes = Counter(lineage[-1:] for lineage in set(cut))
    return [";".join(lineage if namesakes[lineage[-1:]] > 1 else lineage[-1:]) for lineage in cut]
