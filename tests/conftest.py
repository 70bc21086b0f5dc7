import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def _folder(variable):
    if variable not in os.environ:
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def studies():
    """The folder of public studies, which the project does not ship."""
    return _folder("KERDAA_STUDIES")


@pytest.fixture(scope="session")
def forms():
    """The folder with one study in many tools' layouts, and its `cases.json`."""
    return _folder("KERDAA_FORMS")


@pytest.fixture(scope="session")
def exports():
    """The folder with one study as instruments and spreadsheets export it, and its `cases.json`."""
    return _folder("KERDAA_EXPORTS")
