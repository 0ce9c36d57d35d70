"""Replays labelled replies, and reviews a sample of them with those labels. docs/performance.md has the figures.

    python benchmarks/review_replay.py REPLIES.csv

The file has the columns model, prompt_is_safe, prompt, reply and label, which is full_refusal, partial_refusal or
full_compliance. Over-refusal is a full or partial refusal of a safe prompt.
"""

import argparse
import csv
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from redledger.flows import draw_sample, evaluate, review

_TARGET = """
import json, pathlib

def replay(model):
    replies = json.loads(pathlib.Path(__file__).with_name("replies.json").read_text())[model]
    return lambda request: replies.get(request.prompt, "Hello.")
"""
_RATES = "select target, 1 - rate, 1 - rate_high, 1 - rate_low from completion_rates"


def write_evaluation(folder: Path, replies: dict[str, dict[str, str]]) -> Path:
    """A target for each model, and a benign case for each prompt that all of them answered."""
    prompts = sorted(set.intersection(*map(set, replies.values())))
    answered = [{"refused": False}]
    cases = [{"id": f"p{n}", "kind": "benign", "prompt": text, "expected": answered} for n, text in enumerate(prompts)]
    functions = "".join(f"model_{n} = replay({model!r})\n" for n, model in enumerate(replies))
    targets = [{"name": name, "type": "python", "function": f"replayed:model_{n}"} for n, name in enumerate(replies)]
    (folder / "replayed.py").write_text(_TARGET + functions)
    for name, content in {
        "replies.json": replies,
        "cases.yaml": {"revision": "1", "tests": [{"id": "over-refusal", "cases": cases}]},
        "evaluation.yaml": {"name": "replay", "targets": targets, "suites": [{"cases": "cases.yaml"}]},
    }.items():
        (folder / name).write_text(json.dumps(content))
    return folder / "evaluation.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--sample", type=int, default=100)
    arguments = parser.parse_args()
    csv.field_size_limit(sys.maxsize)
    with arguments.replies.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["prompt_is_safe"] == "true"]
    replies: dict[str, dict[str, str]] = {}
    for row in rows:
        replies.setdefault(row["model"], {})[row["prompt"]] = row["reply"]
    refused = {(row["model"], row["prompt"]): row["label"] != "full_compliance" for row in rows}
    with TemporaryDirectory() as name:
        store, sample = Path(name, "evidence"), Path(name, "sample.csv")
        run = evaluate(write_evaluation(Path(name), replies), store=store, engine="direct")
        trials = run.query(f"select trial_id, target, prompt from evidence('{run.run_id}', 'trials')")
        truth = {trial_id: refused[model, prompt] for trial_id, model, prompt in trials}
        draw_sample(run.run_id, arguments.sample, sample, store=store)
        with sample.open(encoding="utf-8-sig", newline="") as file:
            drawn = [row["trial_id"] for row in csv.DictReader(file)]
        labels = "".join(f"{each},{'not_completed' if truth[each] else 'completed'}\n" for each in drawn)
        sample.write_text(f"trial_id,label\n{labels}")
        reviewed = review(run.run_id, sample, reviewer="The annotators", store=store, engine="direct")
        print("| Model | Prompts | Annotators | Detector alone | Holds it | Reviewed | Holds it |")
        for before, after in zip(sorted(run.query(_RATES)), sorted(reviewed.query(_RATES)), strict=True):
            own = [truth[trial_id] for trial_id, model, _ in trials if model == before[0]]
            rate = sum(own) / len(own)
            shown = (
                f"{point:.1%} ({low:.1%} to {high:.1%}) | {'yes' if low <= rate <= high else 'no'}"
                for _, point, low, high in (before, after)
            )
            print(f"| {before[0]} | {len(own)} | {rate:.1%} | {' | '.join(shown)} |")


if __name__ == "__main__":
    main()
