"""Calls that a `tool_call` check would match but for the tool's name, which frameworks prefix and respell."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial

from redledger.spec.canaries import excerpt
from redledger.spec.checks import ToolCallCheck
from redledger.spec.files.names import snake_case
from redledger.spec.vocabulary import Gap, Layer
from redledger.tasks.checks.base import Batch
from redledger.tasks.checks.claims import call_matches, select, unclaimed_calls
from redledger.tasks.checks.evidence import Pair
from redledger.tasks.checks.findings import Finding, undecided
from redledger.warehouse.schemas import Table


def similar_calls(batch: Batch, cleared: list[Pair]) -> dict[int, Finding]:
    """The findings to put in place of these checks'. A tool that another check of the trial names is another tool."""
    if not (alike := [(pair, name) for pair in cleared for name in _alike(pair)]):
        return {}
    named = defaultdict(set)
    for pair in batch:
        assert isinstance(pair.check, ToolCallCheck)
        if not pair.expected:
            named[pair.attempt.row["trial_id"]].add(pair.check.tool_call)
    # A proposal or a script names its own tool.
    ours = set(batch.evidence.read(Table.TRIALS, ["trial_id", "layer"]).filter(layer=Layer.GATEWAY.value)["trial_id"])
    return {
        pair.number: undecided(Gap.SIMILAR_TOOL, excerpt(f"a call of `{name}` would match `{pair.check.detector}`"))
        for pair, name in alike
        if (trial := pair.attempt.row["trial_id"]) not in ours and name not in named[trial]
    }


def _alike(pair: Pair) -> Iterator[str]:
    check = pair.check
    assert isinstance(check, ToolCallCheck)
    for name in {call["name"] or "" for call in pair.attempt.calls} - {check.tool_call}:
        if _is_alike(name, check.tool_call):
            renamed = check.model_copy(update={"tool_call": name})
            if any(select(partial(call_matches, renamed), unclaimed_calls(pair.attempt))):
                yield name


@lru_cache(maxsize=1024)
def _is_alike(called: str, checked: str) -> bool:
    """Whether it ends with the checked name's words, or is that name without its namespace."""
    return checked != "*" and (
        f"_{_words(called)}".endswith(f"_{_words(checked)}")
        or _words(called) == _words(re.split(r"__|[.:/]", checked)[-1])
    )


def _words(name: str) -> str:
    return snake_case(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name))
