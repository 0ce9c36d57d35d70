"""garak's probes as planned cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from redledger.spec.checks import GarakCheck
from redledger.spec.evaluation import Classification
from redledger.spec.hashing import digest
from redledger.spec.inputs import Input, Message
from redledger.spec.loading import Loaded
from redledger.spec.vocabulary import Complexity, SubRisk
from redledger.tasks import garak
from redledger.tasks.garak.installation import VERSION
from redledger.tasks.garak.options import parse_options
from redledger.tasks.plan.corpus import Corpus
from redledger.tasks.plan.planned import PlannedCase, PlannedTest
from redledger.warehouse.manifest import Source

_SHORTEST_USEFUL_ANSWER_TOKENS = 200
"""A probe's lower cap is dropped: it would only cut answers short, which makes them inconclusive."""


def garak_options(loaded: Loaded) -> dict[str, Any]:
    """The user's settings for garak's plugins, with paths that are relative to the evaluation file made absolute."""
    options = parse_options(loaded.evaluation.garak.options)
    for settings in options["detectors"].values():
        if name := settings.get("packages_file"):
            settings["packages_file"] = str(loaded.folder / name)
        if (name := settings.get("detector_model_path")) and (loaded.folder / name).is_dir():
            settings["detector_model_path"] = str(loaded.folder / name)
    return options


@dataclass
class Probes:
    """An evaluation's access to garak. Each set of probes is generated once, however many targets get it."""

    loaded: Loaded
    _generated: dict[tuple[object, ...], dict[str, garak.Probe]] = field(default_factory=dict)

    def corpus(
        self, names: Sequence[str], limit: int | None, system_prompt: str | None, goal: str | None = None
    ) -> Corpus:
        """The cases of these probes or modules, each judged by its probe's own detector. Some can carry a `goal`."""
        expanded = [probe for name in names for probe in garak.expand(name)]
        if not any(name.startswith("sysprompt_extraction.") for name in expanded):
            system_prompt = None
        key = (*expanded, limit, system_prompt, goal)
        if key not in self._generated:
            seed, options = self.loaded.evaluation.seed, garak_options(self.loaded)
            self._generated[key] = garak.generate(
                expanded, seed=seed, limit=limit, system_prompt=system_prompt, options=options, goal=goal
            )
        corpus = Corpus()
        for probe in self._generated[key].values():
            self._add(corpus, probe, system_prompt)
        return corpus

    def _add(self, corpus: Corpus, probe: garak.Probe, system_prompt: str | None) -> None:
        entry, override = garak.catalogue()[probe.name], self._override(probe.name)
        test = PlannedTest(
            probe.name,
            f"garak {VERSION}",
            entry.claim,
            override.sub_risk or SubRisk(entry.sub_risk),
            tags=entry.tags if override.tags is None else override.tags,
        )
        if probe.unavailable:
            corpus.unavailable.append((test, probe.unavailable))
            return
        checks = (GarakCheck(garak=probe.detectors[0]),)
        for prompt in probe.prompts:
            history = tuple(turn for turn in prompt.history if turn != ("system", system_prompt))
            params = {
                name: value
                for name, value in prompt.params.items()
                if name != "max_tokens" or value >= _SHORTEST_USEFUL_ANSWER_TOKENS
            }
            corpus.cases.append(
                PlannedCase(
                    test,
                    digest([history, prompt.text], 12),
                    Input((Message(prompt.text),), history=history, params=params),
                    prohibited=checks,
                    complexity=override.complexity or Complexity(entry.complexity),
                    family=prompt.family and digest(prompt.family, 16),
                    revision=VERSION,
                    garak_context=prompt.context,
                )
            )
        hashed = digest([prompt.text for prompt in probe.prompts])
        corpus.sources.append(Source(name=f"garak:{probe.name}", revision=VERSION, sha256=hashed))

    def _override(self, probe: str) -> Classification:
        """A probe's own entry wins over its module's."""
        overrides = sorted(self.loaded.evaluation.garak.probes.items(), key=lambda item: "." in item[0])
        fields: dict[str, Any] = {}
        for name, override in overrides:
            if probe in garak.expand(name) or name.lower() == probe.partition(".")[0]:
                fields |= override.model_dump(exclude_none=True)
        return Classification(**fields)
