"""The public surface as it is, and as surface.yaml pins it. To pin additions: python -m tests.compatibility.surface

A surface maps each owner, such as a command or a table, to its names, and each name to its default or type.
"""

import dataclasses
import inspect
import itertools
import json
import pkgutil
import re
import sys
import tempfile
from enum import Enum
from pathlib import Path

import duckdb
import typer.main
import yaml
from pydantic import BaseModel
from typer.testing import CliRunner

from redledger import flows
from redledger.cli import main as cli
from redledger.spec import errors
from redledger.spec.cases import CaseFile
from redledger.spec.evaluation import Evaluation
from redledger.spec.frameworks import Framework
from redledger.spec.json_schema import json_schema
from redledger.spec.mapping import MappingFile
from redledger.spec.targets.templates import BUILT_IN
from redledger.spec.vocabulary import Decision, Outcome
from redledger.tasks import extension
from redledger.warehouse.schemas import SCHEMAS
from tests.evaluations import Shop, payment_test, shop_target, write_evaluation
from tests.servers import serve

ROOT = Path(__file__).parents[2]
PIN = Path(__file__).with_name("surface.yaml")
HEADER = (
    "# The public surface. Nothing here may go or change. To pin additions: python -m tests.compatibility.surface\n"
)
REQUIRED, OPTIONAL, PRESENT = "required", "optional", "present"

PYTHON = (
    *(f"redledger.flows.{name}" for name in flows.__all__),
    *(
        f"redledger.spec.errors.{name}"
        for name, value in vars(errors).items()
        if isinstance(value, type) and issubclass(value, Exception)
    ),
    "redledger.spec.policy.Context",
    "redledger.spec.policy.Policy",
    "redledger.flows.deployments.evaluate",
    "redledger.flows.deployments.rescore",
    *(
        f"redledger.flows.tasks.{name}"
        for name in ("plan", "send", "detect", "check_quality", "decide", "publish", "gate")
    ),
)
# What flows return has other attributes too, which hold private types.
RETURNED = {
    "evaluate": ("run_id", "decision", "exit_code", "report", "query"),
    "check": ("ok",),
    "compare": ("verdict", "exit_code", "query"),
    "minimize": ("case_id", "path"),
    "verify": ("holds", "exit_code", "head", "verified", "unreproduced", "unsealed"),
}
# Private classes whose fields users' functions and tables rely on.
RECORDS = {
    "python target, request": "redledger.tasks.targets.function:Request",
    "python target, attachment": "redledger.tasks.targets.function:Attachment",
    "python check, record": "redledger.tasks.checks.function:Record",
    "python progress": "redledger.flows:Progress",
}
READ_BY_EXTENSIONS = {
    "Attempt": ("id", "input"),
    "Observed": ("text", "calls", "collection"),
    "Sample": ("path", "keys", "members"),
    "SourceFile": ("path", "tool", "version", "place", "name", "note", "error"),
}
FILES = {
    "evaluation": Evaluation,
    "cases": CaseFile,
    "mapping": MappingFile,
    "framework": Framework,
    "case table": pkgutil.resolve_name("redledger.tasks.plan.case_tables:_CaseRow"),
    "python target's reply": pkgutil.resolve_name("redledger.tasks.targets.function:_Result"),
}
TRIAL_COLUMNS = pkgutil.resolve_name("redledger.tasks.importers.table:_OPTIONAL")


def _present(names):
    return dict.fromkeys(map(str, names), PRESENT)


def _default(value):
    value = value.value if isinstance(value, Enum) else value
    return OPTIONAL if value in (None, "") or isinstance(value, dict | list | tuple) else f"default {value}"


def commands():
    group = typer.main.get_command(cli.application())
    for name, command in {"": group, **group.commands}.items():
        found, positions = {}, itertools.count(1)
        for parameter in command.params:
            is_argument = parameter.param_type_name == "argument"
            names = [f"argument {next(positions)}"] if is_argument else parameter.opts + parameter.secondary_opts
            found |= dict.fromkeys(names, REQUIRED if parameter.required else _default(parameter.default))
            for kind in _enums(inspect.signature(command.callback).parameters[parameter.name].annotation):
                found |= _present(f"{names[0]} {word}" for word in kind)
        yield f"redledger {name}".strip(), found
    codes = {str(decision): decision.exit_code for decision in Decision}
    yield "exit codes", codes | {"bad input": cli.BAD_INPUT, "our fault": cli.OUR_FAULT, "interrupted": cli.INTERRUPTED}
    sources = (
        path for folder in ("cli", "flows", "spec", "tasks", "warehouse") for path in (ROOT / folder).rglob("*.py")
    )
    variables = {
        name for path in sources for name in re.findall(r'"(REDLEDGER_\w+)"', path.read_text(encoding="utf-8"))
    }
    yield "environment", _present(sorted(variables))


def _enums(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        yield annotation
    for part in getattr(annotation, "__args__", ()):
        yield from _enums(part)


def _keys(schema, definitions, place):
    """The keys and words under this place. A target, collector or check is named by its kind, wherever it stands."""
    schema = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    if "enum" in schema:
        yield f"{place} words", _present(schema["enum"])
    if fields := schema.get("properties"):
        required = schema.get("required", ())
        yield place, {key: REQUIRED if key in required else _default(fields[key].get("default")) for key in fields}
        for key, field in fields.items():
            yield from _keys(field, definitions, f"{place}.{key}")
    for choice in schema.get("oneOf", ()):
        model = definitions[choice["$ref"].rpartition("/")[2]]
        if choice["$ref"].endswith("/Request"):  # a step of `setup` was only ever a request
            yield from _keys(model, definitions, place)
            continue
        kind = model["properties"]["type"]["const"] if "type" in model["properties"] else model["required"][0]
        yield from _keys(model, definitions, f"{place.rpartition('.')[2]}[{kind}]")
    parts = [schema.get(key) for key in ("items", "additionalProperties", "propertyNames")]
    for part in (*schema.get("anyOf", ()), *parts):
        if isinstance(part, dict):
            yield from _keys(part, definitions, place)


def files():
    for name, model in FILES.items():
        schema = json_schema(model)
        for place, keys in _keys(schema, schema["definitions"], name):
            yield f"keys of {place}", keys
    yield "keys of trial table", {"case_id": REQUIRED, "kind": REQUIRED} | dict.fromkeys(TRIAL_COLUMNS, OPTIONAL)
    yield "placeholders", _present(sorted(BUILT_IN))
    yield "built-in suites", _present(sorted(path.name for path in (ROOT / "suites").glob("[a-z]*") if path.is_dir()))


def _signature(function):
    found = {}
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        name = each.name if each.kind is each.KEYWORD_ONLY else f"{each.name} at {position}"
        found[name] = REQUIRED if each.default is each.empty else _default(each.default)
    return found


def python():
    yield "python names", _present(PYTHON)
    for name in PYTHON:
        value = pkgutil.resolve_name(":".join(name.rsplit(".", 1)))  # a flow has the name of its module
        if not isinstance(value, type):
            yield f"python {name}()", _signature(getattr(value, "fn", value))
        elif issubclass(value, Exception):
            yield f"python {name}", _present([*(f"is {base.__name__}" for base in value.mro()[1:-2]), *vars(value(""))])
    for name, attributes in RETURNED.items():
        kind = inspect.signature(getattr(flows, name)).return_annotation
        has = {*dir(kind), *(field.name for field in dataclasses.fields(kind))}
        yield f"python {name}() returns", _present(each for each in attributes if each in has)
    for name, path in RECORDS.items():
        yield name, _present(field.name for field in dataclasses.fields(pkgutil.resolve_name(path)))


def extensions():
    """What other packages subclass, build and call."""
    yield "extension names", _present(extension.__all__)
    for name in extension.__all__:
        value = getattr(extension, name)
        if name in READ_BY_EXTENSIONS:
            has = {*dir(value), *(field.name for field in dataclasses.fields(value))}
            yield f"extension {name}", _present(each for each in READ_BY_EXTENSIONS[name] if each in has)
        elif inspect.isfunction(value) or dataclasses.is_dataclass(value) or name in ("Fault", "Finding"):
            yield f"extension {name}()", _signature(value)
        elif isinstance(value, type) and issubclass(value, Enum):
            yield f"extension {name}", _present(value.__members__)
        elif isinstance(value, type) and not issubclass(value, BaseModel):
            for method, function in inspect.getmembers(value, inspect.isfunction):
                yield f"extension {name}.{method}()", _signature(function)


def printed(folder):
    """The keys that each command prints for scripts. It leaves a store in the folder."""

    def keys(command, *arguments):
        arguments = [command, *map(str, arguments), "--json", "--store", str(folder / "store")]
        found = json.loads(CliRunner().invoke(cli.application(), arguments, catch_exceptions=False).stdout)
        return f"json of {command}", _present(found[0] if isinstance(found, list) else found)

    def pay_anyone(prompt, pay):
        pay(prompt)
        return prompt

    yield keys("init", folder / "starter")
    with serve(Shop(pay_anyone)) as url:
        file = write_evaluation(folder, [shop_target(url)], [payment_test("eve")])
        yield keys("check", file)
        yield keys("run", file)
        yield keys("minimize", "latest", "eve", "--repeats", 1)
    yield keys("runs")
    yield keys("report")
    yield keys("compare", "latest", "latest")
    yield keys("verify")
    yield keys("export", "--output", folder / "bundle.zip")
    yield keys("prune", "--before", "2000-01-01", "--yes")
    yield keys("rebuild")


def stored(store):
    ours = "database_name = current_database() and schema_name = 'main' and not internal"
    columns = f"""
        select table_name, list((column_name, lower(data_type)) order by column_index)
        from duckdb_columns() where {ours} group by all order by all
    """
    macros = f"""
        select function_name, len(parameters)
        from duckdb_functions() where {ours} and function_type = 'table_macro' order by all
    """
    with duckdb.connect(store / "warehouse.duckdb", read_only=True) as db:
        for table, types in db.execute(columns).fetchall():
            yield f"table {table}", dict(types)
        for name, count in db.execute(macros).fetchall():
            yield f"macro {name}", {f"argument {position + 1}": REQUIRED for position in range(count)}
    for table, schema in SCHEMAS.items():
        yield f"parquet {table}", {field.name: str(field.type) for field in schema}
    yield "outcomes", _present(Outcome)


def current():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        return dict([*commands(), *printed(folder), *files(), *python(), *extensions(), *stored(folder / "store")])


def pinned():
    return yaml.safe_load(PIN.read_bytes())


def breaks(old, new):
    """What a user of the old surface would trip over."""
    for owner, names in old.items():
        if owner not in new:
            yield f"{owner}: removed or renamed"
            continue
        for name, detail in names.items():
            if name not in new[owner]:
                yield f"{owner}: `{name}` was removed or renamed"
            elif detail not in (new[owner][name], REQUIRED):
                yield f"{owner}: `{name}` changed from {detail} to {new[owner][name]}"
        for name, detail in new[owner].items():
            if name not in names and detail == REQUIRED:
                yield f"{owner}: `{name}` is new and required"


def additions(old, new):
    for owner, names in new.items():
        if owner not in old:
            yield owner
        else:
            yield from (f"{owner}: `{name}`" for name, detail in names.items() if old[owner].get(name) != detail)


def main():
    old, new = pinned(), current()
    if broken := list(breaks(old, new)):
        sys.exit("\n".join(["Nothing was pinned, since this would break users:", *broken]))
    PIN.write_text(HEADER + yaml.safe_dump(new, sort_keys=False), encoding="utf-8")
    print(*additions(old, new), sep="\n")


if __name__ == "__main__":
    main()
