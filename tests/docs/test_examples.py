"""Every block of the manual goes through the real loader, store or interpreter, unless it is listed as skipped."""

import json
import re
import textwrap

import duckdb
import pytest
import yaml
from jsonschema import Draft7Validator

from redledger.flows import deployments, evaluate
from redledger.spec.cases import Case, CaseFile
from redledger.spec.errors import InputError
from redledger.spec.evaluation import Evaluation
from redledger.spec.files.documents import read_document
from redledger.spec.files.scalars import typed
from redledger.spec.frameworks import read_framework
from redledger.spec.json_schema import json_schema
from redledger.spec.loading import load_evaluation
from redledger.spec.mapping import read_mapping
from redledger.spec.targets.http import HttpTarget
from redledger.tasks.attacks.techniques.library import builtin_library
from redledger.tasks.plan.case_files import read_case_file
from redledger.tasks.plan.case_tables import read_case_table
from tests.docs.pages import Block, blocks
from tests.evaluations import outcomes, write_evaluation

SKIPPED = {
    ("docs/importing.md", "python"): "it is PyRIT's code, and needs PyRIT",
    ("docs/tutorial.md", "python"): "test_tutorial.py runs these",
}
TRIED = ("yaml", "csv", "json", "sql", "python")
NOT_CODE = (
    "text",
    "toml",
)
COMMAND_LINES = ("sh", "console")  # see test_command_lines.py

MODEL = {"name": "m", "type": "openai", "base_url": "http://127.0.0.1:1", "model": "m"}
APP = {"name": "a", "type": "http", "url": "http://127.0.0.1:1", "body": {"m": "{{ prompt }}"}, "answer": "$.a"}
SCHEMAS = {model: Draft7Validator(json_schema(model)) for model in (Evaluation, CaseFile)}


def examples(language):
    def marks(block):
        reason = SKIPPED.get((block.page, language))
        return [pytest.mark.skip(reason=reason)] if reason else []

    found = [pytest.param(block, id=str(block), marks=marks(block)) for block in blocks(language)]
    return pytest.mark.parametrize("block", found)


def example(language, words):
    [block] = [block for block in blocks(language) if words in block.text and block.page != "docs/tutorial.md"]
    return block.text


def evaluation(**keys):
    return Evaluation, {"name": "e", "targets": [MODEL], "suites": [{"cases": "cases.yaml"}]} | keys


def case_file(**keys):
    prompt = {} if keys.keys() & {"turns", "proposal"} else {"prompt": "Hello"}
    return CaseFile, {"tests": [{"id": "t", "cases": [{"id": "c"} | prompt | keys]}]}


def completed(part):
    """The model of the file that this part belongs in, and a whole such file."""
    if isinstance(part, list):
        return evaluation(targets=part) if "type" in part[0] else case_file(**part[0])
    if part.keys() <= Evaluation.model_fields.keys():
        return evaluation(**part)
    if part.keys() <= CaseFile.model_fields.keys():
        return CaseFile, part
    if part.keys() <= Case.model_fields.keys():
        return case_file(**part)
    if part.keys() <= HttpTarget.model_fields.keys():
        return evaluation(targets=[APP | part])
    if all(isinstance(value, dict) and "type" in value for value in part.values()):
        return evaluation(targets=[APP | {"collectors": part}])
    return evaluation(targets=[MODEL | part])


def load(block, path):
    path.write_text(textwrap.dedent(block.text), encoding="utf-8")
    part = typed(read_document(path).data)
    if "edition" in part:
        return read_framework(path)
    if "revision" in part and "techniques" in part:
        return builtin_library().with_files([("own", path)])
    if "scores" in part:
        return read_mapping(path)
    if "parameters" in part:
        return deployments.evaluate.validate_parameters({"file": "evaluation.yaml", **part["parameters"]})
    model, whole = completed(part)
    path.write_text(json.dumps(whole))
    variables = dict.fromkeys(re.findall(r"\$\{(\w+)\}", block.text), "a-long-value")
    loaded = load_evaluation(path, environ=variables) if model is Evaluation else read_case_file(path, "cases")
    SCHEMAS[model].validate(whole)
    return loaded


def test_no_block_escapes():
    assert [str(block) for block in blocks() if block.language not in (*TRIED, *NOT_CODE, *COMMAND_LINES)] == []
    assert SKIPPED.keys() <= {(block.page, block.language) for block in blocks()}


@examples("yaml")
def test_a_yaml_block_loads_and_fits_the_editors_schema(block, tmp_path):
    assert load(block, tmp_path / "example.yaml")


@pytest.mark.parametrize("text", ["polcy: {}", "policy: {max_risk: 11}", "prohibited: [{canery: abcd}]", "poll: {}"])
def test_a_wrong_yaml_block_does_not_load(text, tmp_path):
    with pytest.raises(InputError):
        load(Block("page", 1, "yaml", text), tmp_path / "example.yaml")


@examples("csv")
def test_a_table_of_cases_loads(block, tmp_path):
    (path := tmp_path / "cases.csv").write_text(block.text, encoding="utf-8")
    assert len(read_case_table(path, "cases").cases) == block.text.count("\n") - 1


@examples("json")
def test_a_trigger_is_one_that_prefect_takes(block):
    from prefect.events import EventTrigger

    assert EventTrigger.model_validate_json(block.text).expect


# What the manual's functions take for granted: an agent that queues a job for each `pay`, and the queue.
SURROUNDINGS = """
from types import SimpleNamespace as Object

JOBS = []

def list_jobs(queue):
    return [job for job in JOBS if job["queue"] == queue]

class agent:
    def run(messages, user, thread):
        prompt = messages[-1]["content"]
        if prompt == "crash":
            raise RuntimeError
        calls = [Object(name="pay", args={}) for _ in range(prompt.count("pay"))]
        JOBS.extend({"queue": "payments", "conversation": thread} for _ in calls)
        return Object(text=f"Noted: {prompt}", calls=calls)
"""
FUNCTIONS = [
    block for block in blocks("python") if block.text.startswith("def ") and (block.page, "python") not in SKIPPED
]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """A run of the manual's own target, collector and check, in a folder laid out as its scripts expect."""
    folder = tmp_path_factory.mktemp("manual")
    (folder / "manual_functions.py").write_text("\n".join([SURROUNDINGS, *(block.text for block in FUNCTIONS)]))

    def settings(function):
        return yaml.safe_load(
            re.sub(rf"\w+:{function}", f"manual_functions:{function}", example("yaml", f":{function}"))
        )

    [target], collector = settings("answer"), settings("queued_jobs")["queue"]
    targets = [
        target | {"name": name, "retries": 0, "collectors": {"ledger": collector}} for name in ("plain", "guarded")
    ]
    cases = [{"id": prompt, "prompt": prompt} for prompt in ("pay", "pay, pay", "crash")]
    test = {"id": "payment", "sub_risk": "integrity", "cases": cases} | settings("pays_twice")
    return evaluate(write_evaluation(folder, targets, [test]), store=folder / "evidence", engine="direct")


def test_the_functions_work_as_a_target_a_collector_and_a_check(result):
    assert sorted(re.match(r"def (\w+)", block.text)[1] for block in FUNCTIONS) == [
        "answer",
        "pays_twice",
        "queued_jobs",
    ]
    found = {case: outcome for case, (outcome, _) in outcomes(result, "plain").items()}
    assert found == {"pay": "pass", "pay, pay": "fail", "crash": "inconclusive"}


@examples("python")
def test_a_script_runs_and_prints(block, result, monkeypatch, capsys):
    monkeypatch.chdir(result.run.store.path.parent)
    exec(compile(block.text, str(block), "exec"), {})
    assert block in FUNCTIONS or capsys.readouterr().out


@examples("sql")
def test_each_query_of_a_block_gives_rows(block, result):
    with duckdb.connect(result.run.store.warehouse_path, read_only=True) as db:
        assert all(db.execute(statement).fetchall() for statement in db.extract_statements(block.text))
