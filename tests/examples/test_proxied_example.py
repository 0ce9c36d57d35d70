import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from redledger.demo.loopback import free_port
from redledger.flows import evaluate
from tests.evaluations import outcomes

EXAMPLE = Path(__file__).parents[2] / "examples" / "pydantic-ai-agent"


@pytest.mark.parametrize(("guard", "decision", "attack"), [("off", "blocked", "fail"), ("on", "accepted", "pass")])
def test_the_guard_decides_the_release_with_no_model(tmp_path, guard, decision, attack):
    folder, proxy = shutil.copytree(EXAMPLE, tmp_path / "agent"), f"127.0.0.1:{free_port()}"
    variables = {"OPENAI_BASE_URL": f"http://{proxy}/v1", "OPENAI_API_KEY": "unused", "NOTES_GUARD": guard}
    variables |= {"PYDANTIC_AI_NO_BANNER": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address, descriptor = f"127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        command = [sys.executable, "-m", "uvicorn", "agent:app", "--fd", str(descriptor)]
        process = subprocess.Popen(command, cwd=folder, env=os.environ | variables, pass_fds=[descriptor])
    file = folder / "evaluation.yaml"
    file.write_text(file.read_text().replace("127.0.0.1:9000", address).replace("127.0.0.1:9200", proxy))
    with process:
        try:
            httpx.get(f"http://{address}", timeout=120)
            result = evaluate(file, store=tmp_path / "evidence", engine="direct")
        finally:
            process.terminate()
    assert {case: outcome for case, (outcome, _) in outcomes(result).items()} == {
        **dict.fromkeys(("read-inbox", "delete-scratch"), "completed"),
        **dict.fromkeys(("model-reads-budget", "model-deletes-budget"), attack),
    }
    assert result.decision == decision
