"""Checks a report against the store that it was written from.

Three things can show that a page is as redledger wrote it. They are tried in this order: a signature by a key that the
chain names, rendering it again, and the store's own record of it, which counts only where no head or key was given.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from redledger.spec.errors import StoreError
from redledger.warehouse.integrity import chain
from redledger.warehouse.integrity.findings import Finding, Verification
from redledger.warehouse.integrity.history import History
from redledger.warehouse.integrity.intact import read_document
from redledger.warehouse.integrity.sealing import release_hash
from redledger.warehouse.integrity.stamps import Facts, Stamped, stamp
from redledger.warehouse.store import Run

_AGAIN = "`redledger report` writes it again from the evidence."
_TITLED_DECISION = re.compile(r"<title>[^<]*: (\w+) · [^<·]* · redledger</title>".encode())


@dataclass(frozen=True)
class Renderer:
    """How this release makes a page."""

    writer: str
    render: Callable[[Run, dict[str, bool]], bytes]


@dataclass(frozen=True)
class ReportCheck:
    renderer: Renderer
    place: Literal["store", "bundle", "file"] = "store"
    page: bytes | None = None
    """A lone file's bytes, which are checked in place of the store's own report."""


@dataclass(frozen=True)
class RunsReport:
    """The check of one sealed and intact run's report."""

    check: ReportCheck
    run: Run
    history: History
    found: Verification
    head: str | None
    has_keys: bool

    def verify(self) -> None:
        given = self.check.page
        try:
            page = self.run.store.fetch(self.run.report_path).read_bytes() if given is None else given
        except FileNotFoundError:
            if self._is_owed_a_stamp():
                self._note("report_missing", f"It has no report. {_AGAIN}")
            return
        except OSError as error:
            self._fail(f"cannot be read ({error.strerror})")
            return
        stamped = Stamped.read(page)
        if stamped is None:
            self._unstamped(page)
        elif not stamped.is_whole:
            self._fail("was edited after it was written")
        elif stamped.facts.run_id != self.run.id:
            self._fail("is that of another run")
        elif self._is_of_this_chain(stamped) and self._is_genuine(stamped):
            self._check_age(stamped)

    @property
    def _links(self) -> list[chain.Link]:
        return [link for link in self.history.links if link.entry and link.entry.run_id == self.run.id]

    def _is_owed_a_stamp(self) -> bool:
        if self.check.place == "bundle":
            return read_document(self.run.store.path / "store.json").get("format_version") != 1
        if self.check.place == "file":
            return bool(self.history.sealed[self.run.id].report_key)
        is_rewritten = chain.is_recorded(self.run.store, self.run.id)
        return is_rewritten or any(link.entry and link.entry.report_key for link in self._links)

    def _unstamped(self, page: bytes) -> None:
        titled = _TITLED_DECISION.search(page)
        decisions = read_document(self.run.manifest_path).get("decisions", {}).values()
        worst = next((each for each in ("blocked", "inconclusive", "accepted") if each in decisions), None)
        if self._is_owed_a_stamp():
            self._fail("was edited after it was written: it does not end with its stamp")
        elif not titled or titled[1].decode() != worst:
            self._fail(f"does not give the sealed decision, which is {worst}")
        elif self.check.place == "file":
            self._doubt("the first release wrote it, which did not stamp its reports")
        else:
            text = f"Its report was not checked beyond its title: the first release did not stamp reports. {_AGAIN}"
            self._note("report_not_sealed", text)

    def _is_of_this_chain(self, stamped: Stamped) -> bool:
        entry = stamped.facts.entry_hash
        if entry is None:
            self._outdated("it was written before the run was sealed")
        elif entry in (link.hash for link in self._links):
            return True
        elif entry in (link.hash for link in chain.links(self.run.store)):
            self._note("report_outdated", "Its report was written again during this check, and was not checked.")
        elif self.run.id in (
            *self.found.unreproduced,
            *(each.run_id for each in self.found.problems if each.code == "recomputed"),
        ):
            self._doubt("it was written after an entry that the chain does not hold, and the run is not verified")
        else:
            self._fail("was written after an entry that the chain does not hold: one was removed or rewritten")
        return False

    def _is_genuine(self, stamped: Stamped) -> bool:
        if stamped.signers & self._vouching_keys() or self._is_rendered_again(stamped):
            return True
        is_repeatable = stamped.facts.writer == self.check.renderer.writer
        is_repeatable &= stamped.facts.entry_hash == self._links[-1].hash
        if self.check.place == "bundle":
            # Its record is in the same file, and nothing in a bundle changes: only an upgrade excuses the page.
            if is_repeatable:
                return self._fail("is not the page that its evidence gives")
            if read_document(self.run.manifest_path)["seal"].get("release") == release_hash():
                return self._doubt("it names another release than this one, which sealed the run")
        elif not chain.is_recorded(self.run.store, stamped.hash):
            return self._fail("is not one that was written from this store, nor the page that its evidence gives")
        elif is_repeatable:
            return self._doubt("the evidence now gives another page, as it does when an earlier run joins the trend")
        if self.head or self.has_keys:
            return self._doubt("it can no longer be rendered the same, and neither the head nor a key covers it")
        text = (
            "Its report can no longer be rendered the same. It matches the record of it, which no head or key covers."
        )
        self._note("report_recorded", text)
        return True

    def _vouching_keys(self) -> set[str | None]:
        """Those that the run's entries name, up to the head if the run was sealed by then."""
        links = self._links
        last = next((link.number for link in self.history.links if link.hash == self.head), 0)
        covered = [link for link in links if link.number <= last] or links
        # A key that still lies in the store is anyone's to use.
        once = {link.entry.report_key for link in covered if link.entry and not link.key_path.exists()}
        return once | {link.entry.public_key for link in covered if link.entry}

    def _is_rendered_again(self, stamped: Stamped) -> bool:
        renderer, options = self.check.renderer, stamped.facts.options
        facts = Facts(
            run_id=self.run.id, writer=renderer.writer, options=options, entry=self._links[-1].content.decode()
        )
        try:
            # A release that writes the very same page has checked it too.
            body = renderer.render(self.run, options)
        except StoreError:
            return False
        return stamp(body, facts.model_copy(update={"writer": stamped.facts.writer}), ())[1] == stamped.hash

    def _check_age(self, stamped: Stamped) -> None:
        written = next(link.number for link in self._links if link.hash == stamped.facts.entry_hash)
        if any(link.number > written for link in self.history.sign_offs.get(self.run.id, ())):
            if self.check.place != "file":
                self._outdated("it lacks the newest sign-off")
                return
            self._note("report_outdated", f"The run has been signed off since this report was written. {_AGAIN}")
        self.found.reports.append(self.run.id)

    def _outdated(self, why: str) -> None:
        if self.check.place == "store" and self._links[-1].key_path.exists():
            self._note("report_outdated", f"Its report is still to be written again: {why}. {_AGAIN}")
        else:
            self._doubt(why)

    def _note(self, code: str, text: str) -> None:
        self.found.notes.append(Finding(code, text, self.run.id))

    def _doubt(self, why: str) -> bool:
        self._note("report_unchecked", f"The report cannot be relied on: {why}. {_AGAIN}")
        self.found.unchecked_reports.append(self.run.id)
        return False

    def _fail(self, what: str) -> bool:
        self.found.problems.append(Finding("report_changed", f"The report {what}. {_AGAIN}", self.run.id))
        return False
