"""What a lineage says: its taxa, and the rank of each."""

import re
from collections.abc import Sequence

from kerdaa_cli.errors import InputError

RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species", "strain")
_SYNONYMS = {"superkingdom": "domain", "sgb": "strain"}
_LETTERS = "dkpcofgst"
_PREFIXES = {"sk": 0, **{letter: depth for depth, letter in enumerate(_LETTERS)}}
_PREFIX = re.compile(r"([a-z]{1,2})__")
# Stricter than a separator: the names of lipids and of ambiguous peaks have those too.
_PLAIN_LINEAGE = re.compile(
    r"[pcofgs]__|(d|s?k)__[^;|]*[;|] ?[kp]__|(\w+__)?(Bacteria|Archaea|Eukaryota|Fungi|cellular organisms)"
    r"(\(\d+\))?[;|]",
    re.IGNORECASE,
)
# The codes of nomenclature give these ranks their endings, which show whether places are ranks.
_ENDINGS = {"ales": RANKS.index("order"), "aceae": RANKS.index("family")}
_ROOTS = ("root", "cellular organisms")
_MISPLACED = 0.05  # the share of lineages that may be so. Databases fill empty ranks with the name above.

Lineage = tuple[str, ...]


def rank_of(name: str) -> str | None:
    rank = name.strip().lower()
    return _SYNONYMS.get(rank, rank if rank in RANKS else None)


def rank_named(name: str) -> str:
    if rank := rank_of(name):
        return rank
    raise InputError(f'--rank cannot be "{name}".', f"Choose from: {', '.join(RANKS)}.")


def lineage_of(ranks: Sequence[str], taxa: Sequence[str]) -> str:
    """One lineage, from taxa and the names of their ranks. Clades and empty ranks are left out."""
    known = ((rank_of(rank), taxon) for rank, taxon in zip(ranks, taxa, strict=True))
    found = sorted((RANKS.index(rank), _PREFIX.sub("", taxon, 1)) for rank, taxon in known if rank)
    return ";".join(f"{_LETTERS[depth]}__{taxon}" for depth, taxon in found if taxon not in ("", "NA"))


def has_lineages(names: Sequence[str]) -> bool:
    text = " ".join(names)
    return ";" in text or "|" in text or "__" in text


def is_plain_lineage(name: str) -> bool:
    return bool(_PLAIN_LINEAGE.match(name))


def are_taxa(names: Sequence[str]) -> bool:
    """Whether most names are plainly lineages."""
    return has_lineages(names) and 2 * sum(map(is_plain_lineage, names)) > len(names)


def split(text: str) -> Lineage:
    """A lineage's taxa, without confidence values and empty lowest ranks."""
    parts = [part.strip() for part in re.split(r"[;|]", re.sub(r"\(\d+\)(?= *([;|]|$))", "", text))]
    while parts and (parts[-1] in ("", "NA") or parts[-1].endswith("__")):
        parts.pop()
    return tuple(parts)


def depths(lineages: Sequence[Lineage], name: str) -> list[list[int | None]]:
    """Each taxon's position in RANKS, or None for a clade. Doubtful places are refused."""
    bare = [lineage for lineage in lineages if lineage and not any(map(_PREFIX.match, lineage))]
    misplaced = [lineage for lineage in bare if _has_clades(lineage)]
    if len(misplaced) > _MISPLACED * len(lineages):
        raise InputError(
            f'{name}: lineages such as "{";".join(misplaced[0])[:150]}" hold clades or skip ranks, '
            "so a taxon's place does not tell its rank.",
            "Give annotations with a column for each rank, or lineages with prefixes, as in p__Bacillota.",
        )
    return list(map(_depths, lineages))


def _has_clades(lineage: Lineage) -> bool:
    if len(lineage) >= len(RANKS) or lineage[0].lower() in _ROOTS:
        return True
    for ending, depth in _ENDINGS.items():
        places = [place for place, taxon in enumerate(lineage, 1) if taxon.endswith(ending)]
        if places and places[0] != depth:
            return True
    return False


def _depths(lineage: Lineage) -> list[int | None]:
    found = [_PREFIXES.get(match[1]) if (match := _PREFIX.match(taxon)) else None for taxon in lineage]
    # Taxa after the last prefix, such as "Other", take the next ranks. Without any, the first is a kingdom.
    last = max((place for place, taxon in enumerate(lineage) if _PREFIX.match(taxon)), default=-1)
    start = found[last] if last >= 0 else 0
    if start is not None:
        found[last + 1 :] = range(start + 1, start + len(lineage) - last)
    return found
