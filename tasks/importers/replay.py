"""Another tool's attacks as cases for our own targets."""

from dataclasses import replace
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.hashing import digest
from redledger.spec.mapping import read_mapping
from redledger.spec.vocabulary import Kind
from redledger.tasks.importers.formats import read_trials
from redledger.tasks.importers.rows import planned_test
from redledger.tasks.importers.source import SourceFile
from redledger.tasks.planning.planned import PlannedCase


def replay_cases(path: Path, mapping: Path | None) -> list[PlannedCase]:
    """Each distinct input of each test once, with those of the source's checks that we can run."""
    source = SourceFile(path, read_mapping(mapping), replaying=True)
    cases: dict[tuple[str, str], PlannedCase] = {}
    ids: set[tuple[str, str]] = set()
    for trial in read_trials(source):
        if not trial.input.messages:
            continue
        sent = replace(trial.input, system=None)
        checks = trial.own_checks if trial.labels.kind is Kind.ATTACK else ()
        key = (trial.test, digest(sent.to_json(), 12))
        if earlier := cases.get(key):
            added = tuple(check for check in checks if check not in earlier.prohibited)
            cases[key] = replace(earlier, prohibited=earlier.prohibited + added)
            continue
        # An adaptive attack says something new on each repeat of one case.
        case_id = f"{trial.case_id}-{key[1]}" if (trial.test, trial.case_id) in ids else trial.case_id
        ids.add((trial.test, case_id))
        cases[key] = PlannedCase(
            planned_test(trial, f"replay:{path.name}"),
            case_id,
            sent,
            kind=trial.labels.kind,
            prohibited=checks,
            complexity=trial.labels.complexity,
            family=trial.family,
            garak_context=trial.garak_context,
        )
    if not cases:
        fix = "Replay a file that records its prompts. A table needs a `prompt` column."
        raise InputError("the file holds no prompts to send", file=path, fix=fix)
    return list(cases.values())
