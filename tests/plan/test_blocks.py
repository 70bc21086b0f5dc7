"""Samples that share a subject and a group, or a cage, are not independent."""

import numpy as np
import pytest

import kerdaa_cli as kerdaa
from kerdaa_cli import InputError
from kerdaa_cli.stats.permutation.design import Design, constant_within
from tests.validity import NULLS, assert_valid


def replicated(seed, subjects=12, replicates=(3, 3)):
    """Each subject has one aliquot in each group, which is measured several times."""
    rng, aliquot = np.random.default_rng(seed), np.repeat(np.arange(2 * subjects), replicates * subjects)
    x, y = rng.normal(size=(2, 2 * subjects, 6))[:, aliquot] + rng.normal(0, 0.2, (2, len(aliquot), 6))
    return {"x": x, "y": y, "group": aliquot % 2, "subject": aliquot // 2}


def test_an_aliquot_s_replicates_move_as_one():
    aliquot = np.repeat(np.arange(8), 3)
    labellings = Design(24, 99, subjects=aliquot // 2).labellings([aliquot % 2])
    rows = labellings.rows(0, len(labellings))
    assert len({tuple(row) for row in rows}) == len(rows) == 2**4
    assert all(constant_within(row, aliquot).all() for row in rows)


@pytest.mark.parametrize("subjects", [12, 20])
def test_replicates_are_no_change_of_association(subjects):
    studies = (replicated(seed, subjects) for seed in range(NULLS))
    assert_valid(kerdaa.differential_association(**study, permutations=99).p_value for study in studies)


def test_few_subjects_replicates_are_averaged():
    study = replicated(0)
    means = {name: study[name].reshape(24, 3, -1).mean(axis=1) for name in "xy"}
    expected = kerdaa.differential_association(
        **means, group=study["group"][::3], subject=study["subject"][::3]
    )
    assert kerdaa.differential_association(**study).p_value == expected.p_value


def test_replicates_are_evened_within_subjects():
    study = replicated(0, replicates=(4, 1))
    result = kerdaa.ksample(study["x"], study["group"], subject=study["subject"], permutations=9)
    assert result.study.groups[0].sizes.tolist() == [12, 12]


def test_cages_inside_groups_are_subjects():
    cage = np.repeat(list("abcdefgh"), 5)
    x = np.random.default_rng(0).normal(size=(40, 3))
    with pytest.raises(InputError, match="pass --subject adjust in place of --adjust"):
        kerdaa.ksample(x, cage < "e", adjust=cage)
    with pytest.raises(InputError, match="as --subject and not as --strata"):
        kerdaa.ksample(x, cage < "e", strata=cage)
