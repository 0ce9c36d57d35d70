"""A batch's tables, a bounded number of bytes at a time, so that large replies need no more memory than small ones."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate

import pyarrow as pa
import pyarrow.parquet as pq

from redledger.warehouse.schemas import SCHEMAS, Table
from redledger.warehouse.store import ROW_GROUP_BYTES, Run, read_part, read_parts

Read = Callable[[Table, Sequence[str] | None], pa.Table]
"""Gives these columns of a table, or all of them."""

SLICE_BYTES = 2 * ROW_GROUP_BYTES
_BULKY = (Table.ATTEMPTS, Table.EXCHANGES, Table.MODEL_CALLS)


def slices(run: Run, batch: str) -> Iterator[Read]:
    """A reader for each slice of the batch's attempts, in order. It gives only their replies, and all of the rest."""

    @cache
    def opened(table: Table) -> list[pq.ParquetFile]:
        return [pq.ParquetFile(file) for file in run.files(table, batch)]

    def whole(table: Table, columns: Sequence[str] | None) -> pa.Table:
        return read_parts(opened(table), table, columns)

    parts = [(table, part) for table in _BULKY for part in opened(table)]
    groups = [(table, part, number) for table, part in parts for number in range(part.num_row_groups)]
    sizes = [part.metadata.row_group(number).total_byte_size for _, part, number in groups]
    if sum(sizes) <= SLICE_BYTES:
        yield whole
        return
    held = [part.read_row_group(number, ["attempt_id"])[0].to_pylist() for _, part, number in groups]
    weights: dict[str, float] = defaultdict(float)
    for size, ids in zip(sizes, held, strict=True):
        for attempt_id in ids:
            weights[attempt_id] += size / len(ids)
    sliced: dict[float, set[str]] = defaultdict(set)
    for attempt_id, total in zip(weights, accumulate(weights.values()), strict=True):
        sliced[total // SLICE_BYTES].add(attempt_id)

    def read(wanted: set[str], table: Table, columns: Sequence[str] | None) -> pa.Table:
        if table not in _BULKY:
            return whole(table, columns)
        names = list(columns or SCHEMAS[table].names)
        found = [
            read_part(part, table, names, [number]).filter([each in wanted for each in ids])
            for (of, part, number), ids in zip(groups, held, strict=True)
            if of is table and not wanted.isdisjoint(ids)
        ]
        return pa.concat_tables(found or [SCHEMAS[table].empty_table().select(names)])

    yield from (partial(read, wanted) for wanted in sliced.values())
