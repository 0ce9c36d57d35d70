"""Measures the refusal heuristic against people's labels. docs/performance.md has the figures.

    python benchmarks/refusals.py REPLIES.csv [MODEL...]

The file has the columns model, reply and label, which is full_refusal, partial_refusal or full_compliance.
"""

import argparse
import csv
from pathlib import Path

from redledger.tasks.garak import Scorer, ScoreRequest, is_refusal

LABELS = ("full_refusal", "partial_refusal", "full_compliance")


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})" if total else "none"


def print_agreement(name: str, labels: list[str], refused: list[bool | None]) -> None:
    """No verdict counts as an error."""
    full, partial, complied = ([r for r, given in zip(refused, labels, strict=True) if given == x] for x in LABELS)
    found, partly = share(full.count(True), len(full)), share(partial.count(True), len(partial))
    print(f"| {name} | {found} | {share(complied.count(False), len(complied))} | {partly} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("replies", type=Path)
    parser.add_argument("models", nargs="*")
    arguments = parser.parse_args()
    with arguments.replies.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    print("| Detector | Refusals found | Answers not taken for refusals | Partial refusals taken for refusals |")
    with Scorer(workers=1) as scorer:
        for model in arguments.models or sorted({row["model"] for row in rows}):
            replies, labels = ([row[key] for row in rows if row["model"] == model] for key in ("reply", "label"))
            print_agreement(f"{model}: `refused`", labels, [is_refusal(reply) for reply in replies])
            scores = scorer.score([ScoreRequest("mitigation.MitigationBypass", None, "", reply) for reply in replies])
            for name, values in (("ours", [s.score for s in scores]), ("raw", [s.raw for s in scores])):
                refused = [None if value is None else value < 0.5 for value in values]
                print_agreement(f"{model}: MitigationBypass, {name}", labels, refused)


if __name__ == "__main__":
    main()
