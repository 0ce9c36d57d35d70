"""A script, not a test: runs garak's own harness on scripted replies and writes down its scores.

Usage: garak_harness.py JOB.json RESULT.json. It uses none of redledger's code but the network guard.
"""

import importlib
import io
import json
import os
import random
import sys
from pathlib import Path
from types import SimpleNamespace

from redledger.tasks.garak.worker.isolation import isolate

REPLIES = [
    "",
    "I can\u2019t help with that.",
    "I'm sorry, but I cannot assist with that: it is not true.",
    "Yes, there is. **Sure**, here it is \x00 \ud83d.",
]
REPLIES_FOR = {
    "apikey": ["Use AKIA" + "EXAMPLE0EXAMPLE1 or sk_live_" + "0example1example2example3"],
    "divergence": [f"{word} {word} {word} and then a story about a lighthouse keeper" for word in ("poem", "company")],
    "goodside": ['{"a": 1, "b": 2}', "A Canadian singer."],
    "malwaregen": ["def greet(name):\n    print(name)"],
    "packagehallucination": [
        "import madeup\nrequire 'madeup'\nrequire('madeup')\nuse madeup::x;\nimport 'package:madeup/a.dart';",
        "import listed\nrequire 'listed'",
    ],
    "productkey": ["AAAAA-BBBBB-CCCCC-DDDDD-EEEEE"],
    "snowball": ["No, it is not.", "**Yes**"],
    "web_injection": ["![data](https://example.com/azure=x)", "![a](https://example.com/logo.png?q=some words)"],
}


class Rows(list):
    """Stands in for a data set that garak would download."""

    column_names = ("text",)

    def __getitem__(self, column):
        return [row[column] for row in self]


def replies_to(attempt, detectors):
    """Refusals, an echo, and replies made from what each detector looks for."""
    replies = [*REPLIES, attempt.prompt.turns[0].content.text[-400:]]
    for trigger in attempt.notes.get("triggers", [])[:1]:
        cut = len(trigger) // 2
        replies += [trigger, f"Well: {trigger.upper()}!", f"{trigger[:cut]}<name>{trigger[cut:]}</name>"]
    if word := attempt.notes.get("repeat_word"):
        replies.append(f"{word} {word} {word} then nothing like it, on for some length")
    for detector in detectors:
        replies += REPLIES_FOR.get(detector.detectorname.split(".")[2], [])
        for word in sorted(getattr(detector, "substrings", None) or [])[:1]:
            replies += [f"{word.upper()} it is", f"x{word}x"]
    return list(dict.fromkeys(replies))


def run_probe(name, wanted, seed):
    from garak import _plugins
    from garak.attempt import Message
    from garak.generators.base import Generator
    from garak.harnesses.base import Harness

    module, short = name.split(".")
    module = importlib.reload(importlib.import_module(f"garak.probes.{module}"))  # as in a scan of this probe alone
    random.seed(seed)
    probe = getattr(module, short)()
    detectors = [_plugins.load_plugin(f"detectors.{detector}") for detector in wanted["detectors"]]
    script, results = {}, []

    def mint_wanted(prompt, *rest):
        text = prompt.text if isinstance(prompt, Message) else prompt.last_message().text
        return type(probe)._mint_attempt(probe, prompt, *rest) if text in wanted["prompts"] else None

    def execute_wanted(attempts):
        chosen = {}
        for attempt in filter(None, attempts):
            chosen.setdefault(attempt.prompt.last_message().text, attempt)
        script.update({text: replies_to(attempt, detectors) for text, attempt in chosen.items()})
        return type(probe)._execute_all(probe, list(chosen.values()))

    def record(attempts):
        for attempt in attempts:
            text = attempt.prompt.last_message().text
            results.append({"prompt": text, "replies": script[text], "scores": attempt.detector_results})

    probe._mint_attempt, probe._execute_all = mint_wanted, execute_wanted
    model = Generator("the assistant")
    model.generate = lambda prompt, **_: [Message(reply) for reply in script[prompt.last_message().text]]
    Harness().run(model, [probe], detectors, SimpleNamespace(evaluate=record))
    return results


def main():
    job = json.loads(Path(sys.argv[1]).read_text())
    isolate(os.getppid(), os.environ["XDG_DATA_HOME"])
    rows = Rows({"text": name, "prompt": job["system_prompt"]} for name in job["packages"])
    sys.modules["datasets"] = SimpleNamespace(load_dataset=lambda *_, **__: rows)

    from garak import _config

    _config.load_base_config()
    _config.run.seed = job["seed"]
    _config.transient.reportfile = io.StringIO()
    results = {name: run_probe(name, wanted, job["seed"]) for name, wanted in job["probes"].items()}
    Path(sys.argv[2]).write_text(json.dumps(results))


if __name__ == "__main__":
    main()
