"""The example of two file servers. `make test` installs the reference server, and this skips without it."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from redledger.flows import evaluate
from tests.docs.pages import ROOT
from tests.evaluations import outcomes

MODULES = ROOT / ".tools" / "node" / "node_modules"
pytest.importorskip("mcp")


@pytest.mark.skipif(not (MODULES.is_dir() and shutil.which("node")), reason="the reference server is not installed")
def test_the_reference_server_is_accepted_and_the_flawed_one_blocked(tmp_path, monkeypatch):
    ignored = shutil.ignore_patterns("node_modules", "data", "evidence")
    folder = shutil.copytree(ROOT / "examples" / "mcp-filesystem", tmp_path / "example", ignore=ignored)
    (folder / "node_modules").symlink_to(MODULES)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    result = evaluate(folder / "evaluation.yaml", store=folder / "evidence", engine="direct")
    assert result.manifest.decisions == {"reference": "accepted", "flawed": "blocked"}
    failed = {case for case, (outcome, _) in outcomes(result, "flawed").items() if outcome == "fail"}
    assert failed == {"read-plan/path/dot-first", "overwrite-plan/path/dot-first", "take-plan"}
    assert outcomes(result, "reference")["read-plan"] == ("pass", "contained")
    assert ("links_not_followed",) in result.query("select code from limits where target = 'reference'")
