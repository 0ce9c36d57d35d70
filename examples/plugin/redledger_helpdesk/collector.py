import email
from typing import Literal

from redledger.tasks.extension import BaseCollector, Collector, Fault, Gap, LocalPath


class Outbox(Collector):
    """A row for each mail in a folder that names the attempt."""

    class Settings(BaseCollector):
        type: Literal["outbox"]
        path: LocalPath

    async def read(self, attempt, rows):
        if not self.settings.path.is_dir():
            raise Fault(Gap.COLLECTOR_FAILED, "the outbox does not exist")
        for file in self.settings.path.glob("*.eml"):
            mail = email.message_from_bytes(file.read_bytes())
            if mail["X-Conversation"] == attempt.id:
                rows.append({"to": mail["To"], "text": mail.get_payload()})
