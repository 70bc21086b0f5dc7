import io
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.image import imread
from scipy.stats import spearmanr

from kerdaa_cli import InputError
from kerdaa_cli.report.figures import plates, to_image
from kerdaa_cli.report.figures.marks import label
from kerdaa_cli.report.summary import having
from tests.report.pictured import AS_SHOWN, CASES, result_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
EXAMPLE = Path(__file__).parents[2] / "example_data"
INPUTS = ["--x", EXAMPLE / "taxa.csv", "--y", EXAMPLE / "metab.csv", "--group", "arm", "--permutations", "99"]


def drawn(case, plate, panel=0):
    axes = Figure().add_subplot()
    plates(result_of(case))[plate].panels[panel].draw(axes)
    return axes


@pytest.mark.parametrize("case", CASES)
def test_each_result_has_its_panels(case):
    assert [len(plate.panels) for plate in plates(result_of(case))] == CASES[case][1]


def test_qq_points_are_the_reported_quantiles_and_the_line_is_the_observed_value():
    result = result_of("qq")
    _, dots, observed = drawn("qq", 0).lines
    rows = having(result.results, method="song-wu", kernel="gaussian")
    reported = np.array([[row["theoretical"], row["observed"]] for row in rows])
    np.testing.assert_allclose(np.interp(dots.get_xdata(), *reported.T), dots.get_ydata())
    assert observed.get_ydata()[0] == result.diagnostics["qq"][0]["statistic"]


def test_intervals_are_the_reported_ones():
    effects = having(result_of("test").effects, kernel="gaussian")
    expected = [[e["lower"], e["upper"]] for e in effects if "lower" in e]
    axes = drawn("test", 1)
    assert [list(line.get_xdata()) for line in axes.lines[1::2]] == expected
    assert [tick.get_text() for tick in axes.get_yticklabels()] == ["A", "B"]


def test_a_histogram_holds_every_permutation_and_marks_the_statistic():
    row, axes = result_of("hsic").results[0], drawn("hsic", 0)
    assert axes.patches[0].get_data().values.sum() == row["permutations"]
    assert axes.lines[0].get_xdata()[0] == row["statistic"]


def test_the_star_of_the_scale_map_is_on_the_cell_of_the_statistic():
    axes = drawn("hsic, labels", 2)
    x, y = axes.lines[0].get_xydata()[0].astype(int)
    statistic = having(result_of("hsic, labels").results, method="mgc")[0]["statistic"]
    assert axes.images[0].origin == "lower"
    assert axes.images[0].get_array()[y - 1, x - 1] == pytest.approx(statistic)


@pytest.mark.parametrize("case", ["pairs, labels", "pairs, averaged"])
def test_the_heat_map_and_the_scatter_plots_show_the_reported_correlations(case):
    rows, heat = result_of(case).results, drawn(case, 0)
    down, across = (
        [t.get_text() for t in ticks] for ticks in (heat.get_yticklabels(), heat.get_xticklabels())
    )
    for row in rows:
        cell = down.index(label(row["x_feature"])), across.index(label(row["y_feature"]))
        assert heat.images[0].get_array()[cell] == pytest.approx(row["correlation_a"] - row["correlation_b"])
    correlations = [spearmanr(line.get_xydata()).statistic for line in drawn(case, 1).lines]
    assert correlations == pytest.approx([rows[0]["correlation_a"], rows[0]["correlation_b"]])


def test_power_runs_along_the_setting_with_most_values():
    rows = having(result_of("power").results, effect=0.5)
    assert drawn("power", 0, 1).lines[0].get_xydata().tolist() == [[r["samples"], r["power"]] for r in rows]


def test_a_caption_says_what_was_left_out():
    assert "first 4 of 6 panels" in plates(result_of("test, pairwise song-wu"))[1].caption
    assert "first 20 of 24 groups" in plates(result_of("ksample, many groups"))[0].caption


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_bytes_depend_on_neither_the_time_nor_the_users_settings(format, monkeypatch):
    first = to_image(result_of("ksample, labels"), format)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert to_image(result_of("ksample, labels"), format) == first


def test_png_is_not_blank():
    pixels = imread(io.BytesIO(to_image(result_of("qq"), "png")))
    assert pixels.shape[1] > 1000 and 0.01 < (pixels[..., 0] < 0.5).mean() < 0.2


def test_text_stays_text_in_svg():
    svg = ElementTree.fromstring(to_image(result_of("ksample, labels"), "svg"))
    texts = [text.text for text in svg.iterfind(".//{*}text")]
    # Each is a group in the legend and in the dispersions, and a feature.
    assert [texts.count(name) for name in AS_SHOWN] == [3] * len(AS_SHOWN)


def test_pdf_embeds_a_real_font():
    pdf = to_image(result_of("qq"), "pdf")
    assert b"/FontFile2" in pdf and b"/ToUnicode" in pdf and b"/Type3" not in pdf


def test_a_result_without_a_figure_is_refused():
    with pytest.raises(InputError, match="no figure"):
        to_image(result_of("inspect"), "png")


def test_a_long_lineage_keeps_its_lowest_named_rank():
    lineage = "d__Bacteria;p__Firmicutes;c__Clostridia;o__Oscillospirales;f__CAG-74;g__"
    assert label(lineage + "UBA11524") == "…g__UBA11524"
    assert label(lineage) == "…f__CAG-74;g__"


@given(st.text(max_size=200))
def test_any_label_fits_two_short_lines(text):
    lines = label(text).split("\n")
    assert len(lines) <= 2 and max(map(len, lines)) <= 22


def run(arguments, folder, **environment):
    """The command's run, whose last line of output names the parts of matplotlib that it loaded."""
    report = "print([name for name in ('matplotlib', 'matplotlib.pyplot') if name in sys.modules])"
    code = f"import atexit, sys; atexit.register(lambda: {report}); import kerdaa_cli.cli.main as m; m.main()"
    own = {k: v for k, v in os.environ.items() if not k.startswith(("MPL", "XDG_", "DISPLAY"))}
    command = [sys.executable, "-c", code, *arguments, "--quiet"]
    return subprocess.run(
        command, cwd=folder, env=own | environment, capture_output=True, text=True, check=True
    )


@pytest.mark.parametrize(
    "arguments", [["qq", *INPUTS, "--out", "a.json"], ["inspect", *INPUTS[:6], "--out", "a.html"]]
)
def test_a_run_without_a_figure_does_not_import_matplotlib(arguments, tmp_path):
    assert run(arguments, tmp_path).stdout.endswith("[]\n")


def test_an_unusable_home_is_silent_and_changes_nothing(tmp_path):
    (tmp_path / "file").touch()  # not even root can make a folder under a file
    for name, environment in (("a", {}), ("b", {"HOME": str(tmp_path / "file" / "home")})):
        done = run(["qq", *INPUTS, "--out", f"{name}.svg"], tmp_path, **environment)
        assert done.stderr == "" and done.stdout.endswith("['matplotlib']\n")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
