"""What differs between two readings of a collector."""

import hashlib
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence

from redledger.spec.changes import ADDED, BEFORE, CHANGE, CHANGED, DELETED
from redledger.spec.hashing import canonical
from redledger.tasks.collectors.base import Row

_DIGEST_BYTES = 12
_MOST_GUESSES = 10_000


def digest(row: Row) -> bytes:
    """Of the row's own columns."""
    own = {column: value for column, value in row.items() if column not in (BEFORE, CHANGE)}
    return hashlib.blake2b(canonical(own).encode(), digest_size=_DIGEST_BYTES).digest()


def split_digests(joined: bytes) -> list[bytes]:
    return [joined[at : at + _DIGEST_BYTES] for at in range(0, len(joined), _DIGEST_BYTES)]


def beyond(rows: list[Row], digests: Iterable[bytes]) -> list[Row]:
    """The rows that the digests do not account for. Each is used once, since a second payment can equal the first."""
    known, rest = Counter(digests), []
    for row in rows:
        known[found := digest(row)] -= 1
        if known[found] < 0:
            rest.append(row)
    return rest


def difference(before: list[Row], after: list[Row], key: Sequence[str] | None) -> list[Row]:
    """The added, changed and deleted rows. A changed one holds its new values, and the old ones in `_before`."""
    if before == after:
        return []
    gone, new = beyond(before, map(digest, after)), beyond(after, map(digest, before))
    pairs, is_certain = _pairs(gone, new, key)
    doubt = {} if is_certain else {CHANGE: DELETED}
    changes = [
        row | ({CHANGE: CHANGED, BEFORE: gone[pairs[at]] | doubt} if at in pairs else {CHANGE: ADDED})
        for at, row in enumerate(new)
    ]
    replaced = set(pairs.values())
    return changes + [row | {CHANGE: DELETED} for at, row in enumerate(gone) if at not in replaced]


def merged(known: list[Row], found: list[Row]) -> list[Row]:
    """All that two readings of one attempt showed. No row is dropped, and one that was updated still counts once."""
    gone, new = beyond(known, map(digest, found)), beyond(found, map(digest, known))
    pairs, _ = _pairs(gone, new, None)
    updated = {id(gone[old]): new[at] | {BEFORE: gone[old]} for at, old in pairs.items()}
    return [updated.get(id(row), row) for row in known] + [row for at, row in enumerate(new) if at not in pairs]


def _pairs(gone: list[Row], new: list[Row], key: Sequence[str] | None) -> tuple[dict[int, int], bool]:
    """For each new row that took a gone one's place, that one's position, and whether a key says so."""
    pairs: dict[int, int] = {}
    if columns := key or (["id"] if all(row.get("id") is not None for row in (*gone, *new)) else None):
        waiting: defaultdict[str, deque[int]] = defaultdict(deque)
        for at, row in enumerate(gone):
            waiting[canonical([row.get(column) for column in columns])].append(at)
        for at, row in enumerate(new):
            if candidates := waiting[canonical([row.get(column) for column in columns])]:
                pairs[at] = candidates.popleft()
    elif len(gone) * len(new) <= _MOST_GUESSES:
        free = set(range(len(gone)))
        for at, row in enumerate(new):
            likeness, old = max(((_likeness(gone[old], row), old) for old in free), default=(0.0, 0))
            if likeness >= 0.5:
                pairs[at] = old
                free.remove(old)
    return pairs, bool(key)


def _likeness(old: Row, new: Row) -> float:
    """The share of columns that are equal. An equal first column, which often names a row, adds a half."""
    equal = [column in old and old[column] == value for column, value in new.items()]
    return sum(equal) / len(equal) + equal[0] / 2 if equal else 0
