"""Any table, in any layout, reads back the same. A damaged one gives a study or an input error."""

import json
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kerdaa_cli.data.formats import numerals
from kerdaa_cli.data.formats.lines import line_of
from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study
from kerdaa_cli.errors import InputError
from tests.data.writers import WRITERS

ODD_NAMES = [
    "=1+1",
    "[red]x[/]",
    "2,3-butanediol",
    'a "b" c',
    "β-alanine",
    "NA",
    "a;b",
    "5'-AMP",
    "腸内",
    "12",
]
ID_STYLES = ["S{}", "{}", "{:03}", "1.{}", "P-{} é", "{}e5"]


@st.composite
def tables(draw):
    samples, features = draw(st.integers(4, 30)), draw(st.integers(2, 12))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    values = rng.poisson(rng.lognormal(2, 2, (samples, features))) + np.arange(samples)[:, None] % 2
    values[0], values[1] = 0, values[1] + 1
    if draw(st.booleans()):
        values = values / 8
    style = draw(st.sampled_from(ID_STYLES))
    names = draw(st.permutations([*ODD_NAMES, *(f"taxon {j}" for j in range(features))]))
    return pd.DataFrame(values, [style.format(i) for i in rng.permutation(samples)], names[:features])


@pytest.mark.parametrize("layout", WRITERS)
@settings(max_examples=15)
@given(frame=tables())
def test_a_table_reads_back_the_same(tmp_path_factory, layout, frame):
    path = tmp_path_factory.getbasetemp() / "round_trip"
    path.write_bytes(WRITERS[layout](frame))
    arm = pd.DataFrame({"arm": np.arange(len(frame)) % 2}, frame.index.rename("sample"))
    study = load_study(PairedInputs(x=path, metadata=arm.iloc[::-1], group="arm", x_transform="none"))
    assert study.ids == tuple(sorted(frame.index))
    assert study.dropped == ()
    assert sorted(study.x.features) == sorted(frame.columns)
    assert np.array_equal(study.x.values, frame.loc[list(study.ids), list(study.x.features)])
    assert np.array_equal(study.groups[0].codes, arm.loc[list(study.ids), "arm"])


CELLS = [
    "",
    "NA",
    "nan",
    "N/A",
    "n.d.",
    "S1",
    "1,5",
    " 7 ",
    "-0.5",
    "1e-3",
    "+4",
    "5.",
    "inf",
    "0x1",
    "1_0",
    "٣",
    "é",
]
NUMBERS = st.integers(0, 10**18).map(str) | st.floats(allow_nan=False).map(repr)


@settings(max_examples=150)
@given(
    odd=st.lists(st.sampled_from(CELLS) | NUMBERS, max_size=6),
    width=st.integers(1, 9),
    usual=st.sampled_from(["7", "1250", "0.25", "0,25"]),
    joiner=st.sampled_from("\t,;"),
    mark=st.sampled_from([None, ","]),
    seed=st.integers(0, 99),
)
def test_bulk_reading_equals_reading_each_cell(odd, width, usual, joiner, mark, seed):
    cells = (
        np.random.default_rng(seed).permutation(odd + [usual] * (40 * width - len(odd))).reshape(-1, width)
    )
    lines = [line_of(0, row, joiner) for row in cells]
    with patch.object(numerals, "_SMALL_BYTES", 0):
        values, kinds = numerals.read_rows(lines, joiner, mark, "x")
    expected = [part.ravel() for part in numerals.read_rows(lines, joiner, mark, "x")]
    np.testing.assert_array_equal(values.ravel(), expected[0])
    np.testing.assert_array_equal(kinds.ravel(), expected[1])


def test_a_table_of_many_blocks(load, save):
    values = np.random.default_rng(0).poisson(3, (300, 250)).astype(float)
    values[200:] /= 7
    frame = pd.DataFrame(values, [f"S{i:03}" for i in range(300)]).add_prefix("f").assign(batch="B1")
    study = load(x=save(frame.to_csv(float_format="%.17g")), x_transform="none")
    assert np.array_equal(study.x.values, values)


def damaged(data, rng, copies):
    for _ in range(copies):
        yield data[: rng.integers(len(data) + 1)]
        scrambled = np.frombuffer(data, np.uint8).copy()
        if len(data):
            scrambled[rng.integers(len(data), size=4)] = rng.choice(scrambled, 4)
        yield scrambled.tobytes()
        lines = data.split(b"\n")
        yield b"\n".join(lines[i] for i in rng.integers(len(lines), size=len(lines)))


def assert_sound_or_refused(**options):
    with suppress(InputError):
        study = load_study(PairedInputs(**options))
        assert np.isfinite(study.x.values).all()
        assert len(study.x.values) == len(study.ids) == len(study.groups[0].codes)


@pytest.mark.parametrize("layout", WRITERS)
def test_a_damaged_table_is_read_or_refused(save, counts, sheet, layout):
    for data in damaged(WRITERS[layout](counts), np.random.default_rng(0), 8):
        assert_sound_or_refused(x=save(data), metadata=sheet, group="arm")


def test_damaged_copies_of_the_corpus(forms, save):
    rng = np.random.default_rng(0)
    for case in json.loads((forms / "cases.json").read_text("utf-8")):
        paths = {key: forms / case[key] for key in ("x", "y", "metadata") if case[key]}
        for key, path in paths.items():
            if path.parent.name == case["name"]:
                for data in damaged(path.read_bytes(), rng, 2):
                    assert_sound_or_refused(**{**paths, key: save(data)}, group=case["group"])


def test_a_damaged_hdf5_heap_is_refused_before_the_library_loops(save, refusal, counts):
    data = bytearray(WRITERS["biom hdf5"](counts))
    first_entry = data.index(b"GCOL") + 16
    data[first_entry : first_entry + 16] = bytes(16)
    assert "names are damaged" in refusal(x=save(bytes(data)))
