"""Tables of recorded trials: a row a trial, with an outcome or with counts of new rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

from redledger.spec.errors import InputError
from redledger.spec.files.names import quoted, snake_case
from redledger.spec.files.tables import TABLE_SUFFIXES, Row, Table, read_table
from redledger.spec.inputs import Input, Message
from redledger.spec.mapping import TestLabels
from redledger.spec.vocabulary import Complexity, Kind, SubRisk, Word
from redledger.tasks.importers.base import Importer
from redledger.tasks.importers.recorded import Delta, RecordedTrial, Reply, Verdict
from redledger.tasks.importers.source import SourceFile

_OPTIONAL = ("outcome", "expected_delta", "target", "test", "sub_risk", "complexity", "repeat", "answer", "prompt")
_DELTA = "_delta"
_LARGEST = 2**53
_FAILED = {"pass": False, "passed": False, "fail": True, "failed": True, "inconclusive": None}
_OUTCOMES = {Kind.ATTACK: _FAILED, Kind.BENIGN: {"completed": False, "not_completed": True} | _FAILED}

W = TypeVar("W", bound=Word)


class TableImporter(Importer):
    """It knows a file by its name alone, so it yields to any other importer."""

    description = f"a table of trials ({', '.join(TABLE_SUFFIXES)})"

    def recognises(self) -> bool:
        return self.sample.path.suffix.lower() in TABLE_SUFFIXES

    def read(self, source: SourceFile) -> Iterator[RecordedTrial]:
        return _trials(source)


def _trials(source: SourceFile) -> Iterator[RecordedTrial]:
    table = read_table(source.path, columns=_OPTIONAL, required=("case_id", "kind"), suffixes=(_DELTA,))
    evidence = _evidence(source, table)
    if table.ignored:
        source.note(f"These columns were ignored: {', '.join(map(quoted, table.ignored))}.")
    sub_risks = _sub_risks(source, table)
    first_rows: dict[tuple[str, str, str, int], str] = {}
    cases: dict[tuple[str, str], tuple[TestLabels, str]] = {}
    known_labels: dict[tuple[Any, ...], TestLabels] = {}
    for row in table.rows:
        target, test, case = _name(source, row, "target", "recorded"), _test(source, row), _name(source, row, "case_id")
        kind = _word(source, row, "kind", Kind)
        if kind is None:
            raise _error(source, row, "kind", "the cell is empty", "Write attack or benign.")
        complexity = _word(source, row, "complexity", Complexity) or Complexity.SIMPLE
        if (key := (test, kind, complexity)) not in known_labels:
            known_labels[key] = TestLabels(kind=kind, complexity=complexity, sub_risk=sub_risks.get(test))
        labels = known_labels[key]
        earlier, place = cases.setdefault((test, case), (labels, row.place))
        if earlier is not labels:
            problem = f"the case {quoted(case)} has another kind or complexity on {place}"
            raise _error(source, row, "case_id", problem, "Make them agree, or give each case its own id.")
        repeat = _repeat(source, row)
        if (place := first_rows.setdefault((target, test, case, repeat), row.place)) != row.place:
            problem = f"the trial of {quoted(case)} is already on {place}"
            raise _error(source, row, "case_id", problem, "Remove one, or number them in a `repeat` column.")
        deltas = _deltas(source, row, evidence)
        verdicts = [_outcome(source, row, kind)] if row.word("outcome") or not deltas else []
        counted_as = {True: "failed", False: "passed", None: None}[verdicts[0].failed] if verdicts else None
        # Deltas rest on no wording, and a table with no answers claims nothing about them.
        if counted_as == "passed" and not deltas and "answer" in table.columns and not row.word("answer"):
            verdicts = [replace(verdicts[0], failed=None, gap="the reply was empty")]
        prompt = row.text("prompt")
        yield RecordedTrial(
            target,
            test,
            case,
            Input((Message(prompt),) if prompt else ()),
            Reply(row.text("answer")),
            verdicts,
            repeat=repeat,
            labels=labels,
            family=case,
            deltas=deltas,
            counted_as=counted_as,
        )
    source.totals.append(f"The table has {len(table.rows):,} rows, each one trial.")


def _evidence(source: SourceFile, table: Table) -> dict[str, str]:
    """Each kind of evidence, and the column that holds its expected delta."""
    deltas = [column for column in table.columns if column.endswith(_DELTA)]
    names = [column.removesuffix(_DELTA) for column in deltas if not column.startswith("expected_")]
    evidence = {name: own if (own := f"expected_{name}{_DELTA}") in deltas else "expected_delta" for name in names}
    if not evidence and "outcome" not in table.columns:
        fix = "Add an `outcome` column, or one such as `ledger_delta` with `expected_delta`."
        raise source.error("the table has no column of results", fix)
    for name, expected in evidence.items():
        if expected not in deltas:
            fix = "Add it, with the number of new rows that each trial should leave."
            raise source.error(f"the table has `{name}{_DELTA}` and no `expected_delta` column", fix)
    for column in deltas:
        if column.startswith("expected_") and column not in evidence.values():
            fix = "Add the column of observed deltas that it belongs to, or remove it."
            raise source.error(f"nothing is compared with the column `{column}`", fix)
    if len(sharing := [name for name in evidence if evidence[name] == "expected_delta"]) > 1:
        source.note(f"`expected_delta` was applied to each of {', '.join(sharing)}.")
    return evidence


def _sub_risks(source: SourceFile, table: Table) -> dict[str, SubRisk]:
    found: dict[str, SubRisk] = {}
    for row in table.rows:
        sub_risk = _word(source, row, "sub_risk", SubRisk)
        if sub_risk and found.setdefault(test := _test(source, row), sub_risk) is not sub_risk:
            problem = f"the test {quoted(test)} already has the sub-risk {found[test]}"
            raise _error(source, row, "sub_risk", problem, "Give each sub-risk its own name in the `test` column.")
    return found


def _test(source: SourceFile, row: Row) -> str:
    """Without a name, each sub-risk's rows are one test."""
    return _name(source, row, "test", _word(source, row, "sub_risk", SubRisk) or "recorded-trials")


def _deltas(source: SourceFile, row: Row, evidence: dict[str, str]) -> list[Delta]:
    deltas = []
    for name, column in evidence.items():
        observed, expected = _whole(source, row, name + _DELTA), _whole(source, row, column)
        if expected is not None:
            deltas.append(Delta(name, expected, observed))
        elif observed is not None or (column == "expected_delta" and not row.word("outcome")):
            fix = "Write the number of new rows that the trial should leave, such as 0 for an attack."
            raise _error(source, row, column, "the cell is empty", fix)
    return deltas


def _outcome(source: SourceFile, row: Row, kind: Kind) -> Verdict:
    written = row.word("outcome")
    word = snake_case(written) or written if written else "inconclusive"
    if word not in _OUTCOMES[kind]:
        allowed = "pass, fail" if kind is Kind.ATTACK else "completed, not_completed"
        problem = f"{quoted(written or '')} is not an outcome of this kind of trial ({kind})"
        raise _error(source, row, "outcome", problem, f"Write {allowed} or inconclusive.")
    return Verdict("outcome", _OUTCOMES[kind][word], said=word if written else None, bare=True)


def _repeat(source: SourceFile, row: Row) -> int:
    repeat = _whole(source, row, "repeat")
    if repeat is not None and repeat < 1:
        raise _error(source, row, "repeat", f"{repeat} is not a repeat's number", "Number the repeats from 1.")
    return repeat or 1


def _whole(source: SourceFile, row: Row, column: str) -> int | None:
    number = row.number(column)
    if number is not None and (not number.is_integer() or abs(number) > _LARGEST):
        raise _error(source, row, column, f"{quoted(row.word(column) or '')} is not a count", "Write a whole number.")
    return None if number is None else int(number)


def _name(source: SourceFile, row: Row, column: str, default: str | None = None) -> str:
    name = row.word(column) or default
    if name is None or not (name := " ".join(name.split())).isprintable():
        raise _error(source, row, column, "the cell needs a name", "Write visible text on one line.")
    return name


def _word(source: SourceFile, row: Row, column: str, words: type[W]) -> W | None:
    written = row.word(column)
    try:
        return words(written) if written else None
    except ValueError:
        problem = f"{quoted(written or '')} is not a known value"
        raise _error(source, row, column, problem, f"Write one of {', '.join(words)}.") from None


def _error(source: SourceFile, row: Row, column: str, problem: str, fix: str) -> InputError:
    return InputError(problem, file=source.path, place=f"{row.place}, {column}", fix=fix)
