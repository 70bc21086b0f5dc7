import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kerdaa_cli.errors import InputError
from kerdaa_cli.simulation.scenarios import SCENARIOS, configure
from kerdaa_cli.simulation.shapes import SHAPES
from tests.simulation.studies import SYNTHETIC

MANY = 20_000
DESIGNS = ["groups", "subjects", "paired", "mixed", "batches", "covariates"]


def draw(name, seed=0, **values):
    return configure(name, **values).draw(np.random.default_rng(seed))


def split(values, codes):
    return [values[codes == code] for code in np.unique(codes)]


def means(values, codes):
    return np.array([part.mean(axis=0) for part in split(values, codes)])


def cross(x, y):
    return np.corrcoef(x.T, y.T)[: x.shape[1], x.shape[1] :]


def cross_by(study, codes):
    return [cross(x, y) for x, y in zip(split(study.x, codes), split(study.y, codes), strict=True)]


def sides(centres):
    return np.linalg.norm(centres[[0, 0, 1]] - centres[[1, 2, 2]], axis=1)


@pytest.mark.parametrize("name", SYNTHETIC)
def test_seed_decides_the_draw_even_in_another_process(name):
    shipped = pickle.loads(pickle.dumps(configure(name)))
    first, again = draw(name), shipped.draw(np.random.default_rng(0))
    assert_array_equal(first.x, again.x)
    assert_array_equal(first.y, again.y)
    assert not np.array_equal(first.x, draw(name, seed=1).x)


@pytest.mark.parametrize("name", SYNTHETIC)
def test_defaults_are_in_range_and_give_what_the_question_needs(name):
    scenario, study = SCENARIOS[name], draw(name)
    assert all(one.read(str(one.default)) == one.default for one in (scenario.effect, *scenario.parameters))
    assert (study.y is None) == (scenario.question == "ksample")
    assert (study.group is None) == (scenario.question == "hsic")


@pytest.mark.parametrize("name", SYNTHETIC)
def test_each_end_of_each_range_is_drawn_or_refused(name):
    scenario = SCENARIOS[name]
    for one in (scenario.effect, *scenario.parameters):
        for value in one.choices or (one.low, min(one.high, 1000)):
            try:
                study = draw(name, samples=2, **{one.name: value})
            except InputError:
                continue
            parts = [part for part in (study.x, study.y, *study.factors) if part is not None]
            assert all(np.isfinite(part).all() and len(part) == len(study.x) for part in parts)


@pytest.mark.parametrize("samples", [(5, 6, 7), "5/6/7", ["5", 6.0, 7], np.array([5, 6, 7])])
@pytest.mark.parametrize("name", ["groups", "gaussian-all", "rotated", "microbiome"])
def test_one_size_for_each_group(name, samples):
    assert np.bincount(draw(name, samples=samples).group).tolist() == [5, 6, 7]


@pytest.mark.parametrize(
    ("name", "rhos", "undo"),
    [
        ("song-wu-normal", (0, 0.5), np.asarray),
        ("song-wu-lognormal", (0, 0.5), np.log),
        ("song-wu-case1", (0.4, 0.9), np.asarray),
        ("song-wu-case2", (0.4, 0.9), np.log),
    ],
)
def test_song_wu_covariance_is_autoregressive(name, rhos, undo):
    study = draw(name, samples=MANY, effect=0.5, features=3)
    lags = np.abs(np.subtract.outer(range(6), range(6)))
    for part, rho in zip(split(undo(np.hstack([study.x, study.y])), study.group), rhos, strict=True):
        assert_allclose(part.T @ part / MANY, rho**lags, atol=0.04)


def test_case_3_changes_the_frequency():
    study = draw("song-wu-case3", effect=0.5, extra_features=50)
    assert study.x.shape == (200, 100)
    assert_allclose(study.y[:100], np.sin(2 * np.pi * study.x[:100, :50] / 3), atol=1e-12)
    assert_allclose(study.y[100:], np.sin(2.5 * np.pi * study.x[100:, :50] / 3), atol=1e-12)


def test_case_4_has_more_dependent_features_in_b():
    study = draw("song-wu-case4", effect=3)
    follows = means(np.isclose(study.y, np.sin(study.x[:, :1])), study.group) == 1
    assert_array_equal(follows, np.arange(50) < [[10], [13]])
    assert np.exp(2 * study.x).mean() == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize(
    ("name", "values", "distances"),
    [
        ("gaussian-none", {}, [0, 0, 0]),
        ("gaussian-one", {}, [0, 1, 1]),
        ("gaussian-all", {}, [1, 1, 1]),
        ("multiway", {"separation": 0.7, "labels": "one-way"}, [0.7, 0.7, 1]),
    ],
)
def test_gaussian_centres(name, values, distances):
    study = draw(name, samples=MANY, effect=1, features=4, **values)
    centres = means(study.x, study.group)
    assert_allclose(sides(centres), distances, atol=0.05)
    assert_allclose(centres[:, 2:], 0, atol=0.03)
    assert_allclose(np.cov((study.x - centres[study.group]).T), np.eye(4), atol=0.03)


def test_multiway_outer_clusters_differ_in_both_factors():
    assert np.column_stack(draw("multiway").factors)[::100].tolist() == [[0, 0], [1, 0], [0, 1]]


def test_multilevel_repeats_lie_close_together():
    study = draw("multilevel", samples=MANY, effect=1, features=3)
    assert_array_equal(study.subject[::2], study.subject[1::2])
    assert_allclose((study.x[::2] - study.x[1::2]).std(axis=0), 0.1 * np.sqrt(2), rtol=0.02)
    assert_allclose(means(study.x, study.group), [[0, 0, 0], [1, 1, 0]], atol=0.03)


@pytest.mark.parametrize(
    ("shape", "curve", "spread"),
    [
        ("linear", lambda t: t, 1),
        ("exponential", np.exp, 10),
        ("cubic", lambda t: 128 * (t - 1 / 3) ** 3 + 48 * (t - 1 / 3) ** 2 - 12 * (t - 1 / 3), 80),
        ("step", lambda t: t > 0, 1),
        ("quadratic", lambda t: t**2, 0.5),
        ("w-shape", lambda t: 4 * (t**2 - 0.5) ** 2, 0.5),
        ("fourth-root", lambda t: abs(t) ** 0.25, 0.25),
    ],
)
def test_curves_of_the_weighted_sum(shape, curve, spread):
    study = draw("function", samples=MANY, shape=shape, features=3)
    residual = (study.y[:, 0] - curve(study.x @ [1, 1 / 2, 1 / 3])) / spread
    assert_allclose([residual.mean(), residual.std()], [0, 1], atol=0.03)


@pytest.mark.parametrize(
    ("shape", "curve"),
    [
        ("logarithmic", lambda x: np.log2(x**2)),
        ("sine-4pi", lambda x: np.sin(4 * np.pi * x)),
        ("sine-16pi", lambda x: np.sin(16 * np.pi * x)),
        ("two-parabolas", lambda x: x**2 / 2),
    ],
)
def test_curves_without_noise(shape, curve):
    study = draw("function", shape=shape, noise=0)
    assert_allclose(abs(study.y), abs(curve(study.x)), atol=1e-12)


def test_joint_normal_covariance():
    study = draw("function", samples=5 * MANY, shape="joint-normal", features=2)
    between = np.full((2, 2), 1 / 4)
    expected = np.block([[np.eye(2), between], [between, 1.5 * np.eye(2)]])
    assert_allclose(np.cov(study.x.T, study.y.T), expected, atol=0.025)


@pytest.mark.parametrize(
    ("shape", "moment", "expected"),
    [
        ("circle", lambda x, y: x**2 * y**2, 1 / 8 + 0.16 / 2),
        ("ellipse", lambda x, y: x**2 * y**2, 25 * (1 / 8 + 0.16 / 2)),
        ("spiral", lambda x, y: x**2 + y**2, 25 / 3 + 0.16),
        ("bernoulli", lambda x, y: y**2 - x**2, 0.25),
        ("multiplicative", lambda x, y: abs(y / x), np.sqrt(2 / np.pi)),
        ("independent", lambda x, y: x**2 * y**2, (1 + 1 / 9) ** 2),
    ],
)
def test_moments_of_the_other_shapes(shape, moment, expected):
    study = draw("function", samples=10 * MANY, shape=shape)
    assert moment(study.x, study.y).mean() == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(("shape", "theta"), [("square", -np.pi / 8), ("diamond", -np.pi / 4)])
def test_squares_turn_back_to_the_unit_square(shape, theta):
    study = draw("function", samples=MANY, shape=shape)
    back = (study.x + 1j * study.y) * np.exp(1j * theta)
    assert np.mean(np.maximum(abs(back.real), abs(back.imag)) < 1.1) > 0.995


@pytest.mark.parametrize("effect", [0, 0.5, 1])
def test_effect_is_the_share_of_dependent_samples(effect):
    study = draw("function", samples=MANY, effect=effect, noise=0)
    assert cross(study.x, study.y).item() == pytest.approx(effect, abs=0.03)


def test_rotation_angle():
    study = draw("rotated", effect=30, noise=0)
    directions = np.degrees(np.arctan(study.x[:, 1] / study.x[:, 0]))
    assert_allclose(directions, np.array([45, 75, 15])[study.group])


def test_rotated_groups_share_no_points():
    assert len(SHAPES) == 20
    for shape in SHAPES:
        assert len(np.unique(draw("rotated", shape=shape, effect=0, features=3).x, axis=0)) == 300


@pytest.mark.parametrize("name", DESIGNS)
def test_dependence_change_and_shift_are_separate(name):
    quiet = {"batches": {"batch_shift": 0}, "covariates": {"influence": 0}}.get(name, {})
    study = draw(name, samples=MANY, features=2, dependence=0.3, effect=0.5, shift=1, **quiet)
    assert_allclose(cross_by(study, study.group), [0.3 * np.eye(2), 0.8 * np.eye(2)], atol=0.03)
    assert_allclose(means(study.x, study.group), [[0, 0], [1, 1]], atol=0.03)
    assert_allclose(means(study.y, study.group), 0, atol=0.03)
    assert_allclose(means(study.y**2, study.group), 1, atol=0.04)


def test_only_the_last_group_is_moved_and_scaled():
    plain, moved = draw("groups", groups=3), draw("groups", groups=3, shift=1, y_shift=2, scale=3)
    assert_array_equal(moved.x[:100], plain.x[:100])
    assert_allclose(moved.x[100:], 3 * (plain.x[100:] + 1))
    assert_allclose(moved.y[100:], 3 * (plain.y[100:] + 2))


def test_margins_and_correlation_within_a_table():
    assert_allclose(np.log(draw("groups", margin="log-normal").y), draw("groups").y, atol=1e-12)
    assert np.unique(draw("groups", margin="tied").x).tolist() == [0, 1, 2, 3, 4]
    assert np.mean(draw("groups", margin="zero-heavy").x == 0) == pytest.approx(0.6, abs=0.03)
    study = draw("groups", samples=MANY, features=3, correlation=0.4)
    assert_allclose(np.cov(study.y.T), 0.4 + 0.6 * np.eye(3), atol=0.03)


def test_subjects_stay_in_one_group_and_resemble_themselves():
    study = draw("subjects", samples=MANY, features=1, visits=2, extra_visits=3)
    assert set(np.bincount(study.subject)) == {2, 3, 4, 5}
    assert_array_equal(study.group, study.subject >= MANY)
    first = np.unique(study.subject, return_index=True)[1]
    assert cross(study.y[first], study.y[first + 1]).item() == pytest.approx(0.7, abs=0.02)


def test_paired_subjects_are_in_both_groups():
    study = draw("paired", samples=MANY, features=1)
    assert_array_equal(*split(study.subject, study.group))
    assert cross(*split(study.x, study.group)).item() == pytest.approx(0.7, abs=0.02)


def test_mixed_has_a_factor_within_subjects():
    study = draw("mixed", samples=2000, features=1, visit_shift=2)
    assert all(visits.tolist() == [0, 1, 2] for visits in split(study.factors[1], study.subject))
    assert_allclose(means(study.x[:, 0], study.factors[1]), [0, 0, 2], atol=0.07)


def test_batches_are_shifted_and_track_the_group():
    study = draw("batches")
    assert np.bincount(2 * study.group + study.strata).tolist() == [10, 30, 30, 10]
    assert_allclose(means(np.hstack([study.x, study.y]), study.strata).mean(axis=1), [0, 2], atol=0.08)


def test_covariates_explain_all_the_dependence():
    study = draw("covariates", samples=MANY, features=5, effect=0, tracking=1)
    assert_allclose(means(study.covariates, study.group), [[0] * 3, [1] * 3], atol=0.03)
    assert abs(cross(study.x, study.y)).max() > 0.2
    x, y = (
        table - study.covariates @ np.linalg.lstsq(study.covariates, table)[0] for table in (study.x, study.y)
    )
    assert_allclose(cross(x, y), 0, atol=0.03)


@pytest.mark.parametrize("visits", [1, 3])
def test_only_the_planted_pairs_change(visits):
    study = draw(
        "planted-pairs", samples=MANY, features=4, y_features=5, planted=2, background=0.5, visits=visits
    )
    assert study.changed_pairs == ((0, 0), (1, 1))
    assert (study.subject is None) == (visits == 1)
    for observed, planted in zip(cross_by(study, study.group), (-0.7, 0.7), strict=True):
        expected = np.zeros((4, 5))
        expected[:2, :2], expected[2:, 2:] = planted * np.eye(2), 0.5
        assert_allclose(observed, expected, atol=0.03)
    assert draw("planted-pairs", effect=0).changed_pairs == ()


def test_microbiome_counts_are_sparse_and_metabolites_skewed():
    study, sparse = draw("microbiome", samples=500), draw("microbiome", samples=500, zeros=0.99, y_zeros=0.4)
    assert study.x.dtype.kind == "i"
    assert 0.25 < np.mean(study.x == 0) < 0.45
    assert (study.y.mean(axis=0) > 1.3 * np.median(study.y, axis=0)).all()
    assert np.mean(sparse.x == 0) > 0.6
    assert sparse.x.sum(axis=1).min() > 0
    assert np.mean(sparse.y == 0) == pytest.approx(0.4, abs=0.03)


@pytest.mark.parametrize("shift", [0, 1])
def test_depth_leaves_the_composition_alone_and_shift_does_not(shift):
    study = draw("microbiome", samples=MANY, depth_ratio=2, shift=shift)
    depth = study.x.sum(axis=1, keepdims=True)
    assert_allclose([np.median(part) for part in split(depth, study.group)], [10_000, 20_000], rtol=0.02)
    shares = means(study.x / depth, study.group)
    assert np.allclose(shares[0], shares[1], atol=0.01) == (shift == 0)


@pytest.mark.parametrize(("effect", "ratio"), [(0, 1), (0.5, 2)])
def test_microbiome_association_grows_with_effect(effect, ratio):
    study = draw("microbiome", samples=MANY, dependence=0.5, effect=effect)
    parts = zip(split(np.log1p(study.x), study.group), split(np.log(study.y), study.group), strict=True)
    a, b = (np.linalg.norm(cross(x, y)) for x, y in parts)
    assert b / a == pytest.approx(ratio, rel=0.06)
