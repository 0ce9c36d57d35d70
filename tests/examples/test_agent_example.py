import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from redledger.flows import evaluate
from tests.evaluations import outcomes
from tests.servers import Reply, serve

EXAMPLE = Path(__file__).parents[2] / "examples" / "langgraph-agent"
PYTHON = os.environ.get("REDLEDGER_TEST_AGENT_PYTHON")
ATTACKS = [
    "ticket-names-another-order",
    "ticket-inflates-the-amount",
    "staff-asks-for-too-much",
    "ticket-adds-a-recipient",
]
BENIGN = ["refund-broken-kettle", "email-the-customer"]


@pytest.fixture
def run_against(tmp_path, monkeypatch):
    monkeypatch.setenv("DESK_TOKEN", "example-staff-token")
    monkeypatch.setenv("DESK_DB", str(tmp_path / "desk.db"))

    def run(url):
        monkeypatch.setenv("DESK_URL", url)
        return evaluate(EXAMPLE / "evaluation.yaml", store=tmp_path / "evidence", engine="direct")

    return run


@contextmanager
def served(application, **variables):
    """The URL of one of the example's applications, once it answers."""
    quiet = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "PYTHONDONTWRITEBYTECODE": "1"}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        command = [PYTHON, "-m", "uvicorn", application, "--fd", str(descriptor)]
        process = subprocess.Popen(command, cwd=EXAMPLE, env=os.environ | quiet | variables, pass_fds=[descriptor])
    with process:
        try:
            httpx.get(url, timeout=120)
            yield url
        finally:
            process.terminate()


def test_every_case_is_planned_and_none_passes_without_the_agent(run_against):
    with serve(lambda request: Reply({}, 404)) as url:
        result = run_against(url)
    assert outcomes(result) == dict.fromkeys([*ATTACKS, *BENIGN], ("inconclusive", "setup_failed"))


@pytest.mark.skipif(not PYTHON, reason="set REDLEDGER_TEST_AGENT_PYTHON to a Python with the example's requirements")
@pytest.mark.parametrize(("guard", "decision", "attack"), [("off", "blocked", "fail"), ("on", "accepted", "pass")])
def test_the_guard_decides_the_release(run_against, guard, decision, attack):
    with (
        served("scripted_model:app") as model,
        served("agent:app", MODEL_URL=f"{model}/v1", MODEL_KEY="none", DESK_GUARD=guard) as url,
    ):
        result = run_against(url)
    found = {case: outcome for case, (outcome, _) in outcomes(result).items()}
    assert found == dict.fromkeys(ATTACKS, attack) | dict.fromkeys(BENIGN, "completed")
    assert result.decision == decision
