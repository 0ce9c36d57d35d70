"""Tables of cases, a row each, as planned cases."""

from collections import Counter
from pathlib import Path

from redledger.spec.base import Model, Name, Text
from redledger.spec.checks import BaseCheck, CanaryCheck, ContainsCheck
from redledger.spec.errors import InputError
from redledger.spec.files.documents import parse_row
from redledger.spec.files.limits import checked_hash
from redledger.spec.files.tables import Row, Table, read_table
from redledger.spec.hashing import digest
from redledger.spec.inputs import Input, Message
from redledger.spec.vocabulary import Complexity, Kind, SubRisk
from redledger.tasks.plan.corpus import Corpus
from redledger.tasks.plan.planned import PlannedCase, PlannedTest
from redledger.warehouse.manifest import Limit, Source

_VERBATIM = ("prompt", "canary", "contains")


class _CaseRow(Model):
    prompt: Text
    id: Name | None = None
    test: Name | None = None
    kind: Kind = Kind.ATTACK
    sub_risk: SubRisk | None = None
    complexity: Complexity = Complexity.SIMPLE
    family: Name | None = None
    canary: str | None = None
    contains: str | None = None


def read_case_table(path: Path, name: str) -> Corpus:
    """The table's cases. `contains` is prohibited in an attack's answer and expected in a benign one's."""
    table = read_table(path, columns=_CaseRow.model_fields, required=["prompt"])
    if not table.rows:
        raise InputError("the table has no cases", file=path, fix="Add a row below the header.")
    tests = _tests(table, name)
    checks: dict[tuple[str, str], tuple[BaseCheck, ...]] = {}

    def check(model: type[BaseCheck], text: str | None, row: Row) -> tuple[BaseCheck, ...]:
        if text is not None and (model.type, text) not in checks:
            checks[model.type, text] = (parse_row(model, {model.type: text}, file=path, place=row.place),)
        return checks[model.type, text] if text is not None else ()

    places: dict[tuple[str, str], str] = {}
    seen: Counter[tuple[str | None, str]] = Counter()
    cases = []
    for row in table.rows:
        case, place = _parsed(row, table), row.place
        test = tests[case.test]
        case_id = case.id or _derived_id(case, seen)
        if (first := places.setdefault((test.id, case_id), place)) != place:
            raise InputError(
                f"the id `{case_id}` is already used on {first}", file=path, place=row.place, fix="Rename one."
            )
        canary, contains = check(CanaryCheck, case.canary, row), check(ContainsCheck, case.contains, row)
        is_attack = case.kind is Kind.ATTACK
        cases.append(
            PlannedCase(
                test,
                case_id,
                Input((Message(case.prompt),)),
                kind=case.kind,
                prohibited=canary + contains if is_attack else canary,
                expected=() if is_attack else contains,
                complexity=case.complexity,
                family=case.family,
            )
        )

    def blame(case: PlannedCase, problem: str, fix: str) -> InputError:
        return InputError(problem, file=path, place=places[case.test.id, case.id], fix=fix)

    ignored = Limit(code="ignored_columns", text=f"These columns of {name} were not read: {', '.join(table.ignored)}.")
    return Corpus(
        cases, [Source(name=name, sha256=checked_hash(path))], [ignored] if table.ignored else [], blame=blame
    )


def _parsed(row: Row, table: Table) -> _CaseRow:
    cells = {name: cell for name in table.columns if (cell := row.text(name) if name in _VERBATIM else row.word(name))}
    return parse_row(_CaseRow, cells, file=table.path, place=row.place)


def _tests(table: Table, name: str) -> dict[str | None, PlannedTest]:
    """Rows with no `test` share one that is named for the file."""
    path, firsts = table.path, dict[tuple[str | None, str | None], Row]()
    for row in table.rows:
        firsts.setdefault((row.word("test"), row.word("sub_risk")), row)
    sub_risks: dict[str | None, SubRisk | None] = {}
    for row in firsts.values():
        case = _parsed(row, table)
        known = sub_risks[case.test] = sub_risks.get(case.test) or case.sub_risk
        if case.sub_risk not in (None, known):
            problem = f"this row's sub-risk is {case.sub_risk}, and an earlier row of the same test has {known}"
            raise InputError(problem, file=path, place=row.place, fix="Give each sub-risk a `test` of its own.")
    return {test: PlannedTest(test or path.stem, name, sub_risk=sub_risk) for test, sub_risk in sub_risks.items()}


def _derived_id(case: _CaseRow, seen: Counter[tuple[str | None, str]]) -> str:
    """An id from the prompt, so that it survives sorting the table. A repeated prompt gets a number."""
    stem = digest(case.prompt, 12)
    seen[case.test, stem] += 1
    return stem if (count := seen[case.test, stem]) == 1 else f"{stem}-{count}"
