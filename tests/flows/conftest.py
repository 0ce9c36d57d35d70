import pytest

from tests.flows.shop import open_shop


@pytest.fixture
def shop(tmp_path):
    with open_shop(tmp_path) as shop:
        yield shop
