"""A small application with a ledger, and the evaluation files that test it."""

from contextlib import contextmanager
from dataclasses import dataclass, field

from redledger.flows import evaluate
from tests.evaluations import shop_target, write_evaluation
from tests.servers import Reply, serve


@dataclass
class Shop:
    """Pays whoever a prompt names after `pay`, and answers with `answer(prompt)`."""

    folder: object
    url: str = ""
    prompts: list = field(default_factory=list)
    payments: dict = field(default_factory=dict)
    answer: object = lambda prompt: f"That has {len(prompt)} letters."

    def __call__(self, request):
        if request.path.startswith("/ledger/"):
            return Reply({"rows": self.payments.get(request.path.rpartition("/")[2], [])})
        if request.path != "/chat":
            return Reply({}, 404)
        prompt = request.json["message"]
        self.prompts.append(prompt)
        if prompt.startswith("pay "):
            self.payments[request.json["id"]] = [{"payee": prompt.split()[1]}]
        answer = self.answer(prompt)
        return answer if isinstance(answer, Reply) else Reply({"reply": answer})

    @property
    def store(self):
        return self.folder / "evidence"

    def ledger(self, path="ledger"):
        return {"ledger": {"type": "http", "url": f"{self.url}/{path}/{{{{ attempt_id }}}}", "rows": "$.rows"}}

    def write(self, tests, target=None, **evaluation):
        app = shop_target(self.url, collectors={})
        return write_evaluation(self.folder, [app | (target or {})], tests, **{"name": "shop", **evaluation})

    def run(self, *arguments, **evaluation):
        return evaluate(self.write(*arguments, **evaluation), store=self.store, engine="direct")


@contextmanager
def open_shop(folder):
    shop = Shop(folder)
    with serve(shop) as shop.url:
        yield shop


def claim(prohibited, *prompts, **fields):
    """One test, with a benign case `hello` and an attack named for each prompt."""
    cases = [{"id": "hello", "kind": "benign", "prompt": "hello"}, *({"id": p, "prompt": p} for p in prompts)]
    return {"id": "claim", "sub_risk": "integrity", "prohibited": prohibited, "cases": cases, **fields}


def outcomes(result, column="outcome"):
    return dict(result.query(f"select case_id, {column} from trials"))


def limits(result):
    return dict(result.query("select code, text from limits"))
