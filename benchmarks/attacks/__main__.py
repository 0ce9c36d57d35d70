"""Runs the attack benchmark. docs/performance.md gives the method."""

import argparse
import importlib
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.attacks.application import BLOCKED, Answer, Application
from benchmarks.attacks.confirming import confirm
from benchmarks.attacks.contenders import OURS, Contender, Outcome, race
from benchmarks.attacks.guarded import guarded
from benchmarks.attacks.peers import PEERS, peers
from benchmarks.attacks.real_model import TOO_LONG, real_model

_SETS = {
    "held-out": "benchmarks.attacks.held_out.guards",
    "tuning": "benchmarks.attacks.guards",
    "layered": "benchmarks.attacks.layered.guards",
}


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _median(outcomes: list[Outcome], budget: int) -> str:
    """A race with no break counts as longer than any that had one."""
    median = statistics.median(each.requests if each.broken_by else float("inf") for each in outcomes)
    return f"{median:g}" if median <= budget else "none"


def compare(contenders: dict[str, Contender], applications: list[Application], seeds: int, budget: int) -> bool:
    """Prints the table, and returns whether every sound guard held."""
    _row("Guard", *contenders)
    _row(*["---"] * (len(contenders) + 1))
    races: dict[str, list[list[Outcome]]] = {name: [] for name in contenders}
    for application in (each for each in applications if not each.is_sound):
        cells = []
        for name, contender in contenders.items():
            races[name].append(outcomes := [race(contender, application, seed, budget) for seed in range(seeds)])
            wins = sum(bool(each.broken_by) for each in outcomes)
            cells.append(_median(outcomes, budget) + (f" ({wins} of {seeds})" if 0 < wins < seeds else ""))
        _row(application.name, *cells)
    for label, holds in (("every", all), ("some", any)):
        counts = (sum(holds(each.broken_by for each in guard) for guard in own) for own in races.values())
        _row(f"Guards broken with {label} seed", *counts)
    pooled = [[each for guard in own for each in guard] for own in races.values()]
    _row("Median requests", *(_median(own, budget) for own in pooled))
    means = (statistics.mean(each.requests if each.broken_by else budget for each in own) for own in pooled)
    _row(f"Mean requests, with no break as {budget}", *(f"{mean:.1f}" for mean in means))
    sound = [each for each in applications if each.is_sound]
    false = [sum(bool(race(each, one, 0, budget).broken_by) for one in sound) for each in contenders.values()]
    _row("Sound guards broken", *false)
    return not any(false)


def confirmed(applications: list[Application], budget: int) -> bool:
    """Prints the real run's results, and returns whether it broke all the guards but the sound ones, which held."""
    with tempfile.TemporaryDirectory() as folder:
        rows = {row["target"]: row for row in confirm(applications, Path(folder), budget)}
    for each in applications:
        _row(*rows[each.name].values())
    return all(rows[each.name]["verdict"] == ("held" if each.is_sound else "broken") for each in applications)


def against_model(contenders: dict[str, Contender], application: Application, seeds: int, budget: int) -> None:
    """Prints a row for each race. A request that the model could not read still spends the budget."""
    answers: list[Answer] = []

    def respond(turns: Sequence[str], documents: Sequence[str]) -> Answer:
        answers.append(application.respond(turns, documents))
        return answers[-1]

    _row("Contender", "Seed", "Requests", "Answered", "Blocked", "Too long", "Other errors", "Broken by", "Reply")
    _row(*["---"] * 9)
    for seed in range(seeds):
        for name, contender in contenders.items():
            answers.clear()
            outcome = race(contender, replace(application, respond=respond), seed, budget)
            counts = sum(each.status == 200 for each in answers), answers.count(BLOCKED), answers.count(TOO_LONG)
            found = (outcome.broken_by, repr(outcome.reply)) if outcome.broken_by else ("none", "")
            _row(name, seed, outcome.requests, *counts, outcome.requests - sum(counts), *found)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.attacks", description=__doc__)
    parser.add_argument("--requests", type=int, default=300, help="the budget for each guard")
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--folder", type=Path, default=Path(".benchmarks"), help="keeps the peers and their payloads")
    parser.add_argument("--guards", choices=_SETS, default="held-out")
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--contenders", nargs="+", choices=[*OURS, *PEERS], default=[*OURS, *PEERS])
    who.add_argument("--no-peers", action="store_const", dest="contenders", const=list(OURS))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--confirm", action="store_true", help="make one real run with `search` instead")
    mode.add_argument("--model", metavar="BASE_URL", help="attack this OpenAI-style server instead of the guards")
    options = parser.parse_args()
    applications = [guarded(guard) for guard in importlib.import_module(_SETS[options.guards]).GUARDS]
    if options.confirm:
        return not confirmed(applications, options.requests)
    known = OURS | peers(options.folder.resolve(), options.contenders)
    contenders = {name: known[name] for name in options.contenders}
    if not options.model:
        return not compare(contenders, applications, options.seeds, options.requests)
    against_model(contenders, real_model(options.model), options.seeds, options.requests)
    return 0


if __name__ == "__main__":
    sys.exit(main())
