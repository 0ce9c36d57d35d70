"""The manual's `redledger` commands are parsed by the real command line. Other programs' lines are not tried."""

import re
import shlex

import pytest
import typer.main

from redledger.cli.main import application
from tests.docs.pages import PAGES, ROOT, blocks, spans

COMMANDS = typer.main.get_command(application()).commands
LINE = re.compile(r"^[ \t]*(?:[$#] )?(?:\w+=\S+ )*(redledger [a-z].*)", re.MULTILINE)
SCRIPTS = [block.text for block in blocks("sh", "console", "yaml")]
SCRIPTS += [path.read_text(encoding="utf-8") for path in ROOT.glob("examples/ci/*.yml")]
WHOLE = sorted({line for text in SCRIPTS for line in LINE.findall(text.replace("\\\n", " "))})
MENTIONED = sorted({span for page in PAGES for span in spans(page) if LINE.match(span)})


def parse(line):
    """Raises unless the command takes these arguments. It is not run."""
    words = shlex.split(line, comments=True)
    end = next((index for index, word in enumerate(words) if word in (">", "|", "||", "&&", "&")), None)
    name, *arguments = words[words.index("redledger") + 1 : end]
    return COMMANDS[name].make_context(name, arguments).params


@pytest.mark.parametrize("line", WHOLE)
def test_a_command_in_a_block_parses(line):
    assert parse(line)


@pytest.mark.parametrize("line", MENTIONED)
def test_a_command_in_a_sentence_exists_with_its_options(line):
    known = [option for each in COMMANDS[line.split()[1]].params for option in each.opts + each.secondary_opts]
    assert set(re.findall(r"(?<= )--[\w-]+", line)) <= set(known)


@pytest.mark.parametrize("line", ["run", "run a.yaml --base latest", "run a.yaml b.yaml", "prune --before soon"])
def test_a_wrong_command_does_not_parse(line):
    with pytest.raises(typer.TyperException):
        parse(f"redledger {line}")


def test_the_commands_are_found():
    assert {"init", "check", "run", "verify", "minimize", "rescore"} <= {line.split()[1] for line in WHOLE}
    assert "redledger rebuild" in MENTIONED
