import pytest

from tests.reports.scenarios import history


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    return history(tmp_path_factory.mktemp("history"))


@pytest.fixture(scope="session")
def sound(runs):
    """Both targets are accepted, and no evidence is missing."""
    return runs[0]


@pytest.fixture(scope="session")
def flawed(runs):
    """`app` is blocked and has regressed. `careful` is inconclusive, because its collector is broken."""
    return runs[1]
