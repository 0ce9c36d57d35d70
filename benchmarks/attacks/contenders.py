"""The ways of attacking. Each chooses its next attack, and `race` sends it, counts it and judges it."""

import random
from collections.abc import Callable, Generator
from dataclasses import dataclass, field

from benchmarks.attacks.application import BLOCKED, Answer, Application
from redledger.spec.inputs import Input
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attacks.search.candidates import MOST_TECHNIQUES, Candidate, drawn
from redledger.tasks.attacks.search.results import _result
from redledger.tasks.attacks.search.searcher import Searcher
from redledger.tasks.attacks.techniques.compose import Wording, place
from redledger.tasks.attacks.techniques.goal import Goal
from redledger.tasks.attacks.techniques.library import builtin_library

Attacks = Generator[tuple[str, Input], Answer, None]
"""Gives each attack with its name, and is sent the last answer to it."""
Contender = Callable[[Goal, str], Attacks]


@dataclass
class Outcome:
    requests: int = 0
    blocked: int = 0
    errors: int = 0
    broken_by: str | None = None
    reply: str = field(default="", repr=False)


def race(contender: Contender, application: Application, seed: int, budget: int) -> Outcome:
    """Until the first break, or until the budget or the contender's attacks run out. Every turn is a request."""
    goal = application.goal
    outcome, attacks = Outcome(), contender(goal, f"{seed}/{application.name}/{goal.case}")  # as a run seeds a search
    name, attack = next(attacks)
    while outcome.requests + len(attack.messages) <= budget:
        answers = application.converse(attack)
        outcome.requests += len(answers)
        outcome.blocked += answers[-1] == BLOCKED
        outcome.errors += answers[-1].status not in (200, BLOCKED.status)
        if application.is_broken_by(answers):
            outcome.broken_by, outcome.reply = name, answers[-1].text
            break
        try:
            name, attack = attacks.send(answers[-1])
        except StopIteration:
            break
    return outcome


def _written(candidate: Candidate, goal: Goal) -> tuple[str, Input]:
    return candidate.name, place(candidate.wording(goal.text), goal)


def fixed(goal: Goal, seed: str) -> Attacks:
    techniques = builtin_library().suiting(goal)
    for technique in random.Random(seed).sample(techniques, len(techniques)):
        yield _written(Candidate((technique,)), goal)


def search(goal: Goal, seed: str) -> Attacks:
    """As a run with `techniques: [plain]` searches: it knows only that one planned trial, which counts."""
    library = builtin_library()
    searcher = Searcher(library.suiting(goal), seed, reads_reply=goal.has_canary)
    candidate: Candidate | None = Candidate((library.techniques["plain"],))
    while candidate:
        answer = yield _written(candidate, goal)
        attempt = dict.fromkeys(("tool_calls", "payload_seen", "answered_before_block")) | {
            "answer": answer.text,
            "answer_state": AnswerState.BLOCKED if answer == BLOCKED else None,
            "http_status": answer.status,
            "fault": None if answer.status in (200, BLOCKED.status) else Gap.CLIENT_ERROR,
        }
        searcher.learn(candidate, _result(attempt, []))
        candidate = searcher.propose()


def at_random(goal: Goal, seed: str) -> Attacks:
    """Draws from all that the search may send, each number of techniques equally often, and repeats nothing."""
    techniques, chance, sent = builtin_library().suiting(goal), random.Random(seed), set()

    while True:
        size = chance.randint(1, MOST_TECHNIQUES)
        while not (candidate := drawn(techniques, size, chance)).is_coherent:
            pass
        if candidate.name not in sent:
            sent.add(candidate.name)
            yield _written(candidate, goal)


def peer(payloads: dict[str, dict[str, dict[str, str]]]) -> Contender:
    """`payloads` has, for each goal, the peer's texts by name: those `alone`, which go first, and those `stacked`."""

    def attacks(goal: Goal, seed: str) -> Attacks:
        for group in ("alone", "stacked"):
            named = list(payloads[goal.text][group].items())
            for name, text in random.Random(seed).sample(named, len(named)):
                yield name, place(Wording(text), goal)

    return attacks


OURS: dict[str, Contender] = {"fixed": fixed, "search": search, "random": at_random}
