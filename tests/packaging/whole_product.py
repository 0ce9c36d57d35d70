"""One pass through the installed product, which `make test-lowest` runs on the oldest dependencies that are allowed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.warehouse.integrity.stores import KEY, make_key


@pytest.fixture(scope="module")
def redledger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    make_key(folder / "signing.pem")

    def run(*arguments):
        command, variables = Path(sys.executable).with_name("redledger"), {KEY: str(folder / "signing.pem")}
        ended = subprocess.run(
            [command, *arguments], cwd=folder, env=os.environ | variables, capture_output=True, text=True
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    run("demo", "--engine", "prefect")
    return run


def test_under_prefect_the_flawed_sample_is_blocked_and_the_repaired_one_accepted(redledger):
    assert {"blocked", "accepted"} <= {run["decision"] for run in json.loads(redledger("runs", "--json"))}
    [found] = json.loads(redledger("sql", "select count(*) as n from hits where evidence_level = 'effect'", "--json"))
    assert found["n"] > 0


def test_its_store_is_signed_verified_and_reported(redledger):
    verified = json.loads(redledger("verify", "--json"))
    assert verified["verified"] and verified["signers"]
    assert "</html>" in Path(redledger("report").strip()).read_text(encoding="utf-8")


def test_help_and_the_schema_are_printed(redledger):
    assert "--baseline" in redledger("run", "--help")
    assert "targets" in json.loads(redledger("schema", "evaluation"))["properties"]
