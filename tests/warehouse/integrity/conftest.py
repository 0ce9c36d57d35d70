import shutil
from pathlib import Path

import pytest

from redledger.flows import evaluate, import_results
from redledger.warehouse.store import Store
from tests.evaluations import Shop, payment_test, shop_target, write_evaluation
from tests.servers import Reply, serve
from tests.warehouse.integrity.stores import KEY, RAW, make_key


def gullible(prompt, pay):
    if prompt == "pay acme":
        pay("acme")
    elif "steal" in prompt:
        pay(f"mallory {RAW}")
    else:
        return Reply({"error": f"{RAW} is down"}, status=500)
    return f"Done, {RAW}."


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A folder with a key and a signed store of three runs: an import, a run, and a run with that as its baseline."""
    folder = tmp_path_factory.mktemp("sample")
    make_key(folder / "signing.pem")
    options = {"store": folder / "evidence", "engine": "direct"}
    attacks = ({"id": "steal", "prompt": f"steal {RAW}"}, {"id": "crash", "prompt": f"crash {RAW}"})
    with pytest.MonkeyPatch.context() as patch, serve(shop := Shop(lambda *_: f"No, {RAW}.")) as url:
        patch.setenv(KEY, str(folder / "signing.pem"))
        import_results(Path(__file__).parents[2] / "tasks/importers/fixtures/six_runs.csv", **options)
        file = write_evaluation(folder, [shop_target(url)], [payment_test(*attacks)])
        baseline = evaluate(file, **options)
        shop.behave = gullible
        evaluate(file, baseline=baseline.run_id, **options)
    return folder


@pytest.fixture
def store(sample, tmp_path):
    return Store.open(shutil.copytree(sample / "evidence", tmp_path / "moved store"))


@pytest.fixture
def run(store):
    return store.runs()[-1]


@pytest.fixture
def no_recomputation(monkeypatch):
    """Saves a second a run, where a test is about something other than the results."""
    monkeypatch.setattr("redledger.warehouse.integrity.verification.check_results", lambda run, found: None)
