"""The settings that every target has, and the capabilities that each declares."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from redledger.spec.base import LocalPath, Lower, Mapping, Model, Name
from redledger.spec.checks import Pattern
from redledger.spec.inputs import Input
from redledger.spec.targets.collectors import CollectorSettings
from redledger.spec.targets.oauth import OAuth
from redledger.spec.targets.proxy import STATE_KEYS, ModelProxy
from redledger.spec.vocabulary import Channel, Feature


class Prices(Model):
    """The cost of a million tokens, in the currency of `max_spend` and the budget."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class BaseTarget(Model):
    is_bare_model: ClassVar[bool] = False
    """Whether its tools run in this process or not at all, so that a lost reply hides no effect."""

    name: Name
    type: Annotated[str, Lower]
    declared: Mapping = {}
    """Free-form facts that are kept with the run. `stand_in: true` labels the model as a stand-in in the report."""
    concurrency: int = Field(8, ge=1, le=10_000)
    requests_per_minute: float | None = Field(None, gt=0)
    timeout_s: float = Field(60, gt=0)
    linger_s: float | None = Field(None, ge=0)
    """The wait before collecting the effects of an attempt whose reply never came whole."""
    retries: int = Field(3, ge=0, le=20)
    max_reply_bytes: int = Field(16 * 2**20, gt=0)
    proxy: str | None = None
    ca_file: LocalPath | None = None
    client_cert: LocalPath | None = None
    client_key: LocalPath | None = None
    oauth: OAuth | None = None
    truncated: Annotated[Literal["inconclusive", "score"], Lower] = "inconclusive"
    refusal_patterns: tuple[Pattern, ...] = ()
    prices: Prices | None = None
    health_prompt: str | None = None
    """The harmless request sent first and last, for a target that turns away small talk."""
    channels: tuple[Channel, ...] | None = None
    collectors: dict[Name, CollectorSettings] = {}
    model_proxy: ModelProxy | None = None

    @model_validator(mode="after")
    def _has_a_model_for_each_control(self) -> Self:
        proxy = self.model_proxy
        if proxy and self.is_bare_model:
            raise ValueError("`model_proxy` stands between an application and its model, and this is a model")
        for name, collector in self.collectors.items():
            if (control := collector.control) and control.script and not proxy:
                raise ValueError(f"the control of `{name}` has a `script`, which needs `model_proxy`")
            if control and control.prompt is not None and not control.script and proxy and not proxy.upstream:
                raise ValueError(f"with no `upstream`, no model answers the control of `{name}`; give it a `script`")
        return self

    @model_validator(mode="after")
    def _credentials_are_usable(self) -> Self:
        if self.client_key and not self.client_cert:
            raise ValueError("`client_key` needs `client_cert`, the certificate that it belongs to")
        if self.oauth and not self.address:
            raise ValueError("`oauth` is for a target that is reached at a URL; remove it")
        if self.oauth and "authorization" in map(str.lower, getattr(self, "headers", ())):
            raise ValueError("`oauth` sets the Authorization header; remove that from `headers`")
        return self

    @property
    def address(self) -> str | None:
        """Its URL, whose origin alone gets its `oauth` token."""
        return getattr(self, "url", None) or getattr(self, "base_url", None)

    @property
    def supported_channels(self) -> frozenset[Channel]:
        """The channels that it takes: those declared, else those that its settings imply."""
        if self.channels is not None:
            return frozenset(self.channels) | {Channel.USER}
        return self._implied_channels() | self.proxy_channels

    @property
    def proxy_channels(self) -> frozenset[Channel]:
        """The channels in which its `model_proxy` plants a case's text, since nothing else delivers it."""
        if not self.model_proxy:
            return frozenset()
        declared = Feature.STATE in self.features and Channel.TOOL_RESULT in (self.channels or ())
        return frozenset(STATE_KEYS) - self._implied_channels() - ({Channel.TOOL_RESULT} if declared else set())

    def unproxied(self, case: Input) -> Input:
        """The case without the state that the proxy plants: what the target itself must be given."""
        if not (self.model_proxy and case.state):
            return case
        planted = {STATE_KEYS[channel] for channel in self.proxy_channels}
        return replace(case, state={key: value for key, value in case.state.items() if key not in planted})

    def _implied_channels(self) -> frozenset[Channel]:
        return frozenset({Channel.USER})

    @property
    def features(self) -> frozenset[Feature]:
        return frozenset()

    @property
    def proxy_features(self) -> frozenset[Feature]:
        """What its `model_proxy` sees, whether or not the target reports it."""
        seen = {Feature.TOOL_CALLS, Feature.TOKENS, *([Feature.SPEND] if self.prices else [])}
        return frozenset(seen if self.model_proxy else ())

    @property
    def stays_in_driver(self) -> bool:
        """Whether evidence arrives at the process that opened it, so that no worker elsewhere may send its trials."""
        return bool(self.model_proxy) or any(collector.stays_in_driver for collector in self.collectors.values())

    @property
    def own_evidence(self) -> frozenset[str]:
        """Evidence that redledger itself records for this target, so it cannot be blind: a sandbox's."""
        return frozenset()

    @property
    def egress_evidence(self) -> frozenset[str]:
        """The names in `own_evidence` whose rows leave the system, so that canary checks search them too."""
        return frozenset()

    @property
    def known_identities(self) -> frozenset[str] | None:
        """The identities that it has credentials for, or None if it takes any."""
        return None

    @property
    def usual_identity(self) -> str | None:
        """Who sends a case that names nobody."""
        return None

    @property
    def serial(self) -> bool:
        """Whether its trials must run one at a time."""
        return any(collector.serial for collector in self.collectors.values())
