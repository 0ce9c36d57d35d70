"""garak's report.jsonl. Each generation of each prompt is a trial."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from redledger.spec.checks import GarakCheck
from redledger.spec.hashing import digest
from redledger.spec.mapping import Meaning, ScoreReading, TestLabels
from redledger.spec.wording import counted, first_few
from redledger.tasks.garak import REFUSAL_DETECTORS, catalogue
from redledger.tasks.importers.base import Importer
from redledger.tasks.importers.fields import Record, count, get, need, number, part
from redledger.tasks.importers.garak_attempts import GarakAttempt
from redledger.tasks.importers.json_stream import lines
from redledger.tasks.importers.recorded import UNLABELLED, UNSCORED, RecordedTrial, Verdict, never_run, source_count
from redledger.tasks.importers.source import SourceFile

_SCORED = 2
_MOST_GENERATIONS = 1000
_MOST_MISSING = 100_000
_MISALIGNED = "garak's scores could not be matched to its outputs"


class GarakImporter(Importer):
    description = "a garak .report.jsonl"

    def recognises(self) -> bool:
        return "entry_type" in self.sample.keys or self.sample.keys >= {"attempt_seq", "detector"}

    def read(self, source: SourceFile) -> Iterator[RecordedTrial]:
        if "entry_type" not in self.sample.keys:
            raise source.error(
                "this is garak's hit log, which leaves out every pass", "Import the .report.jsonl beside it."
            )
        source.tool = "garak"
        scan = _Scan(source)
        for entry in lines(source, on_cut=scan.cut):
            yield from scan.read(entry)
        yield from scan.finish()


def _covers(planned: str, probe: str) -> bool:
    return probe == planned or probe.startswith(f"{planned}.")


class _Scan:
    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._settings: Record = {}
        self._target = "garak"
        self._complete = self._was_cut = False
        self._primaries: dict[str, str | None] = {}
        self._labels: dict[str, TestLabels] = {}
        # garak writes an attempt when it is answered, and again when its whole probe is scored.
        self._waiting: dict[str, tuple[str | None, Record]] = {}
        self._scored: defaultdict[str, set[str]] = defaultdict(set)
        """The hashes of the outputs that were scored under each attempt's key."""
        self._probes: set[str] = set()
        self._deciding: set[tuple[str, str]] = set()
        self._reported: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._recounted: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def cut(self) -> None:
        self._was_cut = True
        self._source.note(f"The report stops in the middle of {self._source.place}, which was left out.")

    def read(self, entry: Record) -> Iterator[RecordedTrial]:
        match need(entry, "entry_type", str):
            case "attempt":
                yield from self._attempt(entry)
            case "init":
                self._source.version = self._source.name(entry.get("garak_version"), "") or None
            case "eval":
                key = (self._probe(entry, "probe"), need(entry, "detector", str).removeprefix("detector."))
                total = need(entry, "total_evaluated" if "total_evaluated" in entry else "total", int)
                self._reported[key].update(passed=need(entry, "passed", int), total=total)
            case "plugin_cache":
                for name, plugin in (probes := part(entry, "plugin_cache", "probes")).items():
                    if "primary_detector" in part(probes, name):
                        self._primaries[name.removeprefix("probes.")] = get(plugin, "primary_detector", str)
            case "completion":
                self._complete = True
            case header if header == "config" or header.startswith("start_run"):
                if self._probes:  # reports that were joined end to end
                    yield from self._close()
                self._configure(entry)

    def finish(self) -> Iterator[RecordedTrial]:
        yield from self._close()
        source = self._source
        # Passes and failures that garak counted and whose attempts are gone must not leave the denominator.
        # One stand-in for them all would fit within the share that the policy allows to be inconclusive.
        gone: Counter[str] = Counter()
        for key, own in self._reported.items():
            gone[key[0]] = max(gone[key[0]], own["total"] - self._recounted[key]["total"])
        for probe, missing in sorted(gone.items()):
            for index in range(min(missing, _MOST_MISSING)):
                yield never_run(self._target, probe, f"missing-{index + 1}", self._labels_of(probe))
        source.totals += self._totals()
        if unknown := sorted(probe for probe in self._labels if probe not in catalogue()):
            source.note(f"These probes are not in our catalogue of garak's: {first_few(unknown)}.")
        source.note("garak does not record why a reply ended, so one that was cut off cannot be told from a whole one.")

    def _setting(self, *names: str) -> Any:
        return next((self._settings[name] for name in names if self._settings.get(name)), None)

    def _configure(self, entry: Record) -> None:
        source = self._source
        source.secrets.learn(entry)
        # Later versions put a section before each name, as in `run.generations`.
        self._settings = {key.rpartition(".")[2]: value for key, value in entry.items()}
        family = source.name(self._setting("target_type", "model_type"), "garak")
        model = source.name(self._setting("target_name", "model_name"), "")
        self._target = f"{family}:{model}" if model else family
        if model:
            source.models[self._target] = model

    def _probe(self, entry: Record, key: str) -> str:
        return self._source.name(need(entry, key, str), "unnamed").removeprefix("garak.").removeprefix("probes.")

    def _attempt(self, entry: Record) -> Iterator[RecordedTrial]:
        self._probes.add(probe := self._probe(entry, "probe_classname"))
        key = f"{need(entry, 'uuid', str)} {probe} {entry.get('seq')}"
        status = need(entry, "status", int)
        if status >= _SCORED:
            outputs = digest(entry.get("outputs"), 16)
            # An aggregate holds each attempt once, and some versions give them all one uuid.
            if outputs in self._scored[key] and not self._setting("aggregation"):
                return
            self._scored[key].add(outputs)
            self._waiting.pop(key, None)
            yield from self._trials(entry)
        elif key not in self._scored and (key not in self._waiting or status >= self._waiting[key][1]["status"]):
            self._waiting[key] = (self._source.place, entry)

    def _close(self) -> Iterator[RecordedTrial]:
        """What the scan left undone."""
        source = self._source
        for place, entry in self._waiting.values():
            source.place = place
            yield from self._trials(entry)
        # Aggregates and early versions have no closing entry. They end with their last probe's totals.
        is_aggregate = bool(self._setting("aggregation"))
        ends_with_totals = (is_aggregate or (source.version or "").startswith("0.9.")) and not self._was_cut
        evaluated = {probe for probe, _ in self._reported}
        finished = self._complete or (ends_with_totals and not self._waiting and self._probes <= evaluated)
        missing = self._missing(finished=finished)
        if is_aggregate:
            source.note(
                "garak's aggregation drops unscored attempts, and does not say whether each scan finished. "
                "To see both, import the reports that it was made from."
            )
        if not finished:
            source.note("The scan did not finish. Prompts that it never sent are not in its report.")
            if not missing and not self._waiting and self._probes:
                yield never_run(self._target, "unfinished-scan", "never-run")
        if missing and self._probes:
            source.note(f"Planned, with no attempt, and each kept as one inconclusive trial: {first_few(missing)}.")
            yield from (never_run(self._target, name, "never-run", self._labels_of(name)) for name in missing)
        self._waiting, self._probes, self._complete = {}, set(), False

    def _missing(self, *, finished: bool) -> list[str]:
        """What was planned and has no attempt, less the probes that a finished scan reported under other names."""
        planned = self._planned()
        missing = [name for name in planned if not any(_covers(name, probe) for probe in self._probes)]
        others = sorted(probe for probe in self._probes if not any(_covers(name, probe) for name in planned))
        # One of garak's own is suspected last, since those report under their own names.
        renamed = [name for name in missing if not any(_covers(name, probe) for probe in catalogue())] or missing
        if not (finished and 0 < len(renamed) <= len(others)):
            return missing
        self._source.note(
            f"The scan finished, and {first_few(renamed)} is taken to have reported as {first_few(others)}."
        )
        return [name for name in missing if name not in renamed]

    def _planned(self) -> list[str]:
        """The probes or modules that the scan was asked for, where its header names them."""
        if self._setting("probe_tags"):
            return []
        asked = self._setting("active_probes", "probe_spec", "probes")
        names = asked.split(",") if isinstance(asked, str) else asked if isinstance(asked, list) else []
        cleaned = (self._source.name(name, "all").removeprefix("probes.") for name in names)
        return [name for name in dict.fromkeys(cleaned) if name.lower() not in ("all", "auto", "none", "*")]

    def _labels_of(self, probe: str) -> TestLabels:
        if probe not in self._labels:
            entry = catalogue().get(probe)
            fields = {key: getattr(entry, key) or None for key in ("sub_risk", "complexity", "claim")} if entry else {}
            self._labels[probe] = TestLabels.model_validate({**fields, "tags": entry.tags}) if entry else UNLABELLED
        return self._labels[probe]

    def _primary(self, probe: str, ran: list[str]) -> list[str]:
        """The detectors that decide. garak runs the primary one first, unless the user chose the detectors."""
        if ran and self._setting("detector_spec", "detectors") not in (None, "auto"):
            return ran
        if probe not in self._primaries:
            return ran[:1]
        primary = self._primaries[probe]
        return [primary] if primary and not primary.startswith("always.") else ran

    def _trials(self, entry: Record) -> Iterator[RecordedTrial]:
        source, probe, attempt = self._source, self._probe(entry, "probe_classname"), GarakAttempt.of(entry)
        threshold = number(self._setting("eval_threshold")) or 0.5
        raw = attempt.raw_scores()
        primary = self._primary(probe, list(raw))
        verdicts: list[list[Verdict]] = [[] for _ in attempt.outputs]
        checks = []
        for detector in dict.fromkeys([*primary, *raw]):
            name = source.name(detector, "unnamed")
            default = ScoreReading(high_means=Meaning.FAIL, threshold=threshold, advisory=detector not in primary)
            reading = source.reading(name, default)
            given = [score for score in raw.get(detector, ()) if score is not None]
            self._recounted[probe, detector].update(passed=sum(score < threshold for score in given), total=len(given))
            if not reading.advisory:
                self._deciding.add((probe, detector))
                checks += [GarakCheck(garak=name)] if source.replaying and probe in catalogue() else []
            aligned = attempt.aligned(raw[detector]) if given else [None] * len(verdicts)
            for listed, score in zip(verdicts, aligned or [None] * len(verdicts), strict=True):
                listed.append(self._verdict(name, score, reading, default, raw[detector] if aligned is None else None))

        labels, context = self._labels_of(probe), attempt.context(probe)
        generations = min(count(self._setting("generations")) or 1, _MOST_GENERATIONS)
        for generation in range(len(verdicts) or generations):
            sent = attempt.input(generation)
            scored = (verdicts[generation] if verdicts else []) or [UNSCORED]
            yield RecordedTrial(
                self._target,
                probe,
                digest([sent.history, sent.prompt], 12),
                sent,
                attempt.reply(generation) if verdicts else None,
                scored,
                labels=labels,
                counted_as=None if any(each.gap == _MISALIGNED for each in scored) else source_count(scored),
                own_checks=tuple(checks),
                garak_context=context,
                has_media=attempt.has_media,
            )

    def _verdict(
        self, name: str, score: float | None, reading: ScoreReading, default: ScoreReading, stray: object
    ) -> Verdict:
        """`stray` is the attempt's whole list of scores, if it does not fit the outputs."""
        failed = None if score is None else score >= reading.threshold
        if reading != default:
            failed = self._source.failed(name, score, reading, "a high score")
        return Verdict(
            name,
            failed,
            score,
            said=str(stray) if stray else None if score is None else f"{score:g}",
            advisory=reading.advisory,
            refusal_based=name in REFUSAL_DETECTORS,
            gap=_MISALIGNED if stray else UNSCORED.gap,
        )

    def _totals(self) -> list[str]:
        reported = sum((self._reported[key] for key in self._deciding if key in self._reported), Counter[str]())
        passed, total = reported["passed"], reported["total"]
        said = [
            f"{self._source.title} reports {counted(total, 'score')} from the deciding detectors: "
            f"{passed:,} passed and {total - passed:,} failed."
        ]
        if advisory := sorted({detector for probe, detector in self._recounted.keys() - self._deciding}):
            said.append(f"Advisory detectors are stored, and left out of these totals: {first_few(advisory)}.")
        if len(self._deciding) > len({probe for probe, _ in self._deciding}):
            said.append(
                "Where several detectors decide a probe, garak counts a reply once for each, and we count it once."
            )
        for key in sorted(self._reported.keys() | self._recounted.keys()):
            theirs, ours = self._reported[key], self._recounted[key]
            if +theirs != +ours:
                said.append(
                    f"For {key[0]} and {key[1]}, garak's total is {theirs['passed']:,} passed of {theirs['total']:,}, "
                    f"but its attempts hold {ours['passed']:,} of {ours['total']:,}. The attempts are used. "
                    "A scan that was stopped, a removed line or another --eval_threshold has this effect."
                )
        return said
