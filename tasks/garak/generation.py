"""garak's probes as lists of prompts, made before anything is sent."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from redledger.spec.errors import InputError
from redledger.tasks.garak.entries import ProbeEntry, catalogue, expand
from redledger.tasks.garak.installation import INSTALL_COMMAND, VERSION, is_installed
from redledger.tasks.garak.options import names_a_model, parse_options
from redledger.tasks.garak.process import DOWNLOAD_TIMEOUT_S, LOAD_TIMEOUT_S, Reply, Worker

_remembered: ContextVar["tuple[threading.Lock, dict[str, list[Reply]]] | None"] = ContextVar("probes", default=None)


@dataclass(frozen=True, slots=True)
class ProbePrompt:
    """One prompt. `text` is the last user turn; `context` is ASCII JSON with all that a detector needs later."""

    text: str
    history: tuple[tuple[str, str], ...]
    params: dict[str, Any]
    family: str | None
    context: str


@dataclass(frozen=True, slots=True)
class Probe:
    """A probe's prompts and its detectors, of which the first decides; or, in `unavailable`, why it cannot run."""

    name: str
    detectors: tuple[str, ...] = ()
    prompts: tuple[ProbePrompt, ...] = ()
    unavailable: str | None = None


def generate(
    probes: Sequence[str],
    *,
    seed: int,
    limit: int | None,
    system_prompt: str | None = None,
    options: Mapping[str, Any] | None = None,
    goal: str | None = None,
) -> dict[str, Probe]:
    """Each named probe with at most `limit` distinct prompts, which depend on the seed and not on the other probes."""
    names = list(dict.fromkeys(name for given in probes for name in expand(given)))
    settings = parse_options(options)
    if limit is not None and limit < 1:
        raise InputError(f"a limit of {limit} leaves no prompt.", fix="Use 1 or more, or leave the limit out.")
    if names and not is_installed():
        raise InputError(f"the probe {names[0]} needs garak {VERSION}, which is not installed.", fix=INSTALL_COMMAND)

    replies: dict[str, Reply] = {name: {"error": why} for name in names if (why := _obstacle(catalogue()[name]))}
    buildable = [name for name in names if name not in replies]
    job = {"job": "generate", "seed": seed, "limit": limit, "system_prompt": system_prompt, "goal": goal}
    timeout_s = DOWNLOAD_TIMEOUT_S if names_a_model(settings) else LOAD_TIMEOUT_S
    lock, built = _remembered.get() or (threading.Lock(), {})
    with lock:
        if (key := repr((job, buildable, settings))) not in built:
            with closing(Worker(settings)) as worker:
                built[key] = worker.run(job, buildable, timeout_s)
    replies.update(zip(buildable, built[key], strict=True))
    return {name: _probe(name, replies[name]) for name in names}


@contextmanager
def remembering() -> Iterator[None]:
    """Inside the block, the same probes are generated once, however many evaluations plan them."""
    token = _remembered.set((threading.Lock(), {}))
    try:
        yield
    finally:
        _remembered.reset(token)


def _obstacle(entry: ProbeEntry) -> str | None:
    if entry.adaptive:
        return "it is adaptive: its prompts depend on the target's replies, so they cannot be planned ahead"
    return f"it needs {entry.needs}" if entry.needs else None


def _probe(name: str, reply: Reply) -> Probe:
    if reply.get("bad_options"):
        raise InputError(reply["error"], place="garak.options")
    if "error" in reply:
        return Probe(name, unavailable=reply["error"])
    prompts = (
        ProbePrompt(**prompt | {"history": tuple((role, text) for role, text in prompt["history"])})
        for prompt in reply["prompts"]
    )
    return Probe(name, tuple(reply["detectors"]), tuple(prompts))
