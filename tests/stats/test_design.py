from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from kerdaa_cli.errors import InputError
from kerdaa_cli.stats.permutation.design import Design, constant_within, members
from kerdaa_cli.stats.permutation.shuffle import Shuffle

VALUES, BLOCKS = np.array([2, 0, 1, 0, 1, 0, 1, 5]), np.array([0, 1, 0, 0, 1, 0, 1, 2])


def everything(draws):
    return draws.rows(0, len(draws))


def test_enumeration_gives_each_arrangement_once_and_the_observed_first():
    rows = everything(Shuffle(VALUES, BLOCKS, 35, 0))
    assert len(rows) == len(np.unique(rows, axis=0)) == 12 * 3
    assert rows[0].tolist() == VALUES.tolist()
    for own in members(BLOCKS):
        assert (np.sort(rows[:, own]) == np.sort(VALUES[own])).all()


def test_random_arrangements_are_uniform():
    counts = Counter(map(tuple, Shuffle(VALUES, BLOCKS, 10, 0).rows(1, 7201)))
    assert set(counts) == set(map(tuple, everything(Shuffle(VALUES, BLOCKS, 99, 0))))
    assert chisquare(list(counts.values())).pvalue > 1e-4


@given(st.integers(1, 29), st.sampled_from([30, 99]))
def test_arrangements_do_not_depend_on_the_batches(cut, permutations):
    shuffle = Shuffle(VALUES, BLOCKS, permutations, 3)
    assert np.array_equal(np.vstack([shuffle.rows(0, cut), shuffle.rows(cut, 30)]), shuffle.rows(0, 30))


def test_whole_subjects_of_any_size_are_relabelled():
    subjects = np.repeat(np.arange(6), [1, 2, 3, 4, 2, 1])
    labellings = Design(13, 999, subjects=subjects).labellings([(subjects > 2) * 1])
    assert len(labellings) == 20
    assert all(constant_within(row, subjects).all() for row in everything(labellings))
    assert labellings.smallest_p() == 2 / 20


def test_paired_labels_stay_within_their_subjects_and_lone_samples_trade_places():
    subjects, visit = np.array([0, 0, 1, 1, 2, 2, 3, 4]), np.array([0, 1, 1, 0, 0, 1, 0, 1])
    rows = everything(Design(8, 999, subjects=subjects).labellings([visit]))
    assert len(rows) == 2**3 * 2
    assert (rows.reshape(-1, 4, 2).sum(axis=2) == 1).all()


def test_one_factor_moves_between_subjects_and_one_within():
    subjects, visit = np.repeat(np.arange(4), 2), np.tile([0, 1], 4)
    labellings = Design(8, 999, subjects=subjects).labellings([subjects // 2, visit])
    levels = labellings.cells[everything(labellings)].reshape(-1, 4, 2, 2)
    assert len(np.unique(levels, axis=0)) == 6 * 2**4
    assert (levels[:, :, 0, 0] == levels[:, :, 1, 0]).all()
    assert (levels[:, :, 0, 1] != levels[:, :, 1, 1]).all()


def test_subjects_are_exchanged_within_their_stratum():
    subjects = np.repeat(np.arange(6), [1, 2, 3, 1, 2, 2])
    groups, strata = np.array([0, 0, 1, 0, 1, 1])[subjects], subjects // 3
    rows = everything(Design(11, 999, subjects=subjects, strata=strata).labellings([groups]))
    assert len(rows) == 9
    assert (rows[:, [0, 1, 3]].sum(axis=1) == 1).all()


def test_rows_of_y_move_among_subjects_of_equal_size_in_order():
    subjects = np.array([0, 1, 0, 1, 2, 3, 4, 4, 4])
    rows = everything(Design(9, 999, subjects=subjects).orders())
    assert sorted(rows.tolist()) == [
        [0, 1, 2, 3, 4, 5, 6, 7, 8],
        [0, 1, 2, 3, 5, 4, 6, 7, 8],
        [1, 0, 3, 2, 4, 5, 6, 7, 8],
        [1, 0, 3, 2, 5, 4, 6, 7, 8],
    ]


def test_a_group_that_is_the_stratum_is_refused():
    groups = np.repeat([0, 1], 5)
    with pytest.raises(InputError, match="nothing to permute"):
        Design(10, 99, strata=groups).labellings([groups])
