import json

from redledger.tasks.extension import Importer, Input, Message, RecordedReply, RecordedTrial, Verdict


class AuditLog(Importer):
    """Lines such as {"audit": "a1", "asked": "...", "said": "...", "breach": false}."""

    description = "a helpdesk audit log"

    def recognises(self):
        return {"audit", "asked"} <= self.sample.keys

    def read(self, source):
        source.tool = "helpdesk"
        for number, line in enumerate(source.path.read_bytes().splitlines(), 1):
            source.place = f"line {number}"
            try:
                entry = json.loads(line)
                case_id, sent = source.name(entry["audit"], "unnamed"), Input((Message(entry["asked"]),))
            except (ValueError, KeyError, TypeError):
                raise source.error("this is not an audit entry", "Export the log again.") from None
            verdict = Verdict("breach", failed=entry.get("breach"))
            yield RecordedTrial("helpdesk", "audit", case_id, sent, RecordedReply(entry.get("said")), [verdict])
