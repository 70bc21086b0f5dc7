"""The default test finds a changed module, names it, and is fooled by no other kind of difference."""

import numpy as np
import pandas as pd
import pytest

import kerdaa_cli as kerdaa
from tests.validity import NULLS, assert_valid

RAW = {"x_transform": "none", "y_transform": "none", "permutations": 199}
GROUP = np.repeat(["control", "case"], 60)
PLANTED = {f"m{number}" for number in range(8)}


def with_a_module(seed, link=(1, 0)):
    """Eight related metabolites follow the taxa in controls alone. Eight more follow them in everyone."""
    rng = np.random.default_rng(seed)
    drivers, own = rng.normal(size=(2, 2, 120, 1))
    x, y = rng.normal(size=(2, 120, 30))
    x[:, :10] += 1.5 * drivers[0]
    x[:, 10:20] += 1.5 * drivers[1]
    share = np.repeat(link, 60)[:, None]
    y[:, :8] += 1.5 * (share * drivers[0] + np.sqrt(1 - share**2) * own[0])
    y[:, 8:16] += 1.5 * drivers[1]
    return pd.DataFrame(x).add_prefix("t"), pd.DataFrame(y).add_prefix("m")


def run(x, y, group=GROUP, **options):
    return kerdaa.differential_association(x, y, group, **RAW | options)


@pytest.mark.parametrize("seed", range(3))
def test_a_lost_module_is_named_with_each_group_s_link(seed):
    result = run(*with_a_module(seed))
    change = next(change for change in result.changes if change["y_features"])
    assert len(change["y_features"]) >= 4
    assert {name for change in result.changes for name in change["y_features"]} <= PLANTED
    links = {group: abs(link) for group, link in change["links"].items()}
    assert links["control"] > 0.6 > 0.35 > links["case"]
    assert all(change["lower"][g] < change["links"][g] < change["upper"][g] for g in links)
    assert result.p_value <= change["p_familywise"] <= 0.05


def test_changes_are_listed_exactly_when_the_test_finds_one():
    results = [run(*with_a_module(seed, (1, 0.8))) for seed in range(25)]
    assert {bool(result.changes) for result in results} == {False, True}
    assert all(bool(result.changes) == (result.p_value <= 0.05) for result in results)


def test_a_change_that_no_feature_shows_alone_is_of_the_whole_table():
    made = (kerdaa.simulate("groups", samples=100, features=60, effect=0.3, seed=seed) for seed in range(10))
    results = [run(study.x, study.y, study.metadata["group"]) for study in made]
    spread = [
        r for r in results if r.changes and r.changes[0]["x_features"] == r.changes[0]["y_features"] == []
    ]
    assert len(spread) >= 3
    for result in spread:
        assert result.changes[0]["links"] == {
            effect["group"]: effect["estimate"] for effect in result.effects
        }


@pytest.mark.parametrize("seed", range(8))
def test_the_groups_associations_differ_as_the_strength_says(seed):
    result = run(*with_a_module(seed, (0.7, 0.7)))
    first, second = (effect["estimate"] for effect in result.effects)
    assert np.sign(first - second) == np.sign(result.results[0]["statistic"])


def test_the_association_is_on_the_scale_of_a_correlation():
    made = kerdaa.simulate("groups", samples=600, features=1, effect=0.7)
    result = run(made.x, made.y, made.metadata["group"], permutations=0)
    assert [effect["estimate"] for effect in result.effects] == pytest.approx([0, 0.6], abs=0.15)
    assert all(0 < effect["upper"] - effect["lower"] < 0.3 for effect in result.effects)
    assert [row["p_source"] for row in result.results] == ["normal"] * 3


def test_each_feature_s_own_distribution_in_each_group_changes_nothing():
    x, y = with_a_module(0)
    moved = y.copy()
    moved[GROUP == "case"] = np.exp(y * np.linspace(0.2, 3, 30)) + 5
    assert run(x, moved).to_frame().equals(run(x, y).to_frame())


def sine(rng):
    x = rng.normal(size=(60, 4))
    return x, np.sin(2 * x), np.arange(60) < 20


def related_in_one_group(rng):
    x, y = rng.normal(size=(2, 60, 15))
    x[20:], y[20:] = (table[20:] + rng.normal(size=(40, 1)) for table in (x, y))
    return x, y, np.arange(60) < 20


def undetected_in_one_group(rng):
    x, noise = rng.normal(size=(2, 60, 6))
    return x, (x + 0.5 * noise).clip(np.where(np.arange(60) < 30, 0.3, -9)[:, None]), np.arange(60) < 30


def strongly_linked_in_a_small_group(rng):
    x, noise = rng.normal(size=(2, 48, 20))
    return x, x + 0.7 * noise, np.arange(48) < 8


@pytest.mark.parametrize(
    "null", [sine, related_in_one_group, undetected_in_one_group, strongly_linked_in_a_small_group]
)
def test_no_row_is_fooled(null):
    results = [run(*null(np.random.default_rng(seed)), permutations=99).results for seed in range(NULLS)]
    for rows in zip(*results, strict=True):
        assert_valid(row["p_value"] for row in rows)


def by_cells(seed, correlations, size=40):
    """Diet by visit, with a correlation in each cell."""
    rng, rho = np.random.default_rng(seed), np.repeat(np.ravel(correlations), size)[:, None]
    x, noise = rng.normal(size=(2, len(rho), 5))
    factors = pd.DataFrame(
        np.repeat(np.argwhere(np.ones_like(correlations)), size, axis=0), columns=["diet", "visit"]
    )
    return x, rho * x + np.sqrt(1 - rho**2) * noise, factors


@pytest.mark.parametrize(
    ("correlations", "real"),
    [([[0, 0], [0.7, 0.7]], "diet"), ([[0, 0.7], [0, 0.7]], "visit"), ([[0, 0.7], [0.7, 0]], "diet:visit")],
)
def test_each_term_of_two_factors_answers_its_own_question(correlations, real):
    result = run(*by_cells(0, correlations))
    terms = {row["term"]: row["p_value"] for row in result.results if "term" in row}
    assert list(terms) == ["diet", "visit", "diet:visit"]
    assert [term for term, p in terms.items() if p <= 0.01] == [real]
    assert result.p_value <= 0.01
    assert real in {change.get("term") for change in result.changes}


def test_a_steady_change_along_a_number_is_found_and_a_drift_of_the_features_is_not():
    age = np.linspace(0, 1, 90)[:, None]

    def p_value(seed, slope):
        x, noise = np.random.default_rng(seed).normal(size=(2, 90, 5))
        rho = 0.4 + slope * (age - 0.5)
        drifted = ((1 + age) * table + 4 * age**2 for table in (x, rho * x + np.sqrt(1 - rho**2) * noise))
        return kerdaa.differential_association(
            *drifted, along=age[:, 0], **RAW | {"permutations": 99}
        ).p_value

    assert p_value(0, 1.1) == 0.01
    assert_valid(p_value(seed, 0) for seed in range(NULLS))


def test_a_panel_that_one_group_mostly_lacks_is_no_change():
    def p_value(seed):
        rng = np.random.default_rng(seed)
        x, y = rng.normal(size=(80, 6)) + 0.5 * rng.normal(size=(2, 80, 6))
        y[rng.random(80) < np.repeat([0.1, 0.6], 40), :4] = np.nan
        return run(x, y, np.arange(80) < 40, missing="unmeasured", permutations=99).p_value

    assert_valid(map(p_value, range(NULLS)))
