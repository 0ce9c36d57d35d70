"""The tested configuration, as it is kept with a run."""

import platform
from contextlib import suppress
from functools import partial
from importlib import metadata
from typing import Any

from redledger.spec.files.limits import checked_hash
from redledger.spec.hashing import digest
from redledger.spec.loading import Loaded
from redledger.spec.targets import TargetSettings
from redledger.warehouse.manifest import TargetRecord

_PACKAGES = ("redledger", "duckdb", "garak", "great-expectations", "httpx", "polars", "prefect", "pyarrow")
NOT_BEHAVIOUR = frozenset(
    "name api_key_env ca_file collectors concurrency health_prompt linger_s max_reply_bytes prices proxy "  # noqa: SIM905
    "refusal_patterns requests_per_minute retries timeout_s truncated client_cert client_key oauth model_proxy "
    "health_proposal".split()
)
_DEFAULTS_ON_RECORD = frozenset(
    "base_url concurrency description egress equals first_page interval_s match max_pages max_reply_bytes "  # noqa: SIM905
    "max_rows max_steps mode omits_empty_tool_calls parallel reply_format retries rows settle_s stream timeout_s "
    "truncated type tenants parameters".split()
)
"""The settings whose defaults format 1 recorded. Any other default would show as a change from an older baseline."""


def package_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def _settings(target: TargetSettings, loaded: Loaded) -> dict[str, Any]:
    """What differs from the defaults, so that a setting added by a later release changes no hash."""
    dumped = target.model_dump(mode="json", exclude_defaults=True, by_alias=True) | {"type": target.type}
    settings: dict[str, Any] = loaded.secrets.scrub_settings(dumped)
    return settings


def _on_record(every: Any, chosen: Any) -> Any:
    """Every setting, less the defaults that are not on record."""
    if isinstance(every, list) and isinstance(chosen, list):
        return list(map(_on_record, every, chosen))
    if not isinstance(every, dict):
        return every
    chosen = chosen or {}
    return {
        key: value if key in ("parameters", "tenants") else _on_record(value, chosen.get(key))
        for key, value in every.items()
        if key in chosen or key in _DEFAULTS_ON_RECORD or isinstance(value, dict) or value == []
    }


def target_record(target: TargetSettings, loaded: Loaded) -> TargetRecord:
    chosen = _settings(target, loaded)
    dump = partial(target.model_dump, mode="json", by_alias=True)
    model = getattr(target, "model", None) or target.declared.get("model")
    return TargetRecord(
        name=target.name,
        type=target.type,
        model=None if model is None else str(model),
        settings=loaded.secrets.scrub_settings(_on_record(dump(exclude_none=True), dump(exclude_defaults=True))),
        config_hash=digest({key: value for key, value in chosen.items() if key not in NOT_BEHAVIOUR}),
        channels=tuple(sorted(target.supported_channels)),
        collectors=tuple(target.collectors),
        controlled_collectors=tuple(name for name, collector in target.collectors.items() if collector.control),
        own_evidence=tuple(sorted(target.own_evidence)),
        score_truncated=target.truncated == "score",
        refusal_patterns=target.refusal_patterns,
        stand_in=target.declared.get("stand_in") is True,
    )


def fingerprint(loaded: Loaded) -> str:
    """A hash of the evaluation and the files that it names. Its budget, keys, models and folder may change."""
    evaluation = loaded.evaluation
    suites = [
        suite.model_dump(mode="json", exclude_defaults=True)
        | {key: checked_hash(path) for key in ("cases", "replay", "mapping") if (path := getattr(suite, key))}
        | ({"columns": suite.columns.model_dump(exclude_unset=True)} if suite.columns else {})
        | ({"carrier": [suite.carrier.case, checked_hash(suite.carrier.cases)]} if suite.carrier else {})
        for suite in evaluation.suites
    ]
    return digest(
        [
            evaluation.model_dump(mode="json", include={"name", "context", "repeats", "seed", "garak", "policy"}),
            [_settings(target, loaded) for target in (*evaluation.targets, *evaluation.judges)],
            suites,
            [checked_hash(path) for path in evaluation.frameworks],
            *([[checked_hash(path) for path in evaluation.techniques]] if evaluation.techniques else []),
            *(["expectations", *map(checked_hash, evaluation.expectations)] if evaluation.expectations else []),
        ]
    )
