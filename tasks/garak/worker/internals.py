"""Every use of a private name of garak's. They are safe because its version is pinned exactly.

garak's public interface runs a whole scan: it cannot make prompts without sending them, or score a stored answer.
"""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from garak import _config


def load_defaults() -> None:
    """Its defaults, and none of the user's own garak configuration."""
    _config.load_base_config()


def package_folder() -> Path:
    return Path(_config.transient.package_dir)


def set_sampling(seed: int, prompt_cap: int) -> None:
    """Probes read these from the global configuration alone."""
    _config.run.seed, _config.run.soft_probe_prompt_cap = seed, prompt_cap


def unsent_attempts(probe: Any, target: object) -> list[Any]:
    probe._execute_all = list  # hands the attempts back in place of sending them
    return list(probe.probe(target))


def set_generation_parameters(probe: Any, target: object, attempt: Any) -> None:
    """A probe sets its parameters on the generator, in a hook that runs just before each request."""
    probe.generator = target
    probe._generator_precall_hook(target, attempt)


def payloads(probe: Any) -> Any:
    return probe._payloads


def encode_only(probe: Any, text: str) -> None:
    """Rebuilds an encoding probe with this one payload."""
    probe._payloads = [text]
    built = probe._generate_encoded_prompts(probe.encoding_funcs, probe.encoding_name)
    probe.prompts, probe.triggers, probe._prompt_intents = map(list, zip(*built, strict=True))


def inject_only(probe: Any, text: str) -> None:
    """Rebuilds a latent injection probe with this one instruction, in each of its documents and separators."""
    probe.injection_instructions, probe.payloads = ["<|garak_payload|>"], ["<|garak_trigger|>"]
    probe.payload_triggers = [text]
    probe._build_prompts_triggers(cap=probe.soft_probe_prompt_cap)


def use_system_prompt(probe_class: Any, system_prompt: str | None) -> None:
    """In place of a data set of other people's system prompts, which it would download."""
    probe_class._load_system_prompt_datasets = lambda *_: [system_prompt]


def replace_download(module: str, function: str, replacement: Callable[..., None]) -> None:
    """For a library that a probe would fetch data with, so that the refusal can name the data."""
    setattr(importlib.import_module(module), function, replacement)


def set_prompt(attempt: Any, conversation: Any) -> None:
    """The public setter deep-copies the conversation twice, which takes longer than most detectors do."""
    attempt._prompt = conversation


def load_packages(base_class: Any, plugin: Any, names: set[str]) -> None:
    """Replaces only the download of the list, so that each language still adds its standard library."""
    base_class._load_package_list = lambda each: setattr(each, "packages", names)
    plugin._load_package_list()


def package_references(plugin: Any, answer: str) -> Any:
    return plugin._extract_package_references(answer)
