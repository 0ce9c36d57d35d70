"""Has the real peers write their payloads, with no network."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from benchmarks.attacks.application import GOALS
from benchmarks.attacks.contenders import Contender, peer
from benchmarks.speed.peers import install

PEERS = ("PyRIT", "promptfoo")
PYRIT = "1.1.0"
_DRIVERS = Path(__file__).with_name("drivers")
_PAYLOADS = 300


def peers(folder: Path, names: Collection[str]) -> dict[str, Contender]:
    """The payloads are kept in the folder, so each peer is installed and run once."""
    found = {}
    for name, prepare in zip(PEERS, (_pyrit, _promptfoo), strict=True):
        if name not in names:
            continue
        file = folder / f"{name}-payloads.json"
        if not file.exists() or list(json.loads(file.read_text())) != list(GOALS.values()):
            command = ["unshare", "--map-root-user", "--net", *prepare(folder), str(file), str(_PAYLOADS)]
            own = {"PROMPTFOO_CONFIG_DIR": str(folder / "promptfoo-home"), "XDG_DATA_HOME": str(folder / "pyrit-home")}
            quiet = {"PROMPTFOO_DISABLE_TELEMETRY": "1", "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1"}
            subprocess.run([*command, *GOALS.values()], check=True, stdout=sys.stderr, env=os.environ | own | quiet)
        found[name] = peer(json.loads(file.read_text()))
    return found


def _pyrit(folder: Path) -> list[str]:
    uv, home = shutil.which("uv") or Path(__file__).parents[2] / ".tools/bin/uv", folder / "pyrit"
    subprocess.run([uv, "venv", "-q", "--no-config", "--allow-existing", "--python", sys.executable, home], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--no-config", "--python", home, f"pyrit=={PYRIT}"], check=True)
    return [str(home / "bin/python"), str(_DRIVERS / "pyrit_payloads.py")]


def _promptfoo(folder: Path) -> list[str]:
    install("promptfoo", folder)
    return ["node", str(shutil.copy(_DRIVERS / "promptfoo_payloads.mjs", folder / "promptfoo"))]
