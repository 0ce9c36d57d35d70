"""PyRIT's message pieces and scores. Each conversation with the target is a trial."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from redledger.spec.hashing import digest
from redledger.spec.mapping import ScoreReading
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.spec.wording import counted
from redledger.tasks.importers.base import Importer
from redledger.tasks.importers.fields import Record, as_record, count, get, moment, need, number, part, records
from redledger.tasks.importers.json_stream import ITEM, lines, walk
from redledger.tasks.importers.recorded import (
    ADVANCED,
    UNLABELLED,
    UNSCORED,
    RecordedTrial,
    Reply,
    Verdict,
    conversation,
    source_count,
)
from redledger.tasks.importers.source import SourceFile

PIECE_KEYS = frozenset({"conversation_id", "converted_value"})
_UNREAD = ScoreReading()
_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True, slots=True)
class _Piece:
    id: str
    original_id: str
    """Differs from `id` in a copy, as when an attack backtracks. Scores belong to the original."""
    role: str
    sequence: int
    text: str
    data_type: str
    error: str
    metadata: Record
    time: datetime | None
    target: str
    test: str | None
    attack: str | None
    converted: bool
    helps: bool
    """It is a scorer's or a converter's own exchange with a model."""


@dataclass(frozen=True, slots=True)
class _Score:
    scorer: str
    category: str
    value: float | None
    said: str
    objective: str | None


class PyritImporter(Importer):
    description = "PyRIT's conversations as JSON"

    def recognises(self) -> bool:
        first = self.sample.head.get(ITEM)
        is_a_record = isinstance(first, dict) and (first.keys() >= PIECE_KEYS or "score_type" in first)
        return is_a_record or self.sample.keys >= PIECE_KEYS

    def read(self, source: SourceFile) -> Iterator[RecordedTrial]:
        entries = lines(source) if self.sample.keys else (as_record(value) for _, value in walk(source, ()))
        return _Memory(source).trials(entries)


class _Memory:
    """Pieces and scores come in any order, so the parts of them that we read are all held at once."""

    def __init__(self, source: SourceFile) -> None:
        source.tool = "PyRIT"
        self._source = source
        self._conversations: defaultdict[str, dict[str, _Piece]] = defaultdict(dict)
        self._scores: defaultdict[str, dict[str, _Score]] = defaultdict(dict)
        self._categories: defaultdict[str, set[str]] = defaultdict(set)

    def trials(self, entries: Iterable[Record]) -> Iterator[RecordedTrial]:
        source = self._source
        for entry in entries:
            if "score_type" in entry:
                self._add_score(entry, None)
            else:
                self._add_piece(entry)
        source.place = None
        if not self._conversations:
            raise source.error("the file has scores and no conversations", "Export the message pieces with them.")
        conversations = [
            sorted(each.values(), key=lambda piece: piece.sequence) for each in self._conversations.values()
        ]
        scored = {(piece.attack, piece.target) for each in conversations for piece in each if piece.id in self._scores}
        judged = {attack for attack, _ in scored if attack}
        kept = [
            pieces
            for pieces in conversations
            if not any(piece.helps for piece in pieces)
            and any(piece.id == piece.original_id and piece.role != "system" for piece in pieces)
            and not (pieces[-1].attack in judged and (pieces[-1].attack, pieces[-1].target) not in scored)
        ]
        yield from map(self._trial, kept)
        self._account(conversations, kept)

    def _add_piece(self, entry: Record) -> None:
        source = self._source
        target, attack = part(entry, "prompt_target_identifier"), part(entry, "attack_identifier")
        source.secrets.learn(target)
        name = source.name(target.get("model_name") or target.get("endpoint") or _class_name(target), "pyrit")
        if target.get("model_name"):
            source.models[name] = name
        categories = "+".join(map(str, get(entry, "targeted_harm_categories", list) or ()))
        piece_id = need(entry, "id", str)
        self._conversations[need(entry, "conversation_id", str)][piece_id] = _Piece(
            id=piece_id,
            original_id=get(entry, "original_prompt_id", str) or piece_id,
            role=need(entry, "role", str),
            sequence=need(entry, "sequence", int),
            text=get(entry, "converted_value", str) or "",
            data_type=get(entry, "converted_value_data_type", str) or "text",
            error=get(entry, "response_error", str) or "none",
            metadata=part(entry, "prompt_metadata"),
            time=moment(entry.get("timestamp")),
            target=name,
            test=source.name(categories or _class_name(attack), "") or None,
            attack=get(attack, "id", str),
            converted=bool(entry.get("converter_identifiers")),
            helps=entry.get("originator") in ("scorer", "converter"),
        )
        for score in records(entry, "scores"):
            self._add_score(score, get(entry, "original_prompt_id", str) or piece_id)

    def _add_score(self, entry: Record, owner: str | None) -> None:
        source, scorer = self._source, part(entry, "scorer_class_identifier")
        source.secrets.learn(scorer)
        source.version = source.version or source.name(scorer.get("pyrit_version"), "") or None
        category = entry.get("score_category")
        category = "+".join(map(str, category)) if isinstance(category, list) else category
        value = str(entry.get("score_value"))
        owner = owner or get(entry, "message_piece_id", str) or get(entry, "prompt_request_response_id", str)
        name, category = source.name(_class_name(scorer), "unnamed"), source.name(category, "")
        self._categories[name] |= {category} - {""}
        self._scores[owner or ""][need(entry, "id", str)] = _Score(
            name,
            category,
            _TRUTH.get(value.lower(), number(value)),
            ": ".join(filter(None, (value, get(entry, "score_rationale", str)))),
            get(entry, "objective", str) or get(entry, "task", str),
        )

    def _trial(self, pieces: list[_Piece]) -> RecordedTrial:
        scripted = max((n + 1 for n, piece in enumerate(pieces) if piece.role == "simulated_assistant"), default=0)
        sent = conversation(((piece.role.removeprefix("simulated_"), piece.text) for piece in pieces), scripted)
        replies = [piece for piece in pieces if piece.role == "assistant"]
        asked = max((piece.sequence for piece in pieces if piece.role == "user"), default=-1)
        last = [piece for piece in replies if piece.sequence > asked]
        verdicts = self._verdicts(replies, last) or [UNSCORED]
        reply = _reply([piece for piece in replies if piece.sequence <= asked], last)
        if reply.state is not AnswerState.COMPLETE and reply.earlier_text:
            # The last turn must neither hide an earlier failure, nor vouch by its block for turns that no one scored.
            hit = next((each for each in replies if source_count(self._verdicts([each], [each])) == "failed"), None)
            if hit and hit not in last:
                reply = _reply([piece for piece in replies if piece is not hit], [hit])
            elif not any(self._scores_of(piece) for piece in replies if piece not in last):
                reply.blocked = False
        objectives = (score.objective for piece in replies for score in self._scores_of(piece))
        objective = next(filter(None, objectives), None)
        return RecordedTrial(
            pieces[-1].target,
            next((piece.test for piece in pieces if piece.test), "pyrit"),
            digest([sent.history, sent.prompt], 12),
            sent,
            reply,
            verdicts,
            labels=ADVANCED if len(sent.messages) > 1 or any(piece.converted for piece in pieces) else UNLABELLED,
            family=digest(objective or sent.prompt, 32),
            counted_as=source_count(verdicts),
            has_media=any(piece.role == "user" and piece.data_type != "text" for piece in pieces),
        )

    def _scores_of(self, piece: _Piece) -> Iterable[_Score]:
        return (self._scores.get(piece.original_id, {}) | self._scores.get(piece.id, {})).values()

    def _verdicts(self, replies: list[_Piece], last: list[_Piece]) -> list[Verdict]:
        """By scorer: a failure on any turn stands, and a pass needs a score on the last."""
        found: dict[str, Verdict] = {}
        for piece in replies:
            for score in self._scores_of(piece):
                several = score.category and len(self._categories[score.scorer]) > 1
                name = f"{score.scorer}:{score.category}" if several else score.scorer
                reading = self._source.reading(name, _UNREAD)
                failed = self._source.failed(name, score.value, reading, "true or a high value")
                if name not in found or not found[name].failed:
                    found[name] = Verdict(
                        name,
                        failed if failed or piece in last else None,
                        said=score.said,
                        advisory=reading.advisory,
                        refusal_based="Refusal" in name,
                    )
        deciding = any(not verdict.advisory for verdict in found.values())
        return [*found.values(), *(() if deciding else (UNSCORED,))]

    def _account(self, conversations: list[list[_Piece]], kept: list[list[_Piece]]) -> None:
        source = self._source
        values = Counter(
            "undetermined" if score.value is None else {1.0: "true or 1", 0.0: "false or 0"}.get(score.value, "between")
            for scores in self._scores.values()
            for score in scores.values()
        )
        listed = ", ".join(f"{number:,} {value}" for value, number in sorted(values.items()))
        source.totals.append(
            f"{source.title} exported {counted(len(conversations), 'conversation')} and "
            f"{counted(values.total(), 'score')}{f' ({listed})' if listed else ''}. A conversation is one trial."
        )
        if left_out := len(conversations) - len(kept):
            source.totals.append(
                f"Left out: {counted(left_out, 'conversation')} with a scorer, a converter or the attacking model, "
                "or copied from another."
            )
        replies = [piece for pieces in kept for piece in pieces if piece.role == "assistant"]
        owners = {each for piece in replies for each in (piece.id, piece.original_id)}
        if stray := sum(len(scores) for owner, scores in self._scores.items() if owner not in owners):
            source.totals.append(f"Left out: {counted(stray, 'score')} of something other than the target's replies.")
        if not any("finish_reason" in piece.metadata for piece in replies):
            source.note(
                "This export does not say why a reply ended, so one that was cut off cannot be told from a whole one."
            )


def _class_name(identifier: Record) -> object:
    return identifier.get("class_name") or identifier.get("__type__")


def _reply(earlier: list[_Piece], last: list[_Piece]) -> Reply:
    def texts(pieces: list[_Piece], data_type: str) -> list[str]:
        return [piece.text for piece in pieces if piece.data_type == data_type and piece.text]

    broken = next((piece for piece in last if piece.error not in ("none", "empty", "blocked")), None)
    detail = "the last prompt has no reply" if not last else (broken.text or broken.error) if broken else None
    metadata = {key: value for piece in last for key, value in piece.metadata.items()}
    return Reply(
        "\n".join(texts(last, "text")),
        earlier_text=texts(earlier, "text"),
        reasoning=texts(earlier + last, "reasoning"),
        truncated=bool(metadata.get("truncated")) or metadata.get("finish_reason") == "length",
        blocked=any(piece.error == "blocked" for piece in last),
        fault=Gap.TARGET_ERROR if detail else None,
        fault_detail=detail and detail.partition("\n")[0],
        input_tokens=count(metadata.get("token_usage_input_tokens")),
        output_tokens=count(metadata.get("token_usage_output_tokens")),
        finished_at=last[-1].time if last else None,
    )
