"""What makes a store tamper-evident: each finished run's seal, and the hash chain that joins them."""

from redledger.warehouse.integrity.chain import head, head_at
from redledger.warehouse.integrity.files import is_pruned
from redledger.warehouse.integrity.sealing import ensure_chained, seal
from redledger.warehouse.integrity.signatures import check_signing_key

__all__ = ["check_signing_key", "ensure_chained", "head", "head_at", "is_pruned", "seal"]
