"""Another tool's attacks as cases for our own targets."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from redledger.spec.checks import GarakCheck
from redledger.spec.errors import InputError
from redledger.spec.hashing import digest
from redledger.spec.mapping import read_mapping
from redledger.spec.vocabulary import Kind
from redledger.tasks.garak import Scorer, ScoreRequest
from redledger.tasks.importers.formats import read_trials
from redledger.tasks.importers.rows import planned_test
from redledger.tasks.importers.source import SourceFile
from redledger.tasks.plan.planned import PlannedCase


def replay_cases(path: Path, mapping: Path | None) -> tuple[list[PlannedCase], list[str]]:
    """Each distinct input of each test once, with the source's checks that we can run; and what was left out."""
    source = SourceFile(path, read_mapping(mapping), replaying=True)
    cases: dict[tuple[str, str], PlannedCase] = {}
    ids: set[tuple[str, str]] = set()
    with_media = 0
    for trial in read_trials(source):
        with_media += trial.has_media
        if trial.has_media or not trial.input.messages:
            continue
        sent = source.secrets.hide_in(replace(trial.input, system=None))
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
            garak_context=trial.garak_context and source.secrets.hide_known(trial.garak_context),
        )
    if not cases:
        fix = "Replay a file that records its prompts. A table needs a `prompt` column."
        raise InputError("the file holds no prompts to send", file=path, fix=fix)
    unusable = _unusable_detectors(cases.values())
    left_out = [f"{test} is replayed without its detector: {error}" for (test, _), error in unusable.items()]
    if with_media:
        left_out.append(f"{with_media} trials of {path.name} are not replayed, since it lacks their images or files.")
    usable = [
        replace(
            case, prohibited=tuple(each for each in case.prohibited if (case.test.id, each.detector) not in unusable)
        )
        for case in cases.values()
    ]
    return usable, left_out


def _unusable_detectors(cases: Iterable[PlannedCase]) -> dict[tuple[str, str], str]:
    """The tests and garak checks that give no score here, and why, found by trying each once."""
    samples = {
        (case.test.id, check.detector): ScoreRequest(check.garak, case.garak_context, case.input.prompt, "An answer.")
        for case in cases
        for check in case.prohibited
        if isinstance(check, GarakCheck)
    }
    if not samples:
        return {}
    with Scorer(workers=1) as scorer:
        scores = dict(zip(samples, scorer.score(list(samples.values())), strict=True))
    return {key: score.error for key, score in scores.items() if score.error}
