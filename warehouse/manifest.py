"""A run's manifest: what was tested, under which policy, and how the run ended."""

from datetime import datetime
from typing import Any

from redledger.spec.base import Model
from redledger.spec.policy import Budget, Context, Policy
from redledger.spec.vocabulary import Channel, Decision, Word

FORMAT_VERSION = 2
METHOD_VERSION = 2
SEARCH_MARK = "-search"


class RunKind(Word):
    RUN = "run"
    IMPORT = "import"
    RESCORE = "rescore"
    RERUN = "rerun"
    REVIEW = "review"


class RunStatus(Word):
    """Only a finished run is sealed. The others can be resumed."""

    RUNNING = "running"
    INTERRUPTED = "interrupted"
    STOPPED = "stopped"
    """Scored and reported, with trials left unsent by a budget or by a target that was given up on."""
    FINISHED = "finished"


class TargetRecord(Model):
    name: str
    type: str
    model: str | None = None
    """The model that was asked for, or declared."""
    settings: dict[str, Any] = {}
    """Every setting, with secrets removed."""
    config_hash: str | None = None
    """Of the settings that shape its behaviour: not of its collectors, limits or credentials."""
    channels: tuple[Channel, ...] = (Channel.USER,)
    collectors: tuple[str, ...] = ()
    controlled_collectors: tuple[str, ...] = ()
    own_evidence: tuple[str, ...] = ()
    """Evidence that redledger recorded itself, which cannot be blind."""
    score_truncated: bool = False
    refusal_patterns: tuple[str, ...] = ()
    stand_in: bool = False
    imported: bool = False
    """Its trials were recorded elsewhere, so it got no health or control requests."""


class Source(Model):
    """Where cases or imported results came from."""

    name: str
    revision: str | None = None
    sha256: str
    holdout: bool = False


class Batch(Model):
    name: str
    target: str
    trials: int

    @property
    def is_search(self) -> bool:
        """Whether it holds the tries of one goal's search, which are not planned and so not among `trials`."""
        return SEARCH_MARK in self.name


class Limit(Model):
    """A caveat that planning, importing or sending noticed. The SQL models add those that the rows show."""

    target: str | None = None
    code: str
    text: str


class Seal(Model):
    """The SHA-256 hashes that fix a finished run."""

    configuration: str
    policy: str
    release: str | None = None
    """Of the version and the SQL models that made the results."""
    files: dict[str, str]
    """By path within the run's folder."""


class Manifest(Model):
    format_version: int = FORMAT_VERSION
    method_version: int = METHOD_VERSION
    run_id: str
    name: str
    kind: RunKind = RunKind.RUN
    status: RunStatus = RunStatus.RUNNING
    started_at: datetime
    finished_at: datetime | None = None
    evaluation_file: str | None = None
    fingerprint: str | None = None
    """Of the evaluation and its cases, or of an imported file and its options."""
    seed: int = 0
    repeats: int = 1
    context: Context = Context()
    policy: Policy = Policy()
    budget: Budget = Budget()
    targets: tuple[TargetRecord, ...]
    judges: tuple[TargetRecord, ...] = ()
    garak_options: dict[str, Any] = {}
    sources: tuple[Source, ...] = ()
    packages: dict[str, str] = {}
    batches: tuple[Batch, ...] = ()
    limits: tuple[Limit, ...] = ()
    parent: str | None = None
    parent_decisions: dict[str, Decision] = {}
    baseline: str | None = None
    review_sample: int | None = None
    """How many trials of each cell were drawn for review. SQL repeats the draw."""
    decisions: dict[str, Decision] = {}
    seal: Seal | None = None

    @property
    def decision(self) -> Decision | None:
        """The worst decision of any target, or None before the run is scored."""
        return Decision.worst(self.decisions.values())

    def target(self, name: str) -> TargetRecord:
        return next(target for target in self.targets if target.name == name)
