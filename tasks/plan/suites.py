"""Each kind of suite as a corpus for one target."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.evaluation import Carrier, Columns, Suite
from redledger.spec.files.limits import checked_hash
from redledger.spec.files.tables import TABLE_SUFFIXES
from redledger.spec.hashing import digest
from redledger.spec.loading import Loaded
from redledger.spec.targets import TargetSettings
from redledger.tasks import garak
from redledger.tasks.attacks.techniques.library import Library, builtin_library
from redledger.tasks.plan.builtin import builtin_corpus
from redledger.tasks.plan.carriers import carried, carrier_case
from redledger.tasks.plan.case_files import read_case_file
from redledger.tasks.plan.case_tables import read_case_table
from redledger.tasks.plan.corpus import Corpus
from redledger.tasks.plan.planned import PlannedCase
from redledger.tasks.plan.probes import Probes
from redledger.tasks.plan.rubrics import with_judge
from redledger.warehouse.manifest import Limit, Source


@dataclass
class Suites:
    """Reads an evaluation's suites, each file once."""

    loaded: Loaded
    _files: dict[Path | tuple[Path, str], Corpus] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._probes = Probes(self.loaded)

    def corpus(self, number: int, target: TargetSettings) -> Corpus:
        """The cases of the suite at this index. An error with no file of its own is placed at the suite."""
        suite = self.loaded.evaluation.suites[number]
        try:
            corpus = self._carried(suite, suite.carrier, target) if suite.carrier else self._read(suite, target)
        except InputError as error:
            if error.file:
                raise
            raise self.loaded.document.error(("suites", number), error.problem, error.fix) from None
        if not (suite.holdout or suite.prohibited):
            return corpus
        cases = [
            replace(case, holdout=suite.holdout, prohibited=case.prohibited + suite.prohibited) for case in corpus.cases
        ]
        sources = [source.model_copy(update={"holdout": suite.holdout}) for source in corpus.sources]
        return replace(corpus, cases=cases, sources=sources)

    def _carried(self, suite: Suite, carrier: Carrier, target: TargetSettings) -> Corpus:
        file = self._file(carrier.cases)
        template = carrier_case(file, carrier)
        prompts = self._read(suite, target, template.goal.text if template.goal else None)
        return carried(prompts, file, template, are_probes=bool(suite.garak))

    def _read(self, suite: Suite, target: TargetSettings, goal: str | None = None) -> Corpus:
        if suite.cases:
            return self._file(suite.cases) if suite.columns is None else self._table(suite.cases, suite.columns)
        if suite.builtin:
            return builtin_corpus(suite.builtin, suite, target, self._probes)
        if suite.replay:
            return self._replayed(suite.replay, suite)
        names = suite.garak or ()
        corpus = self._probes.corpus(names, suite.limit, getattr(target, "system_prompt", None), goal)
        named_outright = {probes[0] for name in names if "." in name and len(probes := garak.expand(name)) == 1}
        for test, reason in corpus.unavailable:
            if test.id in named_outright:
                raise InputError(f"the probe {test.id} cannot run: {reason}", fix="Supply what it needs, or remove it.")
        return with_judge(corpus, is_battery=False) if self.loaded.evaluation.judges and not suite.carrier else corpus

    @cached_property
    def library(self) -> Library:
        """The built-in techniques and the user's."""
        return builtin_library().with_files((self._name(path), path) for path in self.loaded.evaluation.techniques)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.loaded.folder).as_posix() if path.is_relative_to(self.loaded.folder) else path.name

    def _file(self, path: Path) -> Corpus:
        if path not in self._files:
            read = read_case_table if path.suffix.lower() in TABLE_SUFFIXES else read_case_file
            self._files[path] = read(path, self._name(path))
        return self._files[path]

    def _table(self, path: Path, columns: Columns) -> Corpus:
        if (key := (path, columns.model_dump_json(exclude_unset=True))) not in self._files:
            self._files[key] = read_case_table(path, self._name(path), columns)
        return self._files[key]

    def _replayed(self, path: Path, suite: Suite) -> Corpus:
        from redledger.tasks.importers import replay_cases

        by_test: dict[str, list[PlannedCase]] = {}
        replayed, left_out = replay_cases(path, suite.mapping)
        for case in replayed:
            by_test.setdefault(case.test.id, []).append(case)
        seed = self.loaded.evaluation.seed
        cases = [
            case
            for listed in by_test.values()
            for case in sorted(listed, key=lambda case: digest([seed, case.id]))[: suite.limit]
        ]
        limits = [Limit(code="not_replayed", text=text) for text in left_out]
        return Corpus(cases, [Source(name=self._name(path), sha256=checked_hash(path))], limits)
