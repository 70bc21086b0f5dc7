"""Pick one rank from a table that stacks them all, or sum features to a rank."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from kerdaa_cli.data.naming.lineages import RANKS, Lineage, depths, has_lineages, split
from kerdaa_cli.data.study import Holds, Measured
from kerdaa_cli.errors import InputError, listed

_WHOLE = 0.995  # a share of the reads that rounds to all of them


def at_rank(table: Measured, rank: str | None) -> Measured:
    """The table with each read counted once, at `rank` if it has lineages."""
    if table.holds is Holds.AMOUNTS or not table.labelled:
        return table
    if has_lineages(table.feature_ids):
        lineages = [split(name) for name in table.feature_ids]
        if inner := _inner_nodes(lineages, table.values):
            return _unstacked(table, rank, lineages, inner)
    texts = lineages_of(table) if rank else None
    if not rank or not texts:
        return table
    if (table.values < 0).any():
        raise InputError(
            f"{table.source.name} has negative values, so its features cannot be summed to a rank.",
            "Pass counts or shares, or drop --rank.",
        )
    members: dict[str, list[int]] = {}
    separator = "|" if any("|" in text for text in texts) else ";"
    for column, (lineage, _) in enumerate(down_to(rank, texts, table.source.name)):
        members.setdefault(separator.join(lineage) or "Unassigned", []).append(column)
    values = np.column_stack(
        [table.values[:, columns].sum(axis=1, dtype=float) for columns in members.values()]
    )
    names = tuple(members)
    return Measured(table.source, values, names, names, table.dropped, table.notes, Holds.SHARES, rank)


def lineages_of(table: Measured) -> Sequence[str] | None:
    """The features' lineages: from their annotations, or else their IDs if most are lineages."""
    if table.lineages or not has_lineages(table.feature_ids):
        return table.lineages
    lineages = sum("__" in name or len(split(name)) > 2 for name in table.feature_ids)
    return table.feature_ids if 2 * lineages >= len(table.feature_ids) else None


def down_to(rank: str, texts: Sequence[str], name: str) -> list[tuple[Lineage, bool]]:
    """Each lineage as far as `rank`, and whether it gets there. One that stops higher keeps what it has."""
    distinct = {text: split(text) for text in dict.fromkeys(texts)}
    ranks = depths(list(distinct.values()), name)
    wanted = _depth(rank, {depth for own in ranks for depth in own}, name)
    cut = {}
    for (text, lineage), own in zip(distinct.items(), ranks, strict=True):
        upper = [
            (taxon, depth) for taxon, depth in zip(lineage, own, strict=True) if depth in range(wanted + 1)
        ]
        taxa = split(";".join(taxon for taxon, _ in upper))
        cut[text] = taxa, bool(taxa) and upper[len(taxa) - 1][1] == wanted
    return [cut[text] for text in texts]


def require_ranked(tables: Sequence[Measured], rank: str | None) -> None:
    """Refuse a rank that applied to no table."""
    if rank and not any(table.rank for table in tables):
        names = " or ".join(table.source.name for table in tables)
        raise InputError(
            f"--rank {rank} needs lineages, and there are none in {names}.",
            "Pass them as --x-annotations, name the features like k__Bacteria;p__Firmicutes, or drop --rank.",
        )


def _depth(rank: str, present: set[int | None], name: str) -> int:
    """The rank's position in RANKS. Lineages with only one of the top two ranks answer to either name."""
    depth = RANKS.index(rank)
    if depth not in present and depth < 2 and 1 - depth in present:
        return 1 - depth
    if depth not in present:
        ranks = [other for place, other in enumerate(RANKS) if place in present]
        raise InputError(
            f"{name} has no taxa at the rank {rank}.",
            f"Its ranks are: {listed(ranks, 9) or 'none'}. Choose one.",
        )
    return depth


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
    rounding = 1e-4 * np.fmax.reduce(values, axis=None)
    exceeded = sum(
        bool((0.99 * values[:, below].sum(axis=1) > values[:, columns[parent]] + rounding).any())
        for parent, below in children.items()
    )
    return set(children) if exceeded <= 0.1 * len(children) else set()


def _unstacked(table: Measured, rank: str | None, lineages: list[Lineage], inner: set[Lineage]) -> Measured:
    """One rank of a stacked table, or its lowest taxa, with a note of how many reads that keeps."""
    name = table.source.name
    assigned = np.array([[taxon.lower() for taxon in lineage] != ["unclassified"] for lineage in lineages])
    table, lineages = table.keep(assigned, "unassigned reads"), list(compress(lineages, assigned))
    if rank is None:
        kept, reason = np.array([lineage not in inner for lineage in lineages]), "a sum of lower taxa"
    else:
        lowest = [own[-1] if own else None for own in depths(lineages, name)]
        wanted = _depth(rank, set(lowest), name)
        kept, reason = np.array([depth == wanted for depth in lowest]), f"not at the rank {rank}"
    tops = [not any(lineage[:length] in inner for length in range(len(lineage))) for lineage in lineages]
    totals = np.nansum(table.values, axis=0, dtype=float)
    share = totals[kept].sum() / totals[tops].sum() if totals[tops].any() else 1
    notes = [] if rank else [f"{name} stacks ranks, so only its lowest taxa are used. See --rank."]
    if share < _WHOLE:
        notes.append(
            f"{name}: {f'the rank {rank} keeps' if rank else 'its lowest taxa keep'} {share:.0%} of the "
            "classified reads. The others were assigned only to higher taxa."
        )
    return replace(table.keep(kept, reason), holds=Holds.SHARES, rank=rank, notes=(*table.notes, *notes))
