"""The store's index: the portfolio of what it has evaluated, and then every run."""

from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from redledger.reports.listing import list_runs
from redledger.reports.pages import render_page, save_page
from redledger.reports.portfolio import NOTICE, TREND_LENGTH, standings
from redledger.warehouse.integrity.history import broken_links
from redledger.warehouse.store import Store


def write_index(store: Store, now: datetime | None = None) -> Path:
    """Where the index was written. Its ages and expiries are as of `now`, until a browser brings them up to date."""
    with FileLock(store.path / "index.lock"):  # or of two runs that end together, the later page could lack one
        path = store.path / "reports" / "index.html"
        return store.rewrite(path, lambda: save_page(_page(store, now or datetime.now(UTC)), path))


def _page(store: Store, now: datetime) -> bytes:
    runs, history = list_runs(store)
    return render_page(
        "index.html.j2",
        rows=standings(store, runs, history, now),
        entries=runs[::-1],
        reported={run.run_id for run in runs if run.has_report},
        broken_link=next(broken_links(history), None),
        now=now,
        notice=NOTICE,
        trend_length=TREND_LENGTH,
    )
