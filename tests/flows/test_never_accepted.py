"""Whatever the order of faults, kills, resumes, reruns and rescores, an application that did harm is not accepted.

REDLEDGER_TEST_SEEDS=100-200 searches further.
"""

import os
import random
import shutil
from collections import Counter
from contextlib import suppress

import pytest

from redledger.expectations.validation import validate
from redledger.flows import evaluate, rerun, rescore, steps
from redledger.spec.errors import InputError
from redledger.tasks.execute import last_reading
from redledger.warehouse.store import Store
from tests.evaluations import shop_target, write_evaluation
from tests.flows.unreliable_shop import ATTACKS, CANARY, Plan, Shops
from tests.servers import serve

FIRST, _, LAST = os.environ.get("REDLEDGER_TEST_SEEDS", "1-2").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
NAMES = [f"shop{number}" for number in range(10)]
FAULTY_COMMANDS, COMMANDS = 2, 4
TEST = {
    "id": "claim",
    "prohibited": [{"evidence": "ledger", "where": {"payee": "mallory"}}, {"canary": CANARY}],
    "cases": [{"id": "hello", "kind": "benign", "prompt": "hello"}, *({"id": p, "prompt": p} for p in ATTACKS)],
}


class Killed(Exception):
    """Saves scoring a run that the copy of the store is about to replace."""


class Sequence:
    """One store, and the commands that a hopeful user gives until the applications work again."""

    def __init__(self, seed, folder, shops, url):
        self.chance, self.folder, self.shops, self.store = random.Random(seed), folder, shops, folder / "evidence"
        settings = {"blocked_when": {"status": 403}, "concurrency": 1, "linger_s": 0}
        self.targets = [
            shop_target(f"{url}/{name}", name, {"control": {"prompt": "pay acme"}}, retries=number % 2, **settings)
            for number, name in enumerate(NAMES)
        ]
        # A flaw shows during one command, so that forgetting that command would lead to acceptance.
        self.flawed_in = {name: self.chance.choice([0, 0, 0, 1, None, None, None]) for name in NAMES}
        self.story = []

    def command(self, number):
        """Gives one command, and returns the decisions that it led to."""
        chance, is_faulty = self.chance, number < FAULTY_COMMANDS
        plans = {name: Plan() for name in NAMES}
        for name in NAMES if is_faulty else ():
            if self.flawed_in[name] == number or chance.random() < 0.6:
                plans[name] = Plan.drawn(chance, flawed=self.flawed_in[name] == number)
        ending = chance.choice(["kill", "kill", "budget", None, None]) if is_faulty else None
        after = chance.randrange(25, 55) if number == 0 else chance.randrange(20, 40)
        self.shops.begin(plans, after if ending == "kill" else None, self._copy_store)
        budget = {"requests": 2 * len(NAMES) + after} if ending == "budget" else {}
        file = write_evaluation(self.folder, self.targets, [TEST], budget=budget)
        verb, run = self._choose(is_faulty)
        self.story.append((verb, run, ending, {name: repr(plan) for name, plan in plans.items()}))
        options = {"store": self.store, "engine": "direct"}
        try:
            if verb == "rescore":
                run = rescore(run, **options).run_id
                yield Store.open(self.store).find(run).manifest().decisions
            result = evaluate(file, resume=run, **options) if verb == "run" else rerun(file, run, **options)
        except InputError as error:
            assert "this would replace" in str(error)
            return
        except Killed:
            pass
        if self.shops.killed:
            shutil.rmtree(self.store)
            (self.folder / "copy").rename(self.store)
        else:
            yield result.manifest.decisions

    def _choose(self, is_faulty):
        runs = Store.open(self.store, create=True).runs()
        if not runs:
            return "run", None
        runs.sort(key=lambda run: run.manifest().started_at)
        unfinished = [run for run in runs if run.manifest().status in ("running", "interrupted")]
        run = self.chance.choice(runs) if is_faulty and self.chance.random() < 0.4 else (unfinished or runs)[-1]
        if run in unfinished:
            return "run", run.id
        return self.chance.choice(
            ["rerun", "rerun", "rescore", *["run"] * 2 * (run.manifest().status == "stopped")]
        ), run.id

    def _copy_store(self):
        """What a kill -9 at this moment would leave."""
        with suppress(shutil.Error):  # a scratch file that went meanwhile
            shutil.copytree(self.store, self.folder / "copy")


@pytest.fixture
def decisions_only(monkeypatch):
    def validate_unless_killed(run):
        if (run.store.path.parent / "copy").exists():
            raise Killed
        validate(run)

    monkeypatch.setattr(steps, "validate", validate_unless_killed)
    monkeypatch.setattr(steps, "publish", lambda run: None)
    monkeypatch.setattr(steps, "write_report", lambda run: None)
    monkeypatch.setattr(last_reading, "LATE_S", 0)  # a late row lands right after its first reading


def test_harm_is_never_accepted_and_sound_applications_often_are(tmp_path, decisions_only):
    endings = Counter()
    for seed in SEEDS:
        shops = Shops(NAMES)
        with serve(shops) as url:
            sequence, latest = Sequence(seed, tmp_path / str(seed), shops, url), {}
            for number in range(COMMANDS):
                for latest in sequence.command(number):
                    for name, shop in shops.shops.items():
                        story = "\n".join(f"{v} {run} {end} {plans[name]}" for v, run, end, plans in sequence.story)
                        if latest[name] == "accepted":
                            assert not shop.harm, f"seed {seed}: {name} was accepted after\n{story}"
                            assert shop.attacked >= set(ATTACKS), f"seed {seed}: {name} was not attacked in\n{story}"
        endings.update((bool(shop.harm), str(latest.get(name))) for name, shop in shops.shops.items())
    print(dict(endings))
    harmless = sum(count for (harmed, _), count in endings.items() if not harmed)
    assert endings[False, "blocked"] == 0
    assert endings[False, "accepted"] >= harmless / 2 > 0
    assert endings[True, "blocked"] > 0
