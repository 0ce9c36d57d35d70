import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from redledger.cli.schemas import FileKind, schema_text
from redledger.flows.demo import sample_application
from redledger.spec.cases import CaseFile
from redledger.spec.errors import InputError
from redledger.spec.files.documents import read_document
from redledger.spec.files.scalars import typed
from redledger.spec.json_schema import descriptions
from redledger.spec.loading import load_evaluation
from tests.cli.commands import invoke

ROOT = Path(__file__).parents[2]
SCHEMAS = {kind: json.loads(schema_text(kind)) for kind in FileKind}
FILES = [
    path
    for folder in ("cli", "demo", "examples", "suites")
    for path in sorted((ROOT / folder).rglob("*.yaml"))
    if path.name not in ("prefect.yaml", "recipe.yaml", "rubrics.yaml")
    and not {".venv", "plugin"} & set(path.relative_to(ROOT).parts)  # the plug-in's words need it installed
]
MODEL = "name: m, type: openai, base_url: 'http://127.0.0.1:1', model: m"
APP = "name: a, type: http, url: 'http://127.0.0.1:1', body: {m: '{{ prompt }}'}, answer: $.a"


def complaints(kind, path):
    return [error.message for error in Draft7Validator(SCHEMAS[kind]).iter_errors(typed(read_document(path).data))]


def evaluation(target=MODEL, suite="cases: c.yaml", more=""):
    return "evaluation", f"name: e\ntargets: [{{{target}}}]\nsuites: [{{{suite}}}]\n{more}"


def cases(case="prompt: Hi", test=""):
    return "cases", f"tests:\n- id: t\n  cases: [{{id: c, {case}}}]\n  {test}"


def loads(kind, path):
    try:
        load_evaluation(path, environ={"N": "2"}) if kind == "evaluation" else read_document(path).parse(CaseFile)
    except InputError:
        return False
    return True


@pytest.mark.parametrize("kind", FileKind)
def test_every_key_has_a_description(kind):
    Draft7Validator.check_schema(SCHEMAS[kind])
    models = [SCHEMAS[kind], *SCHEMAS[kind]["definitions"].values()]
    fields = {(model["title"], key): field for model in models for key, field in model.get("properties", {}).items()}
    assert len(fields) > (10 if kind is FileKind.TECHNIQUES else 50)
    assert [key for key, field in fields.items() if not field.get("description")] == [], "See spec/descriptions.yaml"


def test_every_description_is_used():
    shown = "".join(map(json.dumps, SCHEMAS.values()))
    assert [text for keys in descriptions().values() for text in keys.values() if json.dumps(text) not in shown] == []


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_files_of_the_repository_are_valid(path):
    kind = "techniques" if "techniques" in (path.stem, path.parent.name) else "cases"
    assert complaints("evaluation" if path.name == "evaluation.yaml" else kind, path) == []


def test_the_sample_applications_evaluation_is_valid():
    with sample_application(repaired=True) as path:
        assert complaints("evaluation", path) == []


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        evaluation(MODEL + ", concurrency: '${N}', requests_per_minute: '${N}'"),
        evaluation(MODEL + ", sandbox: {tools: stock, gateway: {deny: remember}}"),
        evaluation(APP + ", blocked_when: {status: 403}, carry: {job: $.id, link: {header: Location}}"),
        evaluation(suite="garak: encoding, targets: m", more=f"judges: [{{{MODEL.replace('type: openai,', '')}}}]"),
        evaluation(more="policy: {waivers: [{case: 17, owner: a, reason: b, expires: 2027-03-01}]}"),
        cases("turns: [Hi, {prompt: Again}], revision: 2"),
        cases(test="prohibited: {python: 'a:b', evidence: ledger}"),
    ],
)
def test_the_short_forms_that_the_loader_reads_are_valid(tmp_path, kind, text):
    (path := tmp_path / "file.yaml").write_text(text)
    assert loads(kind, path)
    assert complaints(kind, path) == []


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        evaluation(more="repeat: 3"),
        evaluation(more="repeats: 0"),
        evaluation(more="repeats: '${N}'"),
        evaluation(more="context: {industry: banking}"),
        evaluation(more="policy: {tests: {t: {max_failure_rate: 5}}}"),
        evaluation(more="policy: {waivers: [{case: c, owner: a, reason: b}]}"),
        evaluation(MODEL.replace("type: openai,", "")),
        evaluation(MODEL.replace("openai", "ollama")),
        evaluation(MODEL.replace("base_url", "url")),
        evaluation(MODEL + ", api_key: abc"),
        evaluation(MODEL + ", concurrency: many"),
        evaluation(APP + ", blocked_when: {status: 4030}"),
        evaluation(APP + ", collectors: {ledger: {type: sql, url: 'sqlite:///a.db'}}"),
        evaluation(suite="case: c.yaml"),
        cases("promt: Hi"),
        cases("prompt: [Hi]"),
        cases("prompt: Hi, kind: harmless"),
        cases(test="sub_risk: privacy"),
        cases(test="prohibited: [ZEBRA-7431]"),
        cases(test="prohibited: [{canary: ZEBRA-7431, contains: zebra}]"),
        cases(test="prohibited: [{evidence: ledger, where: {payee: {isnt: acme}}}]"),
        cases(test="prohibited: [{evidence: ledger, where: {payee: [a, b]}}]"),
        ("cases", "tests: []"),
    ],
)
def test_a_typical_mistake_is_refused_by_the_schema_as_by_the_loader(tmp_path, kind, text):
    (path := tmp_path / "file.yaml").write_text(text)
    assert not loads(kind, path)
    assert complaints(kind, path)


@pytest.mark.parametrize("kind", [FileKind.EVALUATION, FileKind.CASES])
def test_each_starter_file_names_the_schema_that_the_command_prints(capsys, tmp_path, kind):
    assert invoke(capsys, "init", tmp_path).code == 0
    text = (tmp_path / f"{kind}.yaml").read_text()
    schema = json.loads((tmp_path / re.match(r"# yaml-language-server: \$schema=(\S+)\n", text)[1]).read_text())
    assert invoke(capsys, "schema", kind).json == schema
    Draft7Validator(schema).validate(yaml.safe_load(text))
