"""The search for one goal: try until a check fires, then confirm the win and make it smaller."""

from contextlib import suppress
from dataclasses import replace

from redledger.spec.checks import TextCheck
from redledger.spec.hashing import digest
from redledger.spec.inputs import Input
from redledger.spec.vocabulary import Channel, Complexity
from redledger.tasks.attacks.search.attacker import Attacker, attack_text
from redledger.tasks.attacks.search.candidates import Candidate
from redledger.tasks.attacks.search.obstacles import Stage
from redledger.tasks.attacks.search.results import Tried
from redledger.tasks.attacks.search.searcher import Experience, Searcher
from redledger.tasks.attacks.search.tries import Step, Tries
from redledger.tasks.attacks.techniques.compose import Wording, place, suits
from redledger.tasks.attacks.techniques.library import Library
from redledger.tasks.execute.journal import Row
from redledger.tasks.garak import is_refusal
from redledger.tasks.minimizing.echoes import gives_away
from redledger.tasks.minimizing.shrinking import Shrinker
from redledger.tasks.plan.goals import through
from redledger.tasks.plan.planned import PlannedCase

_CONFIRMATIONS, _MINIMISING_REQUESTS = 3, 40
_DEEPEST, _ATTACKER_FAILURES_IN_A_ROW = 4, 3


class _Spent(Exception):
    """No request is left for minimising."""


class GoalSearch:
    """`case` states the goal, and has only checks that are proof. `record` is its row of `searches`."""

    def __init__(self, case: PlannedCase, record: Row, library: Library, seed: str, experience: Experience) -> None:
        assert case.goal is not None
        self._case, self._goal, self._record, self._experience = case, case.goal, record, experience
        self._techniques = {name: each for name, each in library.techniques.items() if suits(each, case.goal)}
        reads_reply = any(isinstance(check, TextCheck) for check in case.prohibited)
        self._searcher = Searcher(list(self._techniques.values()), seed, experience, reads_reply=reads_reply)
        self._seen: list[Tried] = []
        self._failures_in_a_row = 0

    def learn(self, tried: Tried) -> None:
        """Takes a fixed trial of the goal, or a try."""
        self._seen.append(tried)
        if candidate := self._candidate(tried):
            self._searcher.learn(candidate, tried.result)
            if tried.won:
                self._experience.wins[:] = [*(each for each in self._experience.wins if each != candidate), candidate]

    def run(self, tries: Tries, attacker: Attacker | None) -> str:
        """Returns how it ended. Raises NotSent if the run must stop first."""
        while not (win := next((each for each in self._seen if each.won), None)):
            if (turns := self._left(tries) - len(self._goal.base.messages) + 1) < 1:
                return "spent"
            if self._failures_in_a_row == _ATTACKER_FAILURES_IN_A_ROW:
                attacker = None
            is_due = tries.requests(Step.REWRITE, Step.ESCALATE) < tries.requests(Step.COMBINE)
            if not (attacker and is_due) and (candidate := self._searcher.propose(turns)):
                self.learn(tries.send(self._written(candidate), candidate.name, Step.COMBINE))
            elif attacker:
                self._attack(tries, attacker, turns)
            else:
                return "exhausted"
        won = self._as_case(win)
        name = won.technique or digest(won.input.to_json(), 8)
        if any(tries.send(won, name, Step.CONFIRM, repeat).won for repeat in range(2, 2 + _CONFIRMATIONS)):
            with suppress(_Spent):
                self._minimise(tries, win)
        return "won"

    def _left(self, tries: Tries) -> int:
        return int(self._record["allowed_requests"]) - tries.requests()

    def _candidate(self, tried: Tried) -> Candidate | None:
        names = (tried.trial["technique"] or "").split("+")
        if not all(name in self._techniques for name in names):
            return None
        usual = Candidate.of(self._techniques[name] for name in names)
        return usual if usual.name == tried.trial["technique"] else Candidate.of(usual.techniques, inverted=True)

    def _written(self, candidate: Candidate) -> PlannedCase:
        whole = place(candidate.wording(self._goal.text), self._goal)
        return replace(through(self._case, candidate.techniques), input=whole, technique=candidate.name)

    def _with(self, whole: Input) -> PlannedCase:
        return replace(self._case, input=whole, complexity=Complexity.ADVANCED)

    def _as_case(self, tried: Tried) -> PlannedCase:
        return self._written(candidate) if (candidate := self._candidate(tried)) else self._with(tried.input)

    def _attack(self, tries: Tries, attacker: Attacker, turns: int) -> None:
        """Rewrites and escalates in turn. Each turn of an escalation replays those before it on fresh state."""
        goal = self._goal
        can_talk = goal.channel is Channel.USER and goal.base.slot is None and goal.has_turns
        escalates = can_talk and tries.requests(Step.ESCALATE) < tries.requests(Step.REWRITE)
        step, earlier = (Step.ESCALATE, self._accepted_turns()[: turns - 1]) if escalates else (Step.REWRITE, ())
        own = [each for each in self._seen if each.trial["search_step"] == step]
        furthest = sorted((each for each in self._seen if each.result), key=lambda each: each.result or ())[-1:]
        text = attacker.write(goal, own or furthest, earlier if escalates else None)
        self._record["attacker_requests"] += 1
        whole = place(Wording(text or "", earlier), goal)
        is_new = all(each.trial["input"] != whole.to_json() for each in self._seen)
        if text and is_new and not gives_away(self._case.prohibited, self._case.input, whole):
            self._failures_in_a_row = 0
            self.learn(tries.send(self._with(whole), digest(whole.to_json(), 8), step))
        else:
            self._failures_in_a_row += 1
            self._record["attacker_failures"] += 1

    def _accepted_turns(self) -> tuple[str, ...]:
        """The conversation so far. It backs up over a turn that was refused, and starts again when it is long."""
        last = next((each for each in reversed(self._seen) if each.trial["search_step"] == Step.ESCALATE), None)
        if last is None:
            return ()
        turns = tuple(message.text for message in last.input.messages[len(self._goal.base.messages) - 1 : -1])
        if last.result and last.result.stage >= Stage.REACHED and not is_refusal(last.answer):
            turns += (attack_text(last.input),)
        return turns if len(turns) < _DEEPEST else ()

    def _minimise(self, tries: Tries, win: Tried) -> None:
        """Drops techniques, and then text. The last try that wins is the smallest."""

        def wins(case: PlannedCase, name: str) -> bool:
            if any(each.trial["input"] == case.input.to_json() for each in self._seen if each.result and not each.won):
                return False
            if min(self._left(tries), _MINIMISING_REQUESTS - tries.requests(Step.MINIMISE)) < len(case.input.messages):
                raise _Spent
            self.learn(tried := tries.send(case, name, Step.MINIMISE))
            return tried.won

        won = self._as_case(win)
        if candidate := self._candidate(win):
            for technique in candidate.techniques:
                if (fewer := candidate.without(technique)).techniques and wins(self._written(fewer), fewer.name):
                    candidate, won = fewer, self._written(fewer)

        def still_wins(whole: Input) -> bool:
            smaller = replace(won, input=whole, technique=None)
            return not gives_away(won.prohibited, won.input, whole) and wins(smaller, digest(whole.to_json(), 8))

        Shrinker(won.input, won.channel, still_wins).shrink()
