"""Lineages: pick one rank from a table that stacks them all, or sum features to a rank."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kerdaa_cli.data.study import Measured
from kerdaa_cli.errors import InputError, listed

RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species", "strain")
_LETTERS = {"d": 0, **{letter: depth for depth, letter in enumerate("kpcofgst")}}
# Stricter than a separator: the names of lipids and of ambiguous peaks have those too.
_PLAIN_LINEAGE = re.compile(
    r"[pcofgs]__|[dk]__[^;|]*[;|] ?[kp]__|(\w+__)?(Bacteria|Archaea|Eukaryota|Fungi)(\(\d+\))?[;|]"
)

Lineage = tuple[str, ...]


def rank_named(name: str) -> str:
    rank = {"domain": "kingdom", "sgb": "strain"}.get(name.strip().lower(), name.strip().lower())
    if rank not in RANKS:
        raise InputError(f'--rank cannot be "{name}".', f"Choose from: {', '.join(RANKS)}.")
    return rank


def at_rank(table: Measured, rank: str | None, taxonomy: Sequence[str] | None) -> Measured:
    """The table with each read counted once, at `rank` if it has lineages.

    `taxonomy` holds the features' lineages where their names are not.
    """
    names = table.features
    if taxonomy is None and not has_lineages(names):
        return table
    lineages = [_split(name) for name in names]
    if inner := _inner_nodes(lineages, table.values):
        if rank is None:
            kept = [lineage not in inner for lineage in lineages]
            note = f"{table.source.name} stacks ranks, so only its lowest taxa are used. See --rank."
            table = replace(table, notes=(*table.notes, note))
            return replace(table.keep(np.array(kept), "a sum of lower taxa"), shares=True)
        depths = np.array([_depths(lineage)[-1] if lineage else -1 for lineage in lineages])
        _require_rank(table, rank, set(depths.tolist()))
        table = table.keep(depths == RANKS.index(rank), f"not at the rank {rank}")
        return replace(table, shares=True, rank=rank)
    if rank is None:
        return table
    texts = names if taxonomy is None else taxonomy
    lineages = [_split(text) for text in texts]
    if taxonomy is None and 2 * sum(len(parts) > 2 or "__" in "".join(parts) for parts in lineages) < len(
        names
    ):
        return table
    return _summed(table, rank, lineages, "|" if any("|" in text for text in texts) else ";")


def has_lineages(names: Sequence[str]) -> bool:
    text = " ".join(names)
    return ";" in text or "|" in text or "__" in text


def are_taxa(names: Sequence[str]) -> bool:
    """Whether most names are plainly lineages."""
    return 2 * sum(map(bool, map(_PLAIN_LINEAGE.match, names))) > len(names)


def require_ranked(tables: Sequence[Measured], rank: str | None) -> None:
    """Refuse a rank that applied to no table."""
    if rank and not any(table.rank for table in tables):
        names = " or ".join(table.source.name for table in tables)
        raise InputError(
            f"--rank {rank} needs lineages, and there are none in {names}.",
            "Name the features like k__Bacteria;p__Firmicutes, add a taxonomy column, or drop --rank.",
        )


def _split(text: str) -> Lineage:
    """A lineage's taxa, without confidence values and empty lowest ranks."""
    parts = [re.sub(r" ?\(\d+\)$", "", part.strip()) for part in re.split(r"[;|]", text)]
    while parts and (parts[-1] in ("", "NA") or parts[-1].endswith("__")):
        parts.pop()
    return tuple(parts)


def _depths(lineage: Lineage) -> list[int]:
    """Each taxon's position in RANKS: from its prefix, or else from its place."""
    return [
        _LETTERS.get(part[0], place) if part[1:3] == "__" else place for place, part in enumerate(lineage)
    ]


def _inner_nodes(lineages: Sequence[Lineage], values: np.ndarray) -> set[Lineage]:
    """The lineages that hold the sums of others. There are none unless the table is stacked.

    A table of one rank also has short lineages, for the reads that went no deeper, but those are no sums.
    """
    columns = {lineage: column for column, lineage in enumerate(lineages) if lineage}
    children: dict[Lineage, list[int]] = {}
    for lineage, column in columns.items():
        above = (lineage[:length] for length in range(len(lineage) - 1, 0, -1))
        if parent := next((ancestor for ancestor in above if ancestor in columns), None):
            children.setdefault(parent, []).append(column)
    if 2 * sum(map(len, children.values())) < len(columns):
        return set()
    rounding = 1e-4 * np.fmax.reduce(np.abs(values), axis=None)
    exceeded = sum(
        bool((0.99 * values[:, below].sum(axis=1) > values[:, columns[parent]] + rounding).any())
        for parent, below in children.items()
    )
    return set(children) if exceeded <= 0.1 * len(children) else set()


def _require_rank(table: Measured, rank: str, depths: set[int]) -> None:
    if RANKS.index(rank) not in depths:
        present = [name for depth, name in enumerate(RANKS) if depth in depths]
        raise InputError(
            f"{table.source.name} has no taxa at the rank {rank}.",
            f"Its ranks are: {listed(present) or 'none'}. Change or drop --rank.",
        )


def _summed(table: Measured, rank: str, lineages: Sequence[Lineage], separator: str) -> Measured:
    """Features summed by their lineage down to `rank`. One that stops higher up keeps what it has."""
    members: dict[str, list[int]] = {}
    present: set[int] = set()
    for column, lineage in enumerate(lineages):
        depths = _depths(lineage)
        present.update(depths)
        upper = separator.join(
            part for part, depth in zip(lineage, depths, strict=True) if depth <= RANKS.index(rank)
        )
        members.setdefault(separator.join(_split(upper)) or "Unassigned", []).append(column)
    _require_rank(table, rank, present)
    if (table.values < 0).any():
        raise InputError(
            f"{table.source.name} has negative values, so its features cannot be summed to a rank.",
            "Pass counts or shares, or drop --rank.",
        )
    values = np.column_stack([table.values[:, columns].sum(axis=1) for columns in members.values()])
    return replace(
        table, values=values, features=tuple(members), below=None, lineages=None, shares=True, rank=rank
    )
