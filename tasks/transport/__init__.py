"""HTTP for targets and collectors: every request is recorded, bounded, and fails with a reason code."""

from redledger.tasks.transport.requests import Transport, encode_json
from redledger.tasks.transport.responses import Response

__all__ = ["Response", "Transport", "encode_json"]
