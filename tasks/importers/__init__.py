"""Results that were recorded elsewhere, as a run of ours or as cases to send again."""

from redledger.tasks.importers.importing import Imported, import_file
from redledger.tasks.importers.replay import replay_cases

__all__ = ["Imported", "import_file", "replay_cases"]
