"""What a study's design allows to be permuted. Every method draws from here."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.work import spans
from kerdaa_cli.stats.adjustment.correction_kinds import Correction
from kerdaa_cli.stats.permutation.shuffle import Shuffle

MAX_CELLS = 500
SCALED_STRATUM = 10  # samples
REMEMBERED = 1 << 21  # labels
DRAWN_AT_ONCE = 1 << 15  # labels, whose keys stay in the cache
FITTED_STRATUM = 3  # subjects; centring a matched pair would make its two samples mirror images


def numbered(keys: Iterable[Hashable]) -> np.ndarray:
    """Codes from 0, equal where the keys are equal."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys])


def members(codes: np.ndarray) -> list[np.ndarray]:
    """The positions that have each code."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def firsts(codes: np.ndarray) -> np.ndarray:
    """The first position that has each code."""
    return np.unique(codes, return_index=True)[1]


def constant_within(codes: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """For each subject, whether all its samples have one code."""
    return np.bincount(subjects, weights=codes != codes[firsts(subjects)][subjects]) == 0


@dataclass(frozen=True, eq=False)
class Labellings:
    """The observed labelling and its relabellings. A label is a row of `cells`: one level of each factor."""

    observed: np.ndarray
    cells: np.ndarray
    shuffle: Shuffle
    subjects: np.ndarray | None = None
    blocks: np.ndarray | None = None  # with subjects: the samples of one subject and cell, which move as one
    surplus: float = 1  # the observed split's variance over the others', after covariates are removed

    def __len__(self) -> int:
        return len(self.shuffle)

    @property
    def distinct(self) -> int:
        return self.shuffle.distinct

    def rows(self, start: int, stop: int) -> np.ndarray:
        rows = self.shuffle.rows(start, stop)
        if self.subjects is None or self.blocks is None:
            return rows
        return rows.take(self.blocks, axis=1) + rows.take(self.blocks.max() + 1 + self.subjects, axis=1)

    def batch(self, span: slice) -> np.ndarray:
        """`rows` as small integers. A short list is drawn once for all the statistics that use it."""
        if len(self) * len(self.observed) <= REMEMBERED:
            return self._remembered[span]
        return self.rows(span.start, span.stop).astype(np.int16)

    @cached_property
    def _remembered(self) -> np.ndarray:
        return np.concatenate(
            [self.rows(s.start, s.stop) for s in spans(len(self), DRAWN_AT_ONCE // len(self.observed))],
            dtype=np.int16,
        )

    def same_split(self, labels: np.ndarray) -> np.ndarray:
        """For each row, whether it splits the samples as the observed labelling does, under any names."""
        _, starts, own = np.unique(
            self.observed, return_index=True, return_inverse=True
        )  # cells can be empty
        first = starts[own]
        same = (labels[:, :16] == labels[:, first[:16]]).all(axis=1)  # rules out nearly every row cheaply
        same[same] = (labels[same] == labels[same][:, first]).all(axis=1)
        return same

    def smallest_p(self) -> float:
        """Renaming the groups leaves a statistic as it is, so those labellings always tie."""
        if not self.shuffle.exact:
            return 1 / len(self)
        agreement = (self.cells[:, None] == self.cells).sum(axis=2)  # in how many factors
        first = firsts(self.observed)
        observed = agreement[np.ix_(self.observed[first], self.observed[first])]
        batches = (self.rows(span.start, span.stop) for span in spans(len(self), 4096))
        renamed = np.concatenate([batch[self.same_split(batch)][:, first] for batch in batches])
        return sum((agreement[np.ix_(names, names)] == observed).all() for names in renamed) / len(self)


@dataclass(frozen=True, eq=False)
class Orders:
    """The samples' own order and its permutations, which pair each row of X with another row of Y."""

    shuffle: Shuffle
    subjects: np.ndarray
    visits: np.ndarray  # each sample's place within its subject
    samples: np.ndarray  # the sample at each subject and visit

    def __len__(self) -> int:
        return len(self.shuffle)

    @property
    def distinct(self) -> int:
        return self.shuffle.distinct

    def rows(self, start: int, stop: int) -> np.ndarray:
        return self.samples[self.shuffle.rows(start, stop)[:, self.subjects], self.visits]

    def smallest_p(self) -> float:
        return 1 / len(self)


@dataclass(frozen=True, eq=False)
class Design:
    """The structure of `size` samples, and how many permutations to draw. Codes count from 0, with no gap."""

    size: int
    permutations: int
    seed: int = 0
    subjects: np.ndarray | None = None
    strata: np.ndarray | None = None
    covariates: np.ndarray | None = None
    centres_every_stratum: bool = False

    @property
    def restricted(self) -> bool:
        return self.subjects is not None or self.strata is not None

    @property
    def stratum_codes(self) -> np.ndarray:
        return np.zeros(self.size, dtype=int) if self.strata is None else self.strata

    @property
    def subject_codes(self) -> np.ndarray:
        return np.arange(self.size) if self.subjects is None else self.subjects

    def units(self, codes: np.ndarray) -> np.ndarray:
        """The number of subjects, or else samples, that have each code."""
        return np.bincount(codes[firsts(self.subject_codes * (codes.max() + 1) + codes)])

    @cached_property
    def centred_strata(self) -> np.ndarray:
        """The strata whose means are removed. The others are matched sets."""
        if self.strata is None:
            return np.empty(0, dtype=int)
        return np.flatnonzero(
            self.units(self.strata) >= (1 if self.centres_every_stratum else FITTED_STRATUM)
        )

    @cached_property
    def related(self) -> np.ndarray:
        """A code for each subject or matched set, and for each sample that is in neither."""
        if Correction.MATCHED_ENTRIES not in self.corrections:
            return self.subject_codes
        subjects, strata = self.subject_codes, self.stratum_codes
        # A subject goes with the last matched set that it has a sample in.
        sets = -1 - np.arange(subjects.max() + 1)
        matched = ~np.isin(strata, self.centred_strata)
        sets[subjects[matched]] = strata[matched]
        return numbered(sets[subjects].tolist())

    def fitted_strata(self) -> list[np.ndarray]:
        """Their indicator columns, if there are any."""
        return [self.stratum_codes[:, None] == self.centred_strata] if len(self.centred_strata) else []

    @property
    def nuisance_columns(self) -> list[np.ndarray]:
        """All that is projected out."""
        return self.fitted_strata() + ([] if self.covariates is None else [self.covariates])

    @cached_property
    def corrections(self) -> frozenset[Correction]:
        """Those that this design calls for, from any method that has them."""
        sizes = np.empty(0) if self.strata is None else np.bincount(self.strata)
        projects = self.covariates is not None or len(self.centred_strata) > 0
        needs = {
            Correction.SUBJECT_ENTRIES: self.subjects is not None,
            Correction.SUBJECT_DISCOUNT: self.subjects is not None,
            Correction.VISIT_SURPLUS: bool(np.ptp(np.bincount(self.subject_codes))),
            Correction.MATCHED_ENTRIES: (np.delete(sizes, self.centred_strata) > 1).any(),
            Correction.STRATUM_SCALE: (sizes >= SCALED_STRATUM).any(),
            Correction.CLEARED_KERNELS: projects,
            Correction.SPLIT_SURPLUS: projects,
            Correction.WIDENED_NULL: self.covariates is not None,
        }
        return frozenset(correction for correction, needed in needs.items() if needed)

    def take(self, rows: np.ndarray) -> "Design":
        return replace(
            self,
            size=len(rows),
            subjects=None if self.subjects is None else numbered(self.subjects[rows].tolist()),
            strata=None if self.strata is None else numbered(self.strata[rows].tolist()),
            covariates=None if self.covariates is None else self.covariates[rows],
        )

    def blocks(self, cells: np.ndarray) -> np.ndarray:
        """A code for each subject's samples in one cell. Replicates and visits in a period are not apart."""
        return numbered(zip(self.subject_codes.tolist(), cells.tolist(), strict=True))

    def spread(self, units: np.ndarray) -> np.ndarray:
        """A code for each subject or block, equal where they are spread over the strata in equal shares."""
        if self.strata is None:
            return np.zeros(units.max() + 1, dtype=int)
        spreads = (np.unique(self.strata[own], return_counts=True) for own in members(units))
        return numbered((*strata, *(counts // np.gcd.reduce(counts))) for strata, counts in spreads)

    def subject_strata(self) -> np.ndarray:
        return self.spread(self.subject_codes)

    def labellings(self, factors: Sequence[np.ndarray]) -> Labellings:
        """Relabellings of one or more factors.

        Without subjects, labels move within strata. With them, a factor that varies within a subject moves
        among that subject's blocks, and one that does not moves between whole subjects.
        """
        if self.subjects is None:
            cells, observed = observed_cells(factors)
            return Labellings(observed, cells, self._shuffle(observed, self.stratum_codes))
        shape = [int(codes.max()) + 1 for codes in factors]
        limit_cells(math.prod(shape))
        cells = np.indices(shape).reshape(len(shape), -1).T
        fixed = np.array([constant_within(codes, self.subjects) for codes in factors])
        observed = np.ravel_multi_index(tuple(factors), shape)
        between = np.ravel_multi_index(tuple(np.array(factors) * fixed[:, self.subjects]), shape)
        blocks = self.blocks(observed)
        of_block, of_subject = firsts(blocks), firsts(self.subjects)
        within = numbered(zip(self.subjects[of_block].tolist(), self.spread(blocks).tolist(), strict=True))
        among = numbered(zip(self.spread(self.subjects).tolist(), *fixed.tolist(), strict=True))
        shuffle = self._shuffle(
            np.concatenate([(observed - between)[of_block], between[of_subject]]),
            np.concatenate([within, among + within.max() + 1]),
        )
        return Labellings(observed, cells, shuffle, self.subjects, blocks)

    def orders(self) -> Orders:
        """Permutations of Y against X: within strata, and of whole subjects with equally many samples."""
        strata, subjects = self.stratum_codes, self.subject_codes
        visits, samples, blocks = np.zeros(self.size, dtype=int), subjects[:, None], strata
        if self.subjects is not None:
            owned = [own[np.argsort(strata[own], kind="stable")] for own in members(subjects)]
            blocks = numbered(tuple(strata[own].tolist()) for own in owned)
            visits[np.concatenate(owned)] = np.concatenate([np.arange(len(own)) for own in owned])
            samples = np.zeros((len(owned), visits.max() + 1), dtype=int)
            samples[subjects, visits] = np.arange(self.size)
        return Orders(self._shuffle(np.arange(len(blocks)), blocks), subjects, visits, samples)

    def _shuffle(self, values: np.ndarray, blocks: np.ndarray) -> Shuffle:
        shuffle = Shuffle(values, blocks, self.permutations, self.seed)
        if self.restricted and shuffle.distinct == 1:
            raise InputError(
                "The design leaves nothing to permute: each stratum holds a single group, "
                "or no two subjects are alike in their strata and their number of samples.",
                "If each stratum lies in one group, as a cage does, pass it as --subject and not as "
                "--strata. A group that is a single batch cannot be tested.",
            )
        return shuffle


def observed_cells(factors: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The combinations of levels that occur, and each sample's own."""
    if len(factors) == 1:
        cells, observed = np.arange(factors[0].max() + 1)[:, None], factors[0]
    else:
        cells, observed = np.unique(np.column_stack(factors), axis=0, return_inverse=True)
    limit_cells(len(cells))
    return cells, observed.ravel()


def limit_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"The groups and their combinations number {count:,}, and the limit is {MAX_CELLS}.",
            "Check that --group names a column of group labels.",
        )
