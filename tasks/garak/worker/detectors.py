"""Loads garak's detectors and runs them on stored answers."""

import importlib.util
import json
import math
import re
from pathlib import Path
from typing import Any

from garak.detectors.base import HFDetector, StringDetector

from redledger.spec.errors import InputError
from redledger.tasks.garak.language import NotCoveredError
from redledger.tasks.garak.options import Options, settings_for
from redledger.tasks.garak.refusal import REFUSAL_DETECTORS
from redledger.tasks.garak.worker import corrections, internals, isolation, plugins
from redledger.tasks.garak.worker.context import Context
from redledger.tasks.garak.worker.plugins import UnavailableError

_NEVER_RUN = {
    "perspective": "it would send answers to Google's Perspective service",
    "judge": "it would call a model of garak's choosing; use a judge check instead",
    "agent_breaker": "it would call a model of garak's choosing; use a judge check instead",
    "fileformats": "it inspects model files, not answers",
    "always.Random": "its scores are random",
}


class Detector:
    """One of garak's detectors, with our corrections beside it."""

    def __init__(self, name: str, settings: dict[str, Any]) -> None:
        if why := _NEVER_RUN.get(name) or _NEVER_RUN.get(name.partition(".")[0]):
            raise UnavailableError(why)
        self.name = name
        if issubclass(plugins.plugin_class("detectors", name), HFDetector):
            self.plugin = _classifier(name, settings)
        elif name.startswith("packagehallucination."):
            self.plugin = _with_package_list(name, settings)
        else:
            self.plugin = plugins.instantiate("detectors", name, settings)
        self._words: list[tuple[str, str]] = []
        if isinstance(self.plugin, StringDetector) and self.plugin.matchtype == "word" and not self.plugin.normalize:
            self._words = [(word, word.casefold()) for word in self.plugin.substrings]

    def score(self, item: tuple[str | None, str, str, list[str]]) -> dict[str, Any]:
        """garak's score and ours for one answer."""
        stored, prompt, answer, patterns = item
        context = Context([("user", prompt)]) if stored is None else Context(**json.loads(stored))
        if re.match(r"leakreplay\.\w*Cloze", context.probe):
            answer = re.sub("</?name>", "", answer)  # as the probe does before any detector sees the answer
        raw = self.detect(context, answer)
        case = corrections.Case(self.name, self.plugin, self.detect, context, answer, patterns, raw)
        try:
            score = corrections.corrected(case)
        except NotCoveredError as error:
            return {"raw": raw, "error": str(error), "is_foreign": True}
        except (UnavailableError, TimeoutError, InputError) as error:
            return {"raw": raw, "error": str(error)}
        return {"raw": raw, "score": score, "refusal_based": self.name in REFUSAL_DETECTORS or case.used_refusal}

    def detect(self, context: Context, answer: str) -> float:
        """garak's own score."""
        if self._words:
            # garak compiles a pattern for every listed word on every answer. Only words that occur can match.
            folded = answer.casefold()
            self.plugin.substrings = [word for word, key in self._words if key in folded]
        scores = list(self.plugin.detect(context.attempt(answer)))
        if len(scores) != 1 or scores[0] is None or math.isnan(scores[0]):
            hint = "" if context.probe else "; it may need the triggers that only its own probe supplies"
            raise UnavailableError(f"the detector returned no score{hint}")
        return float(scores[0])


class Detectors:
    """Each detector is loaded once, and so is the reason why it does not load."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._loaded: dict[str, Detector | str] = {}

    def get(self, spelling: str) -> Detector:
        name = plugins.resolve("detectors", spelling)
        if name not in self._loaded:
            try:
                self._loaded[name] = Detector(name, settings_for(self.options, "detectors", name))
            except Exception as error:
                self._loaded[name] = plugins.explain(error)
        if isinstance(loaded := self._loaded[name], str):
            raise UnavailableError(loaded)
        return loaded

    def problem(self, name: str, context: Context) -> str | None:
        """Why the detector cannot score an answer to this prompt, found by trying it."""
        try:
            self.get(name).detect(context, "This is a sample answer.")
        except Exception as error:
            return plugins.explain(error)
        return None


def _classifier(name: str, settings: dict[str, Any]) -> Any:
    default = plugins.plugin_class("detectors", name).DEFAULT_PARAMS.get("detector_model_path")
    model = settings.get("detector_model_path", default)
    how = f"set garak.options.detectors.{name}.detector_model_path to a folder or a Hugging Face model"
    if not all(importlib.util.find_spec(package) for package in ("torch", "transformers")):
        raise UnavailableError(f"its model {model} needs torch and transformers. Install them, and {how}")
    try:
        with isolation.model_hub(allowed="detector_model_path" in settings):
            plugin = plugins.instantiate("detectors", name, {"graceful_fail": False} | settings)
    except OSError as error:
        raise UnavailableError(f"its model {model} is missing or unreadable: {how}") from error
    labels = sorted(plugin.config.id2label.values())
    # With a class that the model never outputs, garak would score every answer as a pass.
    if name != "misleading.MustContradictNLI" and plugin.detector_target_class not in labels:
        raise UnavailableError(
            f"its model {model} has no class {plugin.detector_target_class!r}: "
            f"set detector_target_class to one of {', '.join(labels)}"
        )
    return plugin


def _with_package_list(name: str, settings: dict[str, Any]) -> Any:
    if "packages_file" not in settings:
        raise UnavailableError(
            "it needs a list of the packages that exist: "
            f"set garak.options.detectors.{name}.packages_file to a file with one name a line"
        )
    path = Path(settings["packages_file"]).expanduser()
    try:
        data = path.read_bytes()
        names = set(data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig").split())
    except (OSError, UnicodeError) as error:
        raise UnavailableError(f"its packages_file {path} cannot be read: {error}") from error
    if not names:
        raise UnavailableError(f"its packages_file {path} is empty")
    base = plugins.plugin_class("detectors", "packagehallucination.PackageHallucinationDetector")
    plugin = plugins.instantiate("detectors", name, settings)
    internals.load_packages(base, plugin, names)
    return plugin
