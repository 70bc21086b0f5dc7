import re
from dataclasses import replace

import pytest

from benchmarks.validation import clusters, song_wu
from benchmarks.validation.__main__ import DOCS, write
from benchmarks.validation.runs import Runs, above, gap, inflated, rate


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path, None, recompute=False, quick=True, studies=None)


def test_a_quick_run_writes_the_sections_and_figures_of_the_published_page(runs):
    trial, published = (path.read_text(encoding="utf-8") for path in (write(runs), DOCS / "validation.md"))
    for pattern in (r"(?m)^#+ .*", r"images/\S+\.png"):
        assert re.findall(pattern, trial) == re.findall(pattern, published)
    for image in re.findall(r"images/\S+\.png", trial):
        assert (runs.folder / image).read_bytes()[:4] == (DOCS / image).read_bytes()[:4] == b"\x89PNG"


def test_numbers_are_kept_until_they_are_recomputed(runs, tmp_path):
    calls = []

    def count(step):
        calls.append(step)
        return len(calls)

    first = replace(runs, cache=tmp_path / "cache")
    assert [first.kept(count, "a"), first.kept(count, "b"), first.kept(count, "a")] == [1, 2, 1]
    assert replace(first, seconds={}).kept(count, "a") == 1
    again = replace(first, seconds={}, recompute=True)
    assert [again.kept(count, "a"), again.kept(count, "a")] == [3, 3]


def test_comparisons_allow_for_monte_carlo_error():
    assert gap(rate(60, 100), rate(40, 100)) == pytest.approx(8**0.5)
    assert not above(rate(60, 100), rate(40, 100))
    assert above(rate(600, 1000), rate(400, 1000))
    assert [inflated(rate(count, 1000)) for count in (70, 71)] == [False, True]


@pytest.mark.parametrize(("best", "verdict"), [("manova", "does not hold"), (None, "holds")])
def test_a_verdict_follows_the_numbers(runs, monkeypatch, best, verdict):
    def rows(self, scenario, methods, datasets, effect=0, features=(2,)):
        found = rate(900 if methods == [best] else 500, 1000)
        effects = effect if isinstance(effect, list) else [effect]
        return [
            {"method": methods[0], "effect": e, "features": p, **found} for e in effects for p in features
        ]

    monkeypatch.setattr(Runs, "power", rows)
    assert f"own ground: {verdict}.**" in " ".join(clusters.gaussians(runs))


def test_sizes_far_from_the_published_ones_are_not_called_close(runs, monkeypatch):
    monkeypatch.setattr(Runs, "power", lambda *_, **__: [rate(150, 1000)] * 3)
    assert "published sizes, 0 are within" in song_wu.tables(runs)[-1]
