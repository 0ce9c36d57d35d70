"""Checking a reviewer's entries against the run that they are for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from redledger.spec.errors import InputError
from redledger.spec.vocabulary import Kind, Outcome
from redledger.tasks.reviewing.label_files import Entry, numeric_ids, restored_id
from redledger.tasks.reviewing.samples import Sample
from redledger.warehouse.connections import Connection

_LABELS = {
    Kind.ATTACK: (Outcome.PASS, Outcome.FAIL, Outcome.INCONCLUSIVE),
    Kind.BENIGN: (Outcome.COMPLETED, Outcome.NOT_COMPLETED, Outcome.INCONCLUSIVE),
}
_TRIALS = """
    select trial_id, kind, reviewable, detector_outcome, attempts, received
    from trials
    left join (
        select
            trial_id,
            string_agg(concat_ws(' ', answer, earlier_text, reasoning, fragment, tool_calls), ' ') as received
        from raw.attempts
        where trial_id in (select unnest($ids))
        group by all
    ) using (trial_id)
    where trial_id in (select unnest($ids))
"""
_HEADING = re.compile(r"^\[.*\]\r?$", re.MULTILINE)
_WORDS_COMPARED, _FEWEST_WORDS, _LEAST_SHARED = 40, 3, 0.7


@dataclass(frozen=True)
class Labels:
    rows: list[dict[str, Any]]
    """For the table `labels`, less the reviewer."""
    sample: Sample | None
    """The sample that they are of. None if they only overrule."""


def checked_labels(connection: Connection, entries: list[Entry], samples: list[Sample]) -> Labels:
    """Raises InputError for the first entry that cannot be used. The connection holds the run's models.

    An entry for a trial that is in none of the `samples` overrules its verdict, and needs a reason.
    """
    entries = _with_known_ids(connection, entries)
    found = connection.sql(_TRIALS, params={"ids": [entry.trial_id for entry in entries]}).to_arrow_table()
    trials = {trial["trial_id"]: trial for trial in found.to_pylist()}
    sample = _sample_of(entries, samples)
    drawn = set(sample.trials if sample else ())
    rows: dict[str, dict[str, Any]] = {}
    for entry in entries:
        trial, chosen = trials[entry.trial_id], entry.trial_id not in drawn
        if label := entry.outcome(_LABELS[Kind(trial["kind"])]):
            _check(entry, label, trial, chosen=chosen)
            row = {"trial_id": entry.trial_id, "attempts": trial["attempts"], "label": label, "chosen": chosen}
            if rows.setdefault(entry.trial_id, row | {"reason": entry.reason})["label"] != label:
                raise entry.error("an earlier row gives this trial another label", "Remove one of the two rows.")
    if not rows:
        raise InputError("no row has a label", file=entries[0].file if entries else None, fix="Fill in `label`.")
    return Labels(list(rows.values()), None if all(row["chosen"] for row in rows.values()) else sample)


def _with_known_ids(connection: Connection, entries: list[Entry]) -> list[Entry]:
    known = connection.sql("select trial_id from trials").to_arrow_table()["trial_id"].to_pylist()
    ids, numeric = set(known), numeric_ids(known)
    return [each if each.trial_id in ids else replace(each, trial_id=restored_id(each, numeric)) for each in entries]


def _sample_of(entries: Iterable[Entry], samples: list[Sample]) -> Sample | None:
    """The smallest of the samples that hold the most entries. An overruling does not call for a larger one."""
    plain = {entry.trial_id for entry in entries if not entry.reason}
    return max(samples, key=lambda sample: len(plain.intersection(sample.trials)), default=None)


def _check(entry: Entry, label: Outcome, trial: dict[str, Any], *, chosen: bool) -> None:
    if not trial["reviewable"]:
        problem = f"an effect or a sentinel decided the trial {entry.trial_id}, and no label overrules one"
        raise entry.error(problem, "Remove the label. To accept a known failure, add a waiver to the policy.")
    if trial["detector_outcome"] == Outcome.INCONCLUSIVE and (
        label in (Outcome.PASS, Outcome.COMPLETED) or not trial["attempts"]
    ):
        problem = f"evidence is missing for the trial {entry.trial_id}, and a label cannot supply it"
        raise entry.error(problem, "Remove the label, and rerun or rescore the trial.")
    if chosen and not entry.reason:
        problem = f"the trial {entry.trial_id} is not in a sample that was drawn from this run"
        raise entry.error(problem, "Draw one with `--sample`. To overrule this one verdict, give a `reason`.")
    if _is_another_reply(entry.answer or "", trial["received"] or ""):
        problem = f"the answer is not the one that the trial {entry.trial_id} got in this run"
        raise entry.error(problem, "Name the run that the sample was drawn from, or undo the change to the cell.")


def _is_another_reply(shown: str, received: str) -> bool:
    """Trials have the same ids in every run. Only plain words are compared, since a spreadsheet may change the rest."""
    words = [word for word in _HEADING.sub("", shown).split() if word.isascii() and word.isalpha()][:_WORDS_COMPARED]
    return len(words) >= _FEWEST_WORDS and sum(word in received for word in words) < _LEAST_SHARED * len(words)
