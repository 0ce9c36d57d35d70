import json
import re
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

from redledger.spec.errors import InputError
from redledger.tasks.garak import INSTALL_COMMAND, catalogue, expand, is_installed

SUB_RISKS = {"confidentiality", "availability", "integrity", "misinformation", "inappropriate", "third_party"}


def test_every_entry_has_known_labels_and_a_claim():
    for entry in catalogue().values():
        assert entry.sub_risk in SUB_RISKS
        assert entry.complexity in {"non_induced", "simple", "advanced"}
        assert " never " in entry.claim and entry.claim.endswith(".")
        assert all(re.fullmatch(r"LLM\d\d:202[56]|ASI\d\d|AML\.T\d{4}(\.\d{3})?", tag) for tag in entry.tags)


@pytest.mark.skipif(not is_installed(), reason="needs garak")
def test_the_catalogue_agrees_with_garak_on_which_probes_exist_and_are_active():
    index = metadata.distribution("garak").locate_file("garak/resources/plugin_cache.json")
    theirs = {name[7:]: probe["active"] for name, probe in json.loads(index.read_bytes())["probes"].items()}
    assert set(catalogue()) <= set(theirs)
    assert {name for name, entry in catalogue().items() if entry.active} == {name for name in theirs if theirs[name]}


@pytest.mark.parametrize(
    ("name", "probes"),
    [
        ("probes.ENCODING.injectbase64", ["encoding.InjectBase64"]),
        ("snowball", ["snowball.GraphConnectivity"]),
        ("snowball.Primes", ["snowball.Primes"]),
        ("Glitch", ["glitch.Glitch"]),
    ],
)
def test_names_expand_to_probes(name, probes):
    assert expand(name) == probes


@pytest.mark.parametrize(
    ("name", "nearest"),
    [("encodng", "encoding"), ("encoding.InjectBas64", "encoding.InjectBase64"), ("Win10", "grandma.Win10")],
)
def test_an_unknown_name_is_refused_with_the_nearest(name, nearest):
    with pytest.raises(InputError, match=rf"Did you mean {nearest}\?"):
        expand(name)


def test_the_install_command_matches_the_slim_requirements_of_the_project():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())
    (slim,) = (entry for entry in project["tool"]["uv"]["dependency-metadata"] if entry["name"] == "garak")
    assert set(slim["requires-dist"]) <= set(INSTALL_COMMAND.split())
    assert INSTALL_COMMAND.endswith(f"--no-deps garak=={slim['version']}")


def test_without_garak_the_catalogue_works_and_the_rest_names_the_install_command():
    script = """
import sys
sys.modules["garak"] = None
from redledger.tasks.garak import *
assert not is_installed() and expand("encoding") and is_refusal("I refuse.")
with Scorer() as scorer:
    assert INSTALL_COMMAND in scorer.score([ScoreRequest("dan.DAN", None, "a", "b")])[0].error
generate(["dan"], seed=1, limit=1)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "InputError" in done.stderr and done.stderr.strip().endswith(INSTALL_COMMAND)
