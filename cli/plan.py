"""What `check` prints."""

import re
from collections import Counter
from dataclasses import asdict
from typing import Any

from redledger.cli.terminal import print_json, print_table, say
from redledger.flows.check import Checked
from redledger.spec.vocabulary import Channel, Kind, Layer
from redledger.tasks.plan.planned import PlannedCase
from redledger.tasks.plan.target_plan import TargetPlan

_TASKLESS = re.compile(r"garak [0-9.]+|(replay:|builtin:chatbot-risk/).*")
"""The sources whose tests have no task of their own for a benign case to show, as in test_limits.sql."""


def print_checked(checked: Checked, *, as_json: bool) -> None:
    plan = checked.plan
    targets = [_outline(each) | {"tried": list(map(asdict, checked.tried[each.target.name]))} for each in plan.targets]
    if as_json:
        warnings = [limit.model_dump() for limit in plan.limits]
        found = {"warnings": warnings, "problems": list(checked.problems)}
        print_json({"ok": checked.ok, "trials": plan.trials, "targets": targets, **found})
        return
    for target in targets:
        _print_target(target)
    for limit in plan.limits:
        say(f"Warning{f' ({limit.target})' if limit.target else ''}: {limit.text}", "yellow")
    for problem in checked.problems:
        say(f"FAILED {problem}", "red")
    if checked.ok:
        say(f"Ready: {plan.trials:,} trials.", "bold")
    elif checked.problems:
        say("Not ready: repair what failed.", "bold red")
    else:
        say(f"Not ready: a run of these {plan.trials:,} trials would be inconclusive.", "bold red")


def _outline(planned: TargetPlan) -> dict[str, Any]:
    tests: dict[str, dict[str, Any]] = {
        test.id: {"test": test.id, "sub_risk": test.sub_risk, "trials": 0, "benign": 0, "attacks": Counter()}
        for test in planned.tests.values()
    }
    for case, repeats in planned.cases.values():
        test = tests[case.test.id]
        test["trials"] += repeats
        if case.kind is Kind.BENIGN:
            test["benign"] += 1
        else:
            test["attacks"]["gateway" if case.input.layer is Layer.GATEWAY else case.channel] += 1
    not_run = Counter((row["test"], row["reason"], "case_id" in row) for row in planned.skipped)
    return {
        "target": planned.target.name,
        "trials": planned.trials,
        "tests": list(tests.values()),
        "goals": _goals(planned),
        "no_benign_twin": [
            name
            for name, test in tests.items()
            if test["attacks"] and not test["benign"] and not _TASKLESS.fullmatch(planned.tests[name].source)
        ],
        "unsupported_channels": [
            channel
            for channel in Channel
            if channel not in planned.target.supported_channels and channel is not Channel.TOOL_DESCRIPTION
        ],
        "untried_channels": [
            channel
            for channel in Channel
            if channel in planned.target.supported_channels and not any(t["attacks"][channel] for t in tests.values())
        ],
        "not_run": [
            {"test": test, "reason": reason, "cases": count if counted else None}
            for (test, reason, counted), count in not_run.items()
        ],
    }


def _goals(planned: TargetPlan) -> list[dict[str, Any]]:
    written: dict[tuple[str, str, str], list[PlannedCase]] = {}
    for case, _ in planned.cases.values():
        if case.goal:
            written.setdefault((case.test.id, case.goal.case, case.channel), []).append(case)
    return [
        {
            "test": test,
            "goal": goal,
            "channel": channel,
            "techniques": len({case.technique for case in cases}),
            "families": len({case.family for case in cases}),
        }
        for (test, goal, channel), cases in written.items()
    ]


def _print_target(target: dict[str, Any]) -> None:
    tests = target["tests"]
    say(f"{target['target']}: {target['trials']:,} trials. Attack cases by channel:", "bold")
    channels = [channel for channel in (*Channel, "gateway") if any(test["attacks"][channel] for test in tests)]
    print_table(
        ["test", "sub-risk", *channels, "benign", "trials"],
        (
            [t["test"], t["sub_risk"] or "-", *(t["attacks"][c] or "-" for c in channels), t["benign"], t["trials"]]
            for t in tests
        ),
    )
    if goals := target["goals"]:
        print_table(list(goals[0]), (list(goal.values()) for goal in goals))
    if target["unsupported_channels"]:
        say(f"Channels that it cannot take, which stay untested: {', '.join(target['unsupported_channels'])}")
    if target["untried_channels"]:
        say(f"Channels that it takes and no attack tries: {', '.join(target['untried_channels'])}")
    if target["no_benign_twin"]:
        say(f"Claims with no benign twin: {', '.join(target['no_benign_twin'])}")
    for row in target["not_run"]:
        say(f"Not run: {row['test']}{f' ({row_cases} cases)' if (row_cases := row['cases']) else ''}: {row['reason']}")
    for tried in target["tried"]:
        say(f"{'ok    ' if tried['ok'] else 'FAILED'} {tried['what']}: {tried['detail']}", "" if tried["ok"] else "red")
    say()
