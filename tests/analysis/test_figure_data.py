import numpy as np
import pandas
import pytest
from scipy.spatial.distance import pdist, squareform

from kerdaa_cli.analysis import figure_data
from kerdaa_cli.analysis.figure_data import association_axes, ordination
from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study
from kerdaa_cli.plan.drafting import draft
from kerdaa_cli.requests import IndependenceRequest


def plan_of(**inputs):
    plain = {f"{side}_transform": "none" for side in "xy" if side in inputs}
    return draft(load_study(PairedInputs(**inputs, **plain)), IndependenceRequest().settings())


def axes_of(**inputs):
    plan = plan_of(**inputs)
    return association_axes(plan, np.arange(plan.design.size))


def linked(rng, n, p=20):
    latent = rng.normal(size=(n, 1))
    return latent, latent + rng.normal(size=(n, p)), latent + rng.normal(size=(n, p))


def plain_null(rng):
    return {"x": rng.normal(size=(40, 300)), "y": rng.normal(size=(40, 300))}


def adjusted_null(rng):
    covariates = rng.normal(size=(40, 8))
    tables = {side: table + covariates @ rng.normal(size=(8, 300)) for side, table in plain_null(rng).items()}
    return {**tables, "adjust": pandas.DataFrame(covariates, columns=list("abcdefgh"))}


def batched_null(rng):
    batch = np.arange(40) % 8
    return {side: t + 3 * rng.normal(size=(8, 300))[batch] for side, t in plain_null(rng).items()} | {
        "strata": batch
    }


def clustered_null(rng):
    subject = np.arange(60) // 3
    tables = {side: rng.normal(size=(20, 300))[subject] + 0.3 * rng.normal(size=(60, 300)) for side in "xy"}
    return {**tables, "subject": subject}


@pytest.mark.parametrize("null", [plain_null, adjusted_null, batched_null, clustered_null])
def test_independent_wide_tables_show_no_line(null):
    found = [axes_of(**null(np.random.default_rng(seed))) for seed in range(40)]
    assert abs(np.mean([scores.correlation for scores in found])) < 0.15
    assert np.mean([abs(scores.correlation) <= scores.chance for scores in found]) >= 0.85


def test_axes_fitted_in_sample_would_show_a_line_on_the_same_data():
    x, y = (table - table.mean(axis=0) for table in plain_null(np.random.default_rng(0)).values())
    left, _, right = np.linalg.svd(x.T @ y)
    assert np.corrcoef(x @ left[:, 0], y @ right[0])[0, 1] > 0.9


def test_slopes_that_cancel_do_not_become_a_falling_line():
    correlations = []
    for seed in range(20):
        latent, x, y = linked(np.random.default_rng(seed), 24)
        mirrored = axes_of(x=np.vstack([x, x]), y=np.vstack([y, y - 2 * latent]))
        correlations.append(mirrored.correlation)
    assert np.mean(correlations) > -0.3


def test_a_shared_gradient_is_recovered():
    latent, x, y = linked(np.random.default_rng(1), 100)
    scores = axes_of(x=x, y=y)
    assert scores.correlation == pytest.approx(np.corrcoef(scores.x, scores.y)[0, 1])
    assert scores.correlation > 0.9
    assert abs(np.corrcoef(scores.x, latent[:, 0])[0, 1]) > 0.95


def test_one_feature_each_gives_the_features_themselves():
    _, x, y = linked(np.random.default_rng(2), 80, p=1)
    assert axes_of(x=x, y=-y).correlation == pytest.approx(np.corrcoef(x[:, 0], y[:, 0])[0, 1])


def test_euclidean_distances_give_the_picture_of_their_features():
    _, x, y = linked(np.random.default_rng(3), 50)
    by_features, by_distances = axes_of(x=x, y=y), axes_of(x_distances=squareform(pdist(x)), y=y)
    np.testing.assert_allclose(by_distances.x, by_features.x, atol=1e-8)


def test_a_group_without_variation_has_no_axes():
    _, x, y = linked(np.random.default_rng(4), 20)
    x[:10] = 1
    assert association_axes(plan_of(x=x, y=y), np.arange(10)) is None


def test_large_studies_are_thinned_to_their_own_rows(monkeypatch):
    monkeypatch.setattr(figure_data, "AXES_SAMPLES", 30)
    _, x, y = linked(np.random.default_rng(5), 200)
    scores = association_axes(plan_of(x=x, y=y), np.arange(100, 200))
    assert len(set(scores.rows)) == 30 and scores.rows.min() >= 100
    assert scores.correlation > 0.8


def test_ordination_is_principal_components():
    x = np.random.default_rng(6).normal(size=(30, 5)) * [5, 3, 1, 1, 1]
    left, sizes, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    view = ordination(plan_of(x=x))
    np.testing.assert_allclose(np.abs(view.coordinates), np.abs(left * sizes)[:, :2], atol=1e-9)
    np.testing.assert_allclose(view.shares, (sizes**2 / np.sum(sizes**2))[:2])


def test_ordination_is_free_of_covariates():
    rng = np.random.default_rng(7)
    age = rng.normal(size=40)
    view = ordination(plan_of(x=10 * age[:, None] + rng.normal(size=(40, 5)), adjust=age))
    np.testing.assert_allclose(age @ view.coordinates, 0, atol=1e-8)
