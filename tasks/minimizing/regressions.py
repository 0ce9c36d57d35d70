"""The case file that keeps minimised cases."""

import codecs
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import yaml

from redledger.spec.cases import Origin
from redledger.spec.errors import InputError
from redledger.spec.evaluation import Suite
from redledger.spec.files.text import read_text
from redledger.spec.loading import Loaded
from redledger.tasks.minimizing.entries import Entries, filled
from redledger.tasks.minimizing.failure import Failure
from redledger.tasks.minimizing.splicing import dump, with_cases
from redledger.tasks.plan.case_files import read_case_file
from redledger.tasks.plan.planned import PlannedCase
from redledger.warehouse.store import replacing

_HEADER = "# Failures that `redledger minimize` shrank, each with its benign twin. List this file under `suites`.\n"
_ELSEWHERE = "Name another file with --output."


@dataclass(frozen=True)
class RegressionFile:
    path: Path
    listed: Suite | None
    """The evaluation's suite that replays it on the failure's target."""
    suite_line: str
    """What to add under `suites` if there is none."""

    @classmethod
    def choose(cls, output: Path | None, loaded: Loaded, failure: Failure) -> "RegressionFile":
        """The file for this failure, or an InputError before any request is spent on it."""
        holdout, evaluation = failure.case.holdout, loaded.evaluation
        path = (output or loaded.folder / f"regressions{'.holdout' * holdout}.yaml").resolve()
        if path.suffix.lower() not in (".yaml", ".yml"):
            raise InputError("regression cases are written as YAML", file=path, fix="End the name with .yaml.")
        if not os.access(next(folder for folder in path.parents if folder.exists()), os.W_OK):
            raise InputError("its folder cannot be written", file=path, fix=_ELSEWHERE)
        suites = [suite for suite in evaluation.suites if suite.cases and suite.cases.resolve() == path]
        if holdout and output is None and not all(suite.holdout for suite in suites):
            fix = "Give that suite `holdout: true`, or choose the file yourself with --output."
            raise InputError("is a public suite, and the case is held out", file=path, fix=fix)
        line = {
            "cases": Path(os.path.relpath(path, loaded.folder.resolve())).as_posix(),
            "targets": [failure.target] if len(evaluation.targets) > 1 else None,
            "holdout": holdout,
        }
        listed = next((suite for suite in suites if failure.target in (suite.targets or [failure.target])), None)
        file = cls(path, listed, f"- {dump(filled(line), flow=True).strip()}")
        file._cases(failure.case)
        return file

    def _cases(self, new: PlannedCase) -> list[PlannedCase]:
        cases = read_case_file(self.path, self.path.name).cases if self.path.exists() else []
        for test in {case.test for case in cases if case.test.id == new.test.id}:
            if (test.sub_risk, test.consequential) != (new.test.sub_risk, new.test.consequential):
                problem = f"gives the test `{test.id}` another `sub_risk` or `consequential` than the run does"
                raise InputError(problem, file=self.path, fix=f"Make the two agree. {_ELSEWHERE}")
        return cases

    def add(self, case: PlannedCase, twin: PlannedCase | None, origin: Origin) -> bool:
        """Adds the case and its twin, unless the case is there. Returns whether it did."""
        before, test = self._cases(case), case.test
        known = {(each.test.id, each.id) for each in before}
        if (test.id, case.id) in known:
            return False
        entries = Entries(f"{self.path.stem}-files")
        twins = [twin] if twin and (test.id, twin.id) not in known else []
        entry = {
            "id": test.id,
            "claim": test.claim,
            "sub_risk": test.sub_risk and test.sub_risk.value,
            "consequential": test.consequential,
            "tags": list(test.tags),
            "cases": [*map(entries.of, twins), entries.of(case, twin, origin)],
        }
        for name, content in entries.files.items():
            with replacing(self.path.parent / name) as scratch:
                scratch.write_bytes(content)
        tests = list(dict.fromkeys(each.test.id for each in before))
        try:
            with replacing(self.path) as scratch:
                if before:
                    position = tests.index(test.id) if test.id in tests else None
                    mark = codecs.BOM_UTF8 * self.path.read_bytes().startswith(codecs.BOM_UTF8)
                    scratch.write_bytes(mark + with_cases(read_text(self.path), position, filled(entry)).encode())
                    shutil.copymode(self.path, scratch)
                else:
                    scratch.write_bytes((_HEADER + dump({"tests": [filled(entry)]})).encode())
                _require_faithful(read_case_file(scratch, self.path.name).cases, before, [*twins, case])
        except (yaml.YAMLError, InputError):
            problem = "cannot take the case without a change to it or to the file's own, so it was left as it was"
            raise InputError(problem, file=self.path, fix=_ELSEWHERE) from None
        return True


def _require_faithful(read: list[PlannedCase], before: list[PlannedCase], added: list[PlannedCase]) -> None:
    """The new text must read back as the old cases, and new ones with exactly the input that was measured."""
    inputs = {(case.test.id, case.id): case.input.to_json() for case in added}
    kept = [case for case in read if (case.test.id, case.id) not in inputs]
    new = {(case.test.id, case.id): case.input.to_json() for case in read if (case.test.id, case.id) in inputs}
    if kept != before or new != inputs:
        raise InputError("the file does not read back as it should")
