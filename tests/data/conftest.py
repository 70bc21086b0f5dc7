import numpy as np
import pandas as pd
import pytest

from kerdaa_cli.data.inputs import PairedInputs
from kerdaa_cli.data.load import load_study
from kerdaa_cli.errors import InputError

IDS = [f"S{number:02}" for number in range(1, 13)]


@pytest.fixture
def counts():
    values = np.random.default_rng(0).poisson(20, (12, 6))
    values[0, 0] = 0
    return pd.DataFrame(values, pd.Index(IDS, name="sample_id"), [f"taxon{j}" for j in range(6)])


@pytest.fixture
def amounts():
    values = np.random.default_rng(1).lognormal(3, 1, (12, 4)).round(4)
    return pd.DataFrame(values, pd.Index(IDS, name="sample_id"), [f"acid{j}" for j in range(4)])


@pytest.fixture
def sheet():
    columns = {"arm": ["a", "b"] * 6, "age": range(30, 42), "site": ["x", "y", "z"] * 4}
    return pd.DataFrame(columns, pd.Index(IDS, name="sample_id"))


@pytest.fixture
def load():
    return lambda **options: load_study(PairedInputs(**options))


@pytest.fixture
def refusal(load):
    """The message with which these inputs are refused."""

    def message(**options):
        with pytest.raises(InputError) as caught:
            load(**options)
        return str(caught.value)

    return message


@pytest.fixture
def save(tmp_path):
    """Write a DataFrame, text or bytes, and return the path."""

    def write(contents, name="table.csv"):
        contents = contents.to_csv() if isinstance(contents, pd.DataFrame) else contents
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return tmp_path / name

    return write
