"""docs/tutorial.md, followed from its second step on. Only the proxy's port differs."""

import os
import re
import subprocess
import sys
from pathlib import Path

from redledger.demo.loopback import free_port
from tests.docs.pages import blocks


def follow(folder, programs, port):
    """Saves each file, makes the edit and types each command. Gives the exit codes of redledger's commands."""
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    codes = []
    for block in (block for block in blocks("python", "yaml", "console") if block.page == "docs/tutorial.md"):
        text = block.text.replace(":9200", f":{port}")
        first = text.splitlines(keepends=True)[0]
        if first.startswith("# "):
            (folder / first[2:].strip()).write_text(text)
        elif block.language == "python":
            (folder / "agent.py").write_text((folder / "agent.py").read_text().replace(first, text))
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
            if command.startswith("export "):
                environment |= dict(word.split("=", 1) for word in command.split()[1:])
                continue
            ended = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
            assert set(shown.splitlines()) - {"..."} <= set(ended.stdout.splitlines()), ended.stdout + ended.stderr
            codes += [ended.returncode] if command.startswith("redledger ") else []
    return codes


def test_it_ends_in_a_blocked_and_then_an_accepted_release(tmp_path):
    assert follow(tmp_path, Path(sys.executable).parent, free_port()) == [0, 1, 0, 0]
