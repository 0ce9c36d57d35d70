from datetime import UTC, datetime
from pathlib import Path

import pytest

from redledger.spec.policy import Context
from redledger.tasks.importers import import_file
from redledger.warehouse.store import Store


@pytest.fixture
def fixtures():
    return Path(__file__).parent / "fixtures"


@pytest.fixture
def store(tmp_path):
    return Store.open(tmp_path / "evidence", create=True)


@pytest.fixture
def written(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def imported(store, fixtures, written):
    """Imports a fixture by its name, or any file by its path. `mapping` is the text of a mapping file."""

    def run(file, mapping=None, **context):
        mapping = mapping and written("mapping.yaml", mapping)
        return import_file(fixtures / file, store, context=Context(**context), mapping=mapping, now=datetime.now(UTC))

    return run
