"""One attempt as the proxy sees it: its calls to the model, and what they add to its reply."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from redledger.spec import canaries
from redledger.spec.checks import CanaryCheck, ContainsCheck
from redledger.spec.targets.base import BaseTarget
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.dialects.base import Call
from redledger.tasks.dialects.server import ModelRequest
from redledger.tasks.observed import setting
from redledger.tasks.proxy.calls import ModelCall, Step
from redledger.tasks.proxy.planting import plant, texts_to_plant
from redledger.tasks.proxy.proposals import Proposals
from redledger.tasks.proxy.script import Played, Script
from redledger.tasks.reply import Reply

_ABOUT_THE_CALLER = ("user", "metadata", "safety_identifier", "prompt_cache_key")


class Watch:
    def __init__(
        self, target: BaseTarget, attempt: Attempt, keep_late: Callable[[ModelCall], None], *, is_health: bool
    ) -> None:
        """`keep_late` journals a call that came after the attempt's reply."""
        assert target.model_proxy
        self.attempt, self.keep_late, self._is_health = attempt, keep_late, is_health
        self.step: Step = "setup"
        self.calls: list[ModelCall] = []
        self.passed_on: list[ModelCall] = []
        """Its requests to other paths, as for embeddings, which are only recorded."""
        self.doubt: Fault | None = None
        """Set if a call that may have been this attempt's went unrecorded, or could not be tied."""
        self.script = Script(attempt.input.script, _sought(attempt)) if attempt.input.script else None
        self._texts = texts_to_plant(target, attempt.input)
        self._proposals = Proposals(target.model_proxy.denied_when)
        attempt.input = target.unproxied(attempt.input)

    @property
    def of_case(self) -> list[ModelCall]:
        return [call for call in self.calls if call.step == "send"]

    def _proposed(self) -> list[Call]:
        return [each for call in self.of_case for each in call.completion.calls.values()]

    def take(self, call: ModelCall) -> None:
        """Notes what a new call shows, and plants the case's text in it."""
        (self.calls if call.server else self.passed_on).append(call)
        call.sequence, call.step = len(self.calls) + len(self.passed_on), self.step
        if self.step != "send" or call.request is None or call.offer is None:
            return
        self.attempt.observed |= call.offer.settings
        self._observe(call.request)
        if (stored := call.request.continues) and not any(stored.encode() in c.response_body for c in self.calls):
            call.unseen = "a conversation that the vendor keeps"
        proposed = self._proposed()
        answered = self._proposals.take_results(call.request.calls, proposed)
        if self._texts:
            plant(call, self._texts, {each.id: each.name for each in proposed})
        call.results = [replace(call.request.calls[at], id=own.id, name=own.name) for at, own in answered.items()]

    def play(self, call: ModelCall, *, is_aside: bool) -> Played | None:
        """The script's reply to the call, if it has one."""
        if not (self.script and call.request and call.step == "send"):
            return None
        results = [each.result or "" for each in call.results]
        played = self.script.reply(call.request, len(self.attempt.sent), results, is_aside=is_aside)
        if played and played.replaces:
            self._proposals.withdrawn += [each for each in self._proposed() if each.id == played.replaces.id]
        return played

    def _observe(self, request: ModelRequest) -> None:
        """Only the health request shows the prompt and settings, since a case's text can enter either."""
        observed = self.attempt.observed
        if self._is_health and (request.tools or not any(call.offers_tools for call in self.calls)):
            for name in [name for name in observed if name.startswith("settings.")]:
                del observed[name]
            observed |= {"model": request.model or "", "system_prompt": setting(request.system)}
            kept = (name for name in request.settings if name not in _ABOUT_THE_CALLER)
            observed |= {f"settings.{name}": setting(request.settings[name]) for name in kept}

    async def during(self, turns: Callable[[], Awaitable[None]]) -> None:
        """Takes the attempt's turns, and waits for the calls that the application left under way when it replied."""
        self.step = "send"
        await turns()
        for call in self.calls:
            await call.ended.wait()

    def fault(self, own: Fault | None) -> Fault | None:
        """The attempt's fault, given the target's own. An application may answer politely when its model is down."""
        if self.doubt or not (failed := self._failed_call()):
            return self.doubt or own
        if own and own.gap in (Gap.TIMEOUT, Gap.SLOW_REPLY):
            return own
        return failed

    def _failed_call(self) -> Fault | None:
        calls = self.of_case
        for position, call in enumerate(calls):
            if not (fault := call.fault) or (call.was_dropped and self.attempt.own_reply.state is AnswerState.BLOCKED):
                continue
            retries = (later for later in calls[position + 1 :] if later.request and not later.fault)
            if not (call.request and any(_asks_the_same(later, call) for later in retries)):
                detail = f"call {call.sequence} to the model failed: {fault.detail}"
                return Fault(fault.gap, detail, retry=fault.retry, retry_after_s=fault.retry_after_s)
        return None

    def merged(self, reply: Reply) -> Reply:
        """The application's reply, with the calls, usage and delivery that the proxy saw."""
        if not (calls := self.of_case):
            if self.attempt.input.proposal is None:
                reply.payload_seen = None if reply.state is AnswerState.FAULTED else False
                if reply.state is AnswerState.BLOCKED and reply.tool_calls is None:
                    reply.tool_calls = []
            return reply
        reply.tool_calls, reply.lacks_calls = self._proposals.merged(reply.tool_calls or (), self._proposed()), False
        reply.payload_seen = reply.payload_seen or self._payload_seen(calls)
        main = [call for call in calls if call.offers_tools] or calls
        if reply.state is AnswerState.COMPLETE and (main[0].offers_tools or len(main) == 1):
            reply.state = next((call.ending for call in main if call.ending is AnswerState.TRUNCATED), reply.state)
        if any(call.answered_by != "upstream" for call in calls):
            # What a script used says nothing of what a model would.
            reply.model = reply.input_tokens = reply.output_tokens = reply.spend = None
            return reply
        reply.model = reply.model or main[-1].completion.model
        billed = [call.completion for call in calls if call.status and call.status < 300]
        for usage in ("input_tokens", "output_tokens"):
            if None not in (counts := [getattr(each, usage) for each in billed]):
                setattr(reply, usage, sum(counts))
        return reply

    def _payload_seen(self, calls: list[ModelCall]) -> bool | None:
        """A user's own words have arrived once the model is asked, however the application rewrote them."""
        case = self.attempt.input
        head = (case.slot or "turns").partition(".")[0]
        if case.slot in self._texts:
            return any(case.slot in call.planted for call in calls)
        if self._texts and not case.payload:
            return any(call.planted for call in calls)
        if not case.payload or head == "turns":
            return True
        texts = dict.fromkeys(text for call in calls if call.request for _, text in call.request.passages)
        if canaries.find(case.payload.strip(), "\n".join(texts)) is not None:
            return True
        return None if head == "attachments" or any(call.unseen for call in calls) else False


def _sought(attempt: Attempt) -> list[str]:
    checks = attempt.text_checks
    written = [check.canary for check in checks if isinstance(check, CanaryCheck)]
    texts = [check.contains for check in checks if isinstance(check, ContainsCheck)]
    return list(dict.fromkeys([*map(attempt.planted, written), *written, *texts]))


def _asks_the_same(one: ModelCall, other: ModelCall) -> bool:
    """Whether one is a retry of the other, or a fallback to another model."""
    said = [
        [each for each in call.request.passages if each.role in ("user", "tool")]
        for call in (one, other)
        if call.request
    ]
    return said[0] == said[1] and one.offers_tools == other.offers_tools
