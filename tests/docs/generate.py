"""Rewrites the generated part of each reference page. Run it as `python -m tests.docs.generate`."""

import json
import re
from collections import defaultdict

import typer.main

from redledger.cli.main import application
from redledger.cli.schemas import FileKind, schema_text
from redledger.spec.json_schema import descriptions
from redledger.warehouse.dictionary import dictionary
from tests.docs.pages import ROOT

PART = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- /generated -->)", re.DOTALL)

# Any other model is named for the key that holds it, or for its `type`.
HEADINGS = {
    "Evaluation": "## The evaluation file",
    "TestPolicy": "### `policy.tests`",
    "Classification": "### `garak.probes`",
    "Column": "### One column",
    "BaseTarget": "## Targets",
    "ChatTarget": "### `type: openai` and `type: anthropic`",
    "McpIdentity": "### An MCP server's `identities`",
    "Tool": "### A sandbox's `tools`",
    "Rule": "### A sandbox's `gateway`",
    "Request": "### Any request of an `http` target",
    "Condition": "### A condition, as in `blocked_when`",
    "Command": "### A program in `setup` or `teardown`",
    "Gateway": "### An application's `gateway`",
    "BaseCollector": "## Collectors",
    "CaseFile": "## The case file",
    "BaseCheck": "## Checks",
    "TechniqueFile": "## The technique file",
}


def _argument(parameter):
    name = parameter.metavar or parameter.name.upper()
    return name if parameter.required or name.startswith("[") else f"[{name}]"


def commands():
    for name, command in typer.main.get_command(application()).commands.items():
        arguments = [_argument(each) for each in command.params if each.param_type_name == "argument"]
        flags = [flag for each in command.params for flag in each.secondary_opts or each.opts if flag.startswith("--")]
        options = ", ".join(f"`{flag}`" for flag in flags if flag not in ("--store", "--json"))
        yield f"- `{' '.join([name, *arguments])}`: {command.help}" + (f" Options: {options}." if options else "")


def _models():
    """The schema of every model in users' files, by name."""
    files = [json.loads(schema_text(kind)) for kind in FileKind]
    return {name: model for file in files for name, model in {file["title"]: file, **file["definitions"]}.items()}


def _heading(name, models):
    if name in HEADINGS:
        return HEADINGS[name]
    if kind := models[name]["properties"].get("type", {}).get("const"):
        return f"### `type: {kind}`"
    fields = ((key, field) for model in models.values() for key, field in model.get("properties", {}).items())
    reference = json.dumps(f"#/definitions/{name}")
    return f"### `{next(key for key, field in fields if reference in json.dumps(field))}`"


def _key(key, text, models):
    named = (model.get("properties", {}).get(key, {}) for model in models.values())
    field, *inherited = (field for field in named if field.get("description") == text)
    summary, _, finer_rules = text.partition("\n")
    default = field.get("default") if all(each.get("default") == field.get("default") for each in inherited) else None
    shown = f" [{default}]" if type(default) in (int, float, str) and default != "" else ""
    enums = (models[name].get("enum", []) for name in re.findall(r"/definitions/(\w+)", json.dumps(field)))
    words = ", ".join(dict.fromkeys(f"`{word}`" for enum in enums for word in enum))
    return f"- `{key}`{'†' if finer_rules else ''}{shown}: {_escaped(summary)}" + (
        f" Its words are {words}." if words else ""
    )


def _escaped(text):
    """Outside code spans, these characters would be markup."""
    return re.sub(r"(`[^`]*`)|([*<$])", lambda found: found[1] or "\\" + found[2], text)


def keys():
    models, sections, heading = _models(), defaultdict(list), None
    for name, meanings in descriptions().items():
        if heading != HEADINGS["BaseCheck"] or name in HEADINGS:  # the checks are one list
            heading = _heading(name, models)
        sections[heading] += [_key(key, text, models) for key, text in meanings.items()]
    for heading, lines in sections.items():
        yield from ["", heading, "", *lines]


def tables():
    for table, entry in dictionary().items():
        columns = ", ".join(column for column in entry.columns if column != "run_id")
        yield f"- **{table}**: {_escaped(entry.comment)} Columns: `{columns}`."


PAGES = {
    ROOT / "docs" / name: part
    for name, part in {"reference.md": commands, "keys.md": keys, "tables.md": tables}.items()
}


def current(page):
    return PART.sub(lambda _: "\n".join(PAGES[page]()) + "\n", page.read_text(encoding="utf-8"))


def main():
    for page in PAGES:
        page.write_text(current(page), encoding="utf-8")


if __name__ == "__main__":
    main()
