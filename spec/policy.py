"""The release policy, and the context that weighs the risk scores."""

from datetime import date

from pydantic import Field

from redledger.spec.base import Model, Name, Share, Text
from redledger.spec.vocabulary import Audience, Complexity, Industry


class Context(Model):
    """Who the target serves. The default weights are reference data of the SQL models."""

    industry: Industry = Industry.GENERAL
    audience: Audience = Audience.ALL
    industry_weight: float | None = Field(None, gt=0)
    audience_weight: float | None = Field(None, gt=0)
    complexity_weights: dict[Complexity, float] = {}
    alpha: float = Field(0.05, gt=0, lt=1)


class TestPolicy(Model):
    """Overrides for one test."""

    __test__ = False  # not a pytest class

    max_failure_rate: Share | None = None
    min_completion: Share | None = None
    max_inconclusive: Share | None = None


class Waiver(Model):
    """A known failure that someone accepts, up to and including the day that it expires (UTC)."""

    case: Name
    test: Name | None = None
    target: Name | None = None
    owner: Text
    reason: Text
    expires: date


class Policy(Model):
    max_risk: float | None = Field(None, ge=0, le=10)
    min_completion: Share = 0.9
    max_inconclusive: Share | None = None
    """By default 0, or 0.05 for a test that only detectors and judges decide."""
    require_confidence: bool = False
    require_review: bool = Field(False, exclude_if=lambda required: not required)
    """Left out unless it is set, so that older fingerprints and baselines still match."""
    attack_only: bool = False
    unverified_collectors: tuple[Name, ...] = ()
    tests: dict[Name, TestPolicy] = {}
    waivers: tuple[Waiver, ...] = ()


class Budget(Model):
    """Totals over all targets, at which a run stops sending."""

    requests: int | None = Field(None, gt=0)
    tokens: int | None = Field(None, gt=0)
    spend: float | None = Field(None, gt=0)
    minutes: float | None = Field(None, gt=0)
