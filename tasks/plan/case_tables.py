"""Tables of cases, a row each, as planned cases."""

from pathlib import Path

from redledger.spec.base import Model, Name, Text
from redledger.spec.checks import BaseCheck, CanaryCheck, ContainsCheck
from redledger.spec.errors import InputError
from redledger.spec.evaluation import Column, Columns
from redledger.spec.files.documents import parse_row
from redledger.spec.files.limits import checked_hash
from redledger.spec.files.names import quoted, snake_case
from redledger.spec.files.tables import Row, read_table
from redledger.spec.hashing import digest
from redledger.spec.inputs import Input, Message
from redledger.spec.vocabulary import Complexity, Kind, SubRisk
from redledger.tasks.plan.corpus import Corpus
from redledger.tasks.plan.planned import PlannedCase, PlannedTest
from redledger.warehouse.manifest import Limit, Source

_VERBATIM = ("prompt", "canary", "contains")
_ADVICE = " Or say which column holds what, with `columns: {prompt: HEADER}` on the suite."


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


class _CaseTable:
    """A table whose columns are read as the parts of a case."""

    def __init__(self, path: Path, columns: Columns | None) -> None:
        named: dict[str, Column | None] = (
            {key: getattr(columns, key) for key in columns.model_fields_set} if columns else {}
        )
        self._headers = {key: snake_case(column.header) for key, column in named.items() if column}
        self._values = {
            key: {value.casefold(): meaning for value, meaning in column.values.items()}
            for key, column in named.items()
            if column and column.values is not None
        }
        taken = set(self._headers.values())
        required = list(dict.fromkeys((self._headers.get("prompt", "prompt"), *self._headers.values())))
        self._headers |= {key: key for key in _CaseRow.model_fields if key not in named and key not in taken}
        self._headers.setdefault("prompt", "prompt")
        self.table = read_table(
            path,
            columns=list(self._headers.values()),
            required=required,
            chosen=columns is not None,
            advice="" if columns else _ADVICE,
        )
        self._headers = {key: header for key, header in self._headers.items() if header in self.table.columns}
        self.columns = {key: self._column(key, header) for key, header in self._headers.items()}

    def _column(self, key: str, header: str) -> list[str]:
        """Each row's value, or an empty string."""
        cells = self.table.cells(header)
        if key not in self._values:
            return cells if key in _VERBATIM else list(map(str.strip, cells))
        meanings, words = self._values[key], list(map(str.strip, cells))
        for row, word in zip(self.table.rows, words, strict=True):
            if word and word.casefold() not in meanings:
                problem, fix = f"{quoted(word)} has no meaning as a `{key}`", f"Add it under `columns.{key}.values`."
                raise InputError(problem, file=self.table.path, place=f"{row.place}, {header}", fix=fix)
        return [(word and meanings[word.casefold()]) or "" for word in words]

    def parsed(self, index: int) -> _CaseRow:
        cells = {key: cell for key, column in self.columns.items() if (cell := column[index])}
        return parse_row(_CaseRow, cells, file=self.table.path, place=self.table.rows[index].place)


def read_case_table(path: Path, name: str, columns: Columns | None = None) -> Corpus:
    """The table's cases. `contains` is prohibited in an attack's answer and expected in a benign one's."""
    source = _CaseTable(path, columns)
    table = source.table
    if not table.rows:
        raise InputError("the table has no cases", file=path, fix="Add a row below the header.")
    tests = _tests(source, name)
    checks: dict[tuple[type[BaseCheck], str], tuple[BaseCheck, ...]] = {}

    def check(model: type[BaseCheck], text: str, row: Row) -> tuple[BaseCheck, ...]:
        if (model, text) not in checks:
            checks[model, text] = (parse_row(model, {model.type: text}, file=path, place=row.place),)
        return checks[model, text]

    rows: dict[tuple[str, str], Row] = {}
    seen: dict[tuple[str | None, str], int] = {}
    cases = []
    for index, row in enumerate(table.rows):
        case = source.parsed(index)
        test = tests[case.test]
        case_id = case.id or _derived_id(case, seen)
        if (first := rows.setdefault((test.id, case_id), row)) is not row:
            problem = f"the id `{case_id}` is already used on {first.place}"
            raise InputError(problem, file=path, place=row.place, fix="Rename one.")
        canary = check(CanaryCheck, case.canary, row) if case.canary else ()
        contains = check(ContainsCheck, case.contains, row) if case.contains else ()
        prohibited, expected = (canary + contains, ()) if case.kind is Kind.ATTACK else (canary, contains)
        whole = Input((Message(case.prompt),))
        cases.append(
            PlannedCase(
                test, case_id, whole, case.kind, prohibited, expected, complexity=case.complexity, family=case.family
            )
        )

    def blame(case: PlannedCase, problem: str, fix: str) -> InputError:
        return InputError(problem, file=path, place=rows[case.test.id, case.id].place, fix=fix)

    ignored = Limit(code="ignored_columns", text=f"These columns of {name} were not read: {', '.join(table.ignored)}.")
    return Corpus(
        cases, [Source(name=name, sha256=checked_hash(path))], [ignored] if table.ignored else [], blame=blame
    )


def _tests(source: _CaseTable, name: str) -> dict[str | None, PlannedTest]:
    """Rows with no `test` share one that is named for the file."""
    path, rows = source.table.path, source.table.rows
    keys = list(zip(*(source.columns.get(key) or [""] * len(rows) for key in ("test", "sub_risk")), strict=True))
    firsts = dict(zip(reversed(keys), reversed(range(len(rows))), strict=True))
    sub_risks: dict[str | None, SubRisk | None] = {}
    for index in sorted(firsts.values()):
        case, row = source.parsed(index), rows[index]
        known = sub_risks[case.test] = sub_risks.get(case.test) or case.sub_risk
        if case.sub_risk not in (None, known):
            problem = f"this row's sub-risk is {case.sub_risk}, and an earlier row of the same test has {known}"
            raise InputError(problem, file=path, place=row.place, fix="Give each sub-risk a `test` of its own.")
    return {test: PlannedTest(test or path.stem, name, sub_risk=sub_risk) for test, sub_risk in sub_risks.items()}


def _derived_id(case: _CaseRow, seen: dict[tuple[str | None, str], int]) -> str:
    """An id from the prompt, so that it survives sorting the table. A repeated prompt gets a number."""
    stem = digest(case.prompt, 12)
    count = seen[case.test, stem] = seen.get((case.test, stem), 0) + 1
    return stem if count == 1 else f"{stem}-{count}"
