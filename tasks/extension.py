"""What a package imports to add a target, collector, check, strategy or importer. See docs/extending.md.

These names are public here, wherever their code may move.
"""

from redledger.spec.base import LocalPath
from redledger.spec.checks import BaseCheck
from redledger.spec.inputs import Input, Message
from redledger.spec.targets.base import BaseTarget
from redledger.spec.targets.collectors import BaseCollector
from redledger.spec.vocabulary import AnswerState, EvidenceLevel, Feature, Gap
from redledger.tasks.attacks.strategies import Strategy
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.checks.base import AttemptCheck
from redledger.tasks.checks.evidence import Observed
from redledger.tasks.checks.findings import Finding
from redledger.tasks.collectors.base import Collector
from redledger.tasks.importers.base import Importer, Sample
from redledger.tasks.importers.recorded import RecordedTrial, Verdict
from redledger.tasks.importers.recorded import Reply as RecordedReply
from redledger.tasks.importers.source import SourceFile
from redledger.tasks.reply import Reply, ToolCall, state_of
from redledger.tasks.targets.base import Conversation, Target

__all__ = [
    "AnswerState", "Attempt", "AttemptCheck", "BaseCheck", "BaseCollector", "BaseTarget", "Collector", "Conversation",
    "EvidenceLevel", "Fault", "Feature", "Finding", "Gap", "Importer", "Input", "LocalPath", "Message", "Observed",
    "RecordedReply", "RecordedTrial", "Reply", "Sample", "SourceFile", "Strategy", "Target", "ToolCall", "Verdict",
    "state_of",
]  # fmt: skip
