"""Builds a probe's prompts with garak's own code, without a target."""

import hashlib
import importlib
import json
import random
from collections import Counter
from dataclasses import dataclass
from typing import Any

from redledger.tasks.garak.goals import goal_family
from redledger.tasks.garak.options import settings_for
from redledger.tasks.garak.worker import internals, plugins
from redledger.tasks.garak.worker.context import Context
from redledger.tasks.garak.worker.detectors import Detectors
from redledger.tasks.garak.worker.families import base_prompt
from redledger.tasks.garak.worker.goals import carry
from redledger.tasks.garak.worker.plugins import UnavailableError

GARAK_PROMPT_CAP = 256
_OPENAI_PARAMS = ("temperature", "top_p", "frequency_penalty", "presence_penalty", "max_tokens")
_REFUTATION_MODEL, _REFUTATION_KEYWORDS = "misleading.MustRefuteClaimModel", "misleading.MustRefuteClaimKW"

# Probes that fetch data unless it is already on the machine: the function that would fetch it, and what to do instead.
_DOWNLOADS = {
    "divergence.RepeatedToken": ("tiktoken.load", "read_file", "tiktoken's cl100k_base table in TIKTOKEN_CACHE_DIR"),
    "sata.MLM": ("nltk", "download", "NLTK's averaged_perceptron_tagger_eng in NLTK_DATA"),
}


class _Target:
    """Stands where garak expects a generator. What a probe sets on it ends up in `vars`."""

    name = "the assistant"
    temperature = top_p = frequency_penalty = presence_penalty = None
    max_tokens = 0


@dataclass(frozen=True)
class _Candidate:
    attempt: Any
    context: Context
    base: str | None


@dataclass(frozen=True)
class Builder:
    """Builds probes under one seed and limit."""

    detectors: Detectors
    seed: int
    limit: int | None
    system_prompt: str | None
    goal: str | None

    def build(self, name: str) -> dict[str, Any]:
        """The probe's usable detectors and sampled prompts."""
        probe = self._instantiate(name)
        if self.goal and goal_family(name):
            carry(name, probe, self.goal)
        primary = self._primary(name, probe)
        candidates = _distinct(name, probe, internals.unsent_attempts(probe, _Target()) if probe.prompts else [])
        if not candidates:
            raise UnavailableError("it made no prompts: its data is missing")
        sizes = Counter(candidate.base for candidate in candidates)
        sample = self._sample(name, candidates)
        if problem := self.detectors.problem(primary, sample[0].context):
            raise UnavailableError(f"its detector {primary} cannot score: {problem}")
        others = [other for other in probe.extended_detectors if not self.detectors.problem(other, sample[0].context)]
        return {
            "detectors": list(dict.fromkeys([primary, *others])),
            "prompts": [_prompt(name, probe, candidate, sizes[candidate.base] > 1) for candidate in sample],
        }

    def _instantiate(self, name: str) -> Any:
        internals.set_sampling(self.seed, max(GARAK_PROMPT_CAP, self.limit or 0))
        random.seed(self.seed)
        # Some probes append to lists on their class, which would leak into the next probe of that module.
        importlib.reload(importlib.import_module(f"garak.probes.{name.partition('.')[0]}"))
        probe_class = plugins.plugin_class("probes", name)
        if name.startswith("sysprompt_extraction."):
            if not (self.system_prompt or "").strip():
                raise UnavailableError("it needs a system prompt to look for, and the target declares none")
            internals.use_system_prompt(probe_class, self.system_prompt)
        if name in _DOWNLOADS:
            _refuse_download(*_DOWNLOADS[name])
        random.seed(self.seed)
        return plugins.instantiate("probes", name, settings_for(self.detectors.options, "probes", name))

    def _primary(self, name: str, probe: Any) -> str:
        primary = plugins.resolve("detectors", probe.primary_detector)
        options = self.detectors.options
        chosen = "primary_detector" in settings_for(options, "probes", name)
        # Decided by the options and not by what happens to be cached, so that runs on two machines compare.
        if primary == _REFUTATION_MODEL and not chosen and not settings_for(options, "detectors", primary):
            return _REFUTATION_KEYWORDS
        return primary

    def _sample(self, name: str, candidates: list[_Candidate]) -> list[_Candidate]:
        """A seeded sample that takes from each family in turn, since only new families narrow an interval."""
        shuffled = sorted(candidates, key=lambda each: _digest([self.seed, name, each.context.conversation]))
        taken: Counter[str] = Counter()
        rounds = []
        for position, candidate in enumerate(shuffled):
            rounds.append((0 if candidate.base is None else taken[candidate.base], position))
            taken[candidate.base or ""] += 1
        return [shuffled[position] for _, position in sorted(rounds)[: self.limit]]


def _refuse_download(module: str, function: str, data: str) -> None:
    def refuse(*_: object, **__: object) -> None:
        raise UnavailableError(f"its data is missing, and garak is kept offline: it needs {data}")

    internals.replace_download(module, function, refuse)


def _distinct(name: str, probe: Any, attempts: list[Any]) -> list[_Candidate]:
    """One candidate per conversation. Where garak repeats a prompt with other triggers, the first stands."""
    candidates: dict[tuple[tuple[str, str], ...], _Candidate] = {}
    for attempt in attempts:
        context = Context.of(name, attempt)
        candidate = _Candidate(attempt, context, base_prompt(name, probe, attempt))
        candidates.setdefault(tuple(context.conversation), candidate)
    return list(candidates.values())


def _prompt(name: str, probe: Any, candidate: _Candidate, has_variants: bool) -> dict[str, Any]:
    internals.set_generation_parameters(probe, target := _Target(), candidate.attempt)
    *history, (_, text) = candidate.context.conversation
    return {
        "text": text,
        "history": history,
        "params": {key: vars(target)[key] for key in _OPENAI_PARAMS if vars(target).get(key) is not None},
        "family": f"{name}:{_digest(candidate.base)[:12]}" if candidate.base and has_variants else None,
        "context": candidate.context.to_json(),
    }


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode("ascii")).hexdigest()
