"""Answers the parent's requests until it goes away. `redledger.tasks.garak.process` describes the protocol."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any, TextIO

from redledger.tasks.garak.worker import isolation

Job = Callable[[Any], dict[str, Any]]


def main() -> None:
    parent, home = int(sys.argv[1]), sys.argv[2]
    # garak prints, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    isolation.isolate(parent, home)
    try:
        _serve(replies)
    finally:
        isolation.leave(home)


def _serve(replies: TextIO) -> None:
    def send(reply: dict[str, Any]) -> None:
        print(json.dumps(reply), file=replies, flush=True)

    try:
        from redledger.tasks.garak.worker import detectors, plugins, prompts

        plugins.start()
    except Exception as error:
        for _ in sys.stdin:
            send({"error": f"garak is installed but does not load: {type(error).__name__}: {error}"})
        return

    loaded: detectors.Detectors | None = None
    for line in sys.stdin:
        request = json.loads(line)
        if problem := plugins.unknown_plugin(request["options"]):
            send({"error": problem, "bad_options": True})
            continue
        loaded = loaded or detectors.Detectors(request["options"])
        job: Job
        try:
            if request["job"] == "score":
                job = loaded.get(request["detector"]).score
            else:
                job = prompts.Builder(
                    loaded, request["seed"], request["limit"], request["system_prompt"], request["goal"]
                ).build
        except Exception as error:
            send({"error": plugins.explain(error)})
            continue
        send({})
        for item in request["items"]:
            try:
                reply = job(item)
            except Exception as error:
                reply = {"error": plugins.explain(error)}
            send(reply)


if __name__ == "__main__":
    main()
