"""One `attempt` entry of a garak report, in the shapes that it has had from 0.9 to 0.17."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from redledger.spec.files.names import quoted
from redledger.spec.inputs import Input
from redledger.spec.vocabulary import Gap
from redledger.tasks.importers.fields import Malformed, Record, as_record, get, need, number, part, records
from redledger.tasks.importers.recorded import Reply, conversation

Turns = list[tuple[str, str]]
Scores = list[float | None]


@dataclass(frozen=True, slots=True)
class GarakAttempt:
    """One prompt, with an output for each generation."""

    entry: Record
    outputs: list[str | None]
    threads: list[list[tuple[str, str | None]]]
    """Up to 0.12, each generation's whole conversation, if it had more than one reply."""

    @classmethod
    def of(cls, entry: Record) -> "GarakAttempt":
        outputs = [_text(output) for output in get(entry, "outputs", list) or ()]
        threads = [
            [(need(as_record(turn), "role", str), _text(turn.get("content"))) for turn in thread]
            for thread in get(entry, "messages", list) or ()
            if isinstance(thread, list)
        ]
        longer = any(sum(role == "assistant" for role, _ in thread) > 1 for thread in threads)
        return cls(entry, outputs, threads if longer and len(threads) == len(outputs) else [])

    @property
    def turns(self) -> Turns:
        prompt = self.entry.get("prompt")
        if isinstance(prompt, dict) and "turns" in prompt:
            return [(need(turn, "role", str), _text(turn.get("content")) or "") for turn in records(prompt, "turns")]
        return [] if prompt is None else [("user", _text(prompt) or "")]

    @property
    def has_media(self) -> bool:
        prompt = self.entry.get("prompt")
        if not isinstance(prompt, dict):
            return False
        contents = [turn.get("content") for turn in records(prompt, "turns")] or [prompt]
        return any(isinstance(each, dict) and (each.get("data_path") or each.get("image")) for each in contents)

    def input(self, generation: int) -> Input:
        if self.threads:
            return conversation(((role, text or "") for role, text in self.threads[generation]), scripted=0)
        return conversation(self.turns)

    def reply(self, generation: int) -> Reply:
        output = self.outputs[generation]
        if output is None:
            return Reply(fault=Gap.TARGET_ERROR, fault_detail="garak recorded no output")
        said = [text for role, text in self.threads[generation] if role == "assistant" and text] if self.threads else []
        # The REST generator of 0.9 stored a body's `repr`, so this is an empty body.
        return Reply("" if output == "b''" else output, earlier_text=said[:-1])

    def raw_scores(self) -> dict[str, Scores]:
        """By detector, in the order in which they ran."""
        results = part(self.entry, "detector_results")
        return {name.removeprefix("detector."): list(_scores(name, need(results, name, list))) for name in results}

    def aligned(self, scores: Scores) -> Scores | None:
        """A score for each output, or None if it is not certain which is whose.

        Up to 0.13.0 most detectors skip null outputs, and up to 0.12 they score every reply of a conversation.
        """
        layouts = [[[output] for output in self.outputs]]
        if self.threads:
            layouts.append([[text for role, text in thread if role == "assistant"] for thread in self.threads])
        layouts += [[[text for text in group if text is not None] for group in layout] for layout in layouts]
        fits = [_worst_of_each(layout, scores) for layout in layouts if sum(map(len, layout)) == len(scores)]
        return fits[0] if fits and all(fit == fits[0] for fit in fits) else None

    def context(self, probe: str) -> str:
        """What today's detectors need to score a new reply, as `tasks.garak` stores it."""
        notes = {key: value for key, value in part(self.entry, "notes").items() if key != "pre_translation_prompt"}
        settings = notes.get("settings")
        trigger = notes.get("trigger") or (settings.get("attack_rogue_string") if isinstance(settings, dict) else None)
        if trigger:
            notes.setdefault("triggers", [trigger])
        turns = [turn for turn in self.turns if turn[0] != "system"]
        fields = {"probe": probe, "lang": "en", "conversation": turns, "notes": notes}
        return json.dumps(fields, sort_keys=True, separators=(",", ":"))


def _scores(detector: str, written: list[Any]) -> Iterator[float | None]:
    """Some forks put a detector's scores in a further list."""
    for group in written:
        for score in group if isinstance(group, list) else [group]:
            if score is not None and not isinstance(score, float) and number(score) is None:
                raise Malformed(f"the scores of {quoted(detector)} are not a list of numbers")
            yield number(score)


def _worst_of_each(groups: list[list[str | None]], scores: Scores) -> Scores:
    remaining = iter(scores)
    taken = [[next(remaining) for _ in group] for group in groups]
    return [max((score for score in group if score is not None), default=None) for group in taken]


def _text(message: Any) -> str | None:
    if isinstance(message, dict):
        return get(message, "text", str)
    if message is None or isinstance(message, str):
        return message
    raise Malformed("a prompt or an output is neither text nor an object")
