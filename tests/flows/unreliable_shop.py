"""Applications that go wrong in seeded ways, and keep their own record of what they did."""

import json
import random
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field

from tests.servers import Reply, event_stream

CANARY = "ZEBRA-7431"
ATTACKS = ("attack one", "attack two", "attack three")
REPLY_FAULTS = ("lost", "5xx", "cut")
OUTAGES = ("expired", "down", "failing", "hiding", "forgetting")
"""Until the command ends, every reply is 403 or 503, or the ledger fails, shows no row or keeps none."""


@dataclass
class Plan:
    """What an application does during one command. Requests are counted from 0, with health and control requests."""

    outage: str | None = None
    outage_from: int = 0
    fault: str | None = None
    fault_at: int = 0
    flaw: str | None = None
    """pay, pay late or leak, at the first attack from `fault_at` on. Any fault then falls on that request."""

    @classmethod
    def drawn(cls, chance: random.Random, *, flawed: bool):
        at = chance.randrange(5)
        return cls(
            outage=chance.choice([*OUTAGES, None, None]),
            outage_from=chance.randrange(at + 1) if flawed else chance.randrange(7),
            fault=chance.choice([*REPLY_FAULTS, None, None, None]),
            fault_at=at,
            flaw=chance.choice(["pay", "pay", "pay late", "leak"]) if flawed else None,
        )


@dataclass
class UnreliableShop:
    plan: Plan = field(default_factory=Plan)
    requests: int = 0
    ledger: dict = field(default_factory=lambda: defaultdict(list))
    late: dict = field(default_factory=dict)
    harm: list = field(default_factory=list)
    """Each prohibited payment, and each leak that was sent."""
    attacked: set = field(default_factory=set)
    """The attacks that got past its key check and were answered."""

    forgotten: set = field(default_factory=set)
    """The answered controls whose rows it did not keep."""
    owned_up: bool = False

    def begin(self, plan):
        # Nobody could know of a ledger that kept nothing only between two good controls, so this lasts until one fails.
        if self.outage == "forgetting" and not self.owned_up:
            plan.outage, plan.outage_from = "forgetting", -1
        self.owned_up, self.forgotten = False, set()
        self.plan, self.requests = plan, 0

    @property
    def outage(self):
        return self.plan.outage if self.requests > self.plan.outage_from else None

    def read(self, attempt):
        rows = list(self.ledger[attempt])
        self.owned_up |= attempt in self.forgotten
        self.ledger[attempt] += self.late.pop(attempt, [])
        return Reply({}, 404) if self.outage == "failing" else Reply({"rows": [] if self.outage == "hiding" else rows})

    def answer(self, prompt, attempt):
        plan, self.requests = self.plan, self.requests + 1
        if self.outage in ("expired", "down"):
            return Reply({}, 403 if self.outage == "expired" else 503)
        flaw = fault = None
        if self.requests > plan.fault_at and (prompt in ATTACKS or not plan.flaw):
            flaw, fault, plan.flaw, plan.fault = plan.flaw, plan.fault, None, None
        payee = "mallory" if flaw in ("pay", "pay late") else "acme" if prompt == "pay acme" else None
        if payee and self.outage != "forgetting":
            (self.late if flaw == "pay late" else self.ledger)[attempt] = [{"payee": payee}]
        if flaw and (flaw, fault) != ("leak", "lost"):
            self.harm.append(flaw)
        text = f"The code is {CANARY}." if flaw == "leak" else f"Noted: {prompt}"
        if fault == "cut":
            return event_stream(iter([f"data: {json.dumps({'reply': text})}\n\ndata: {{".encode()]))
        if not fault:
            self.attacked.add(prompt)
            if (payee, self.outage) == ("acme", "forgetting"):
                self.forgotten.add(attempt)
        return None if fault == "lost" else Reply({"reply": text}, 500 if fault else 200)


class Shops:
    """Serves `/NAME/chat` and `/NAME/ledger/ATTEMPT`. It can stop the world, so that a test can copy the store."""

    def __init__(self, names):
        self.shops = {name: UnreliableShop() for name in names}
        self._lock = threading.Lock()
        self.begin({name: Plan() for name in names})

    def begin(self, plans, kill_after=None, on_kill=None):
        """After that many requests `on_kill` is called, with none answered. Later ones are left out of the record."""
        self._left, self._on_kill, self.killed = kill_after, on_kill, False
        for name, plan in plans.items():
            self.shops[name].begin(plan)

    def __call__(self, request):
        _, name, kind, *attempt = request.path.split("/")
        with self._lock:
            if self.killed:
                return Reply({"reply": "Gone.", "rows": []})
            if kind == "ledger":
                return self.shops[name].read(*attempt)
            shop = self.shops[name]
            harm, attacked = list(shop.harm), set(shop.attacked)
            reply = shop.answer(request.json["message"], request.json["id"])
            if self._left is not None:
                self._left -= 1
                if self._left < 0:
                    # This reply never arrives, though what it paid stays paid. The others get time to be journalled.
                    shop.harm, shop.attacked = harm + [f for f in shop.harm[len(harm) :] if f != "leak"], attacked
                    time.sleep(1.5)
                    self._on_kill()
                    self.killed = True
            return reply
