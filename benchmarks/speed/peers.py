"""Installs each peer by itself, and keeps it from the network while it runs."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import tomllib
from pathlib import Path

VERSIONS = {"garak": "0.17.1", "promptfoo": "0.126", "inspect": "0.3.298", "6e9cc25": "6e9cc25"}
"""The last is our own first release, from this repository's history."""
_GARAK_SCAN_NEEDS = ("aiohttp", "backoff", "httpx", "jsonpath-ng", "markdown", "numpy", "requests", "scipy")
_ROOT = Path(__file__).parents[2]
_SIOCSIFFLAGS, _UP_AND_RUNNING = 0x8914, 0x41


def install(name: str, folder: Path) -> None:
    """Does nothing if the peer is there already."""
    home, version = folder / name, VERSIONS[name]
    if (done := home / f"installed-{version}").exists():
        return
    print(f"Installing {name} {version} in {home}", file=sys.stderr)
    if name == "promptfoo":
        _run("npm", "install", "--prefix", home, "--no-audit", "--no-fund", f"promptfoo@{version}")
    else:
        uv = shutil.which("uv") or _ROOT / ".tools/bin/uv"
        add = (uv, "pip", "install", "--quiet", "--no-config", "--compile-bytecode", "--python", home)
        _run(uv, "venv", "--quiet", "--no-config", "--allow-existing", "--python", sys.executable, home)
        if name == "inspect":
            _run(*add, f"inspect-ai=={version}", "openai")
        elif name == "6e9cc25":
            _run(*add, f"git+{_ROOT.as_uri()}@{version}")
        else:
            # Without torch, which this work does not use and whose import would count against garak.
            listed = tomllib.loads((_ROOT / "pyproject.toml").read_text())["tool"]["uv"]["dependency-metadata"]
            [slim] = (each for each in listed if each["name"] == "garak")
            _run(*add, "--no-deps", f"garak=={version}")
            _run(*add, *slim["requires-dist"], *_GARAK_SCAN_NEEDS)
    done.touch()


def _run(*command: str | Path) -> None:
    try:
        subprocess.run(command, check=True, stdout=sys.stderr)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"A peer could not be installed: {error}\nThey need uv, and npm with Node.js 24. Or pass --no-peers.")


def isolate() -> None:
    """Starts this program again with no network but loopback, unless it has none. promptfoo calls home otherwise."""
    if os.environ.get("REDLEDGER_BENCHMARK_ISOLATED"):
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
        return
    unshare = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        sys.exit("The peers run in a network namespace, which this machine does not allow. Pass --no-peers.")
    os.execvpe("unshare", [*unshare, *sys.orig_argv], os.environ | {"REDLEDGER_BENCHMARK_ISOLATED": "1"})
