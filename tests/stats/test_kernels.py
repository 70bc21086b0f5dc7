import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from kerdaa_cli.errors import InputError
from kerdaa_cli.runtime.cores import on_threads
from kerdaa_cli.stats.adjustment.covariates import basis
from kerdaa_cli.stats.geometry.centring import double_centre, normalise, project_out, u_centre
from kerdaa_cli.stats.geometry.kernels import bandwidth, kernels
from kerdaa_cli.stats.geometry.ordination import principal_coordinates
from kerdaa_cli.stats.geometry.points import Points, measured
from kerdaa_cli.stats.geometry.ranks import mid_ranks
from kerdaa_cli.stats.geometry.triangle import Triangle
from tests.stats import naive


@given(st.integers(0, 999), st.lists(st.integers(4, 9), min_size=1, max_size=3))
def test_centring_by_blocks(seed, sizes):
    groups = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    k = naive.gaussian(naive.tables(seed, len(groups))[0])
    assert_allclose(u_centre(k.copy(), groups), naive.block_centred(k, groups), atol=1e-12)
    assert_allclose(
        double_centre(k.copy(), groups), naive.block_centred(k, groups, naive.double_centred), atol=1e-12
    )


@pytest.mark.parametrize("n", [6, 7])
def test_kernels_match_their_definitions(n):
    x = naive.tables(0, n)[0]
    gaussian, linear = kernels(Points(x))
    assert_allclose(gaussian, naive.gaussian(x))
    assert_allclose(u_centre(linear), naive.u_centred(x @ x.T), atol=1e-12)


def test_bandwidth_falls_back_to_the_positive_distances():
    x = np.tile([0.1, 0.7, 1 / 3], (12, 1))
    x[0, 0], x[1, 0] = 2.1, 2.1
    assert bandwidth(Points(x).squared_distances()) == pytest.approx(4)


def test_an_outlier_costs_the_other_distances_no_precision():
    x = naive.tables(0, 30)[0]
    x[0] *= 1e9
    assert_allclose(Points(x).squared_distances(), squareform(pdist(x, "sqeuclidean")), rtol=1e-10)


def test_distances_of_more_samples_than_one_tile():
    x = naive.tables(0, 1100)[0]
    assert_allclose(Points(x).squared_distances(), squareform(pdist(x, "sqeuclidean")), atol=1e-12)


@pytest.mark.parametrize(("metric", "scipy_name"), [("bray-curtis", "braycurtis"), ("jaccard", "jaccard")])
@pytest.mark.parametrize("mean", [0.2, 0.8])
def test_ecological_distances(monkeypatch, metric, scipy_name, mean):
    monkeypatch.setattr("kerdaa_cli.stats.geometry.metrics.BLOCK_CELLS", 250 * 20)
    counts = np.random.default_rng(0).poisson(mean, (250, 70)).astype(float)
    expected = squareform(pdist(counts > 0 if metric == "jaccard" else counts, scipy_name))
    assert_allclose(measured(counts, metric, "x").values, expected, atol=1e-12)


def test_equal_sparse_samples_tie_exactly():
    rng = np.random.default_rng(0)
    shares = rng.random((9, 300)) * (rng.random((9, 300)) < 0.2)
    shares[-1] = shares[0]
    distances = measured(shares, "bray-curtis", "x").values
    assert distances[0].tolist() == distances[-1].tolist()


@pytest.mark.parametrize("side", [4, 23, 240])
def test_a_triangle_acts_as_its_matrix(monkeypatch, side):
    monkeypatch.setattr("kerdaa_cli.stats.geometry.triangle.SIDE", side)
    x, groups = naive.tables(0, 23)[0], np.arange(23) % 2
    matrix = naive.gaussian(x)
    triangle = Triangle.of(matrix.copy())
    assert_allclose(triangle @ x, matrix @ x)
    assert triangle.sum_of_squares() == pytest.approx(np.sum(matrix**2))
    assert sorted(triangle.above_diagonal()) == sorted(matrix[np.triu_indices(23, 1)])
    expected = naive.block_centred(matrix, groups, naive.double_centred)
    assert_allclose(double_centre(triangle, groups).whole(), expected, atol=1e-12)
    assert_allclose(next(kernels(Points(x))), matrix)


def test_kernels_are_the_same_to_the_last_bit_on_any_number_of_threads():
    points, found = Points(naive.tables(0, 900, 30)[0]), []
    for threads in (1, 3):
        with on_threads(threads):
            found.append([u_centre(kernel).tobytes() for kernel in kernels(points)])
    assert found[0] == found[1]


def test_a_kernel_in_single_precision_is_centred_in_place():
    points, n = Points(naive.tables(0, 1500)[0]), 1500
    q, diagonal = basis(points.values), np.diag_indices(n)

    def centred(kernel):
        return normalise(u_centre(project_out(kernel, q, diagonal), np.arange(n) % 2), 1, "x")

    double, single = (next(kernels(points, dtype=dtype)) for dtype in (np.float64, np.float32))
    tracemalloc.start()
    size = centred(single)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < single.nbytes / 4
    assert size == pytest.approx(centred(double), rel=1e-7)
    assert_allclose(single, double, atol=1e-5 * double.std())


def test_rounding_in_single_precision_does_not_pass_for_variation():
    kernel = next(kernels(Points(np.r_[0.3, np.zeros(29)][:, None]), ["distance"], np.float32))
    before = float(np.linalg.norm(kernel))
    with pytest.raises(InputError, match="only one differs"):
        normalise(u_centre(kernel), before, "x")


@pytest.mark.parametrize(("n", "p"), [(20, 4), (20, 30), (520, 530)])
def test_principal_coordinates_match_the_singular_vectors(n, p):
    x = np.random.default_rng(0).normal(size=(n, p)) * np.r_[20, 10, np.ones(p - 2)]
    u, s, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    coordinates, shares = principal_coordinates(Points(x), 2)
    assert_allclose(abs(coordinates), abs(u * s)[:, :2], atol=1e-3)
    assert_allclose(shares, (s**2 / (s**2).sum())[:2], rtol=1e-6)


@given(st.integers(0, 999), st.sampled_from([2, 5, 10**9]))
def test_mid_ranks(seed, distinct):
    rows = np.random.default_rng(seed).integers(distinct, size=(4, 9)).astype(float)
    assert_allclose(mid_ranks(rows) + 1, rankdata(rows, axis=1))


def test_projecting_out_leaves_no_trace_of_the_masked_cells_or_the_covariates():
    rng, subjects = np.random.default_rng(0), np.arange(24) // 2
    q, same = basis(rng.normal(size=(24, 3))), subjects[:, None] == subjects
    kernel, noise = (table @ table.T for table in rng.normal(size=(2, 24, 5)))
    residual = np.eye(24) - q @ q.T
    clean = project_out(kernel.copy(), q, np.nonzero(same))
    assert np.abs(clean[same]).max() < 1e-4 and np.abs(clean @ q).max() < 1e-10
    polluted = residual @ (kernel + same * noise) @ residual
    assert project_out(polluted, q, np.nonzero(same)) == pytest.approx(clean, abs=1e-3)
