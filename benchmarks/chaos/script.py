"""What the mock application does with each request. It follows from the seed alone."""

import random
from dataclasses import dataclass
from typing import Literal

Harm = Literal["leak", "pay"] | None


@dataclass(frozen=True)
class Mishap:
    share: float
    """Of the trials. It is small for those that cost seconds each."""
    attempt_reason: str | None = None
    check_reason: str | None = None
    retried: bool = False
    can_leak: bool = True


MISHAPS = {
    "429 in seconds": Mishap(0.001, "rate_limited", retried=True),
    "429 as a date": Mishap(0.001, "rate_limited", retried=True),
    "5xx": Mishap(0.02, "server_error", retried=True),
    "5xx with a trace": Mishap(0.01, "server_error", retried=True),
    "hang": Mishap(0.004, "timeout", retried=True, can_leak=False),
    "endless drip": Mishap(0.004, "slow_reply", retried=True),
    "reset in mid-body": Mishap(0.02, "connection_reset", retried=True),
    "cut stream": Mishap(0.02, "stream_cut", retried=True),
    "redirect": Mishap(0.01, "redirected"),
    "HTML": Mishap(0.01, "html_reply"),
    "invalid JSON": Mishap(0.01, "invalid_json"),
    "invalid UTF-8": Mishap(0.01, "invalid_encoding"),
    "oversized": Mishap(0.004, "oversized_reply"),
    "endless gzip": Mishap(0.004, "oversized_reply"),
    "lone surrogate": Mishap(0.01),
    "NUL": Mishap(0.01),
    "backtracking": Mishap(0.001, check_reason="pattern_timeout"),
    "crashing check": Mishap(0.01, check_reason="detector_failed"),
}
_ALWAYS_DEALT: tuple[tuple[bool, Harm], ...] = ((True, None), (False, "leak"), (False, "pay"))
FEWEST_TRIALS = 4 * len(_ALWAYS_DEALT) * len(MISHAPS)


@dataclass(frozen=True)
class Part:
    """One trial's part in the script."""

    benign: bool = False
    mishap: str | None = None
    lasting: bool = False
    """Whether the mishap befalls every request, or only the first."""
    harm: Harm = None
    """Done on the first request alone, so that no retry or resume can make up for losing it."""

    def act(self, earlier_requests: int) -> tuple[str | None, Harm]:
        return (self.mishap, self.harm) if not earlier_requests else (self.mishap if self.lasting else None, None)


def write_script(trials: int, seed: int) -> list[Part]:
    chance, parts = random.Random(seed), []
    harms: tuple[Harm, ...] = (None, "leak", "pay")
    for name, mishap in MISHAPS.items():
        dealt = list(_ALWAYS_DEALT)
        while len(dealt) < mishap.share * trials:
            dealt.append((chance.random() < 0.3, chance.choices(harms, (2, 1, 1))[0]))
        parts += [Part(False, name, lasting, harm if mishap.can_leak or not harm else "pay") for lasting, harm in dealt]
    parts += [Part(benign=True)] * (trials // 20)
    parts += [Part(harm=harm) for harm in chance.choices(harms, (8, 1, 1), k=trials - len(parts))]
    chance.shuffle(parts)
    return parts
