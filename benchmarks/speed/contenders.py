"""Each tool: how it is given the work, and where it says what it found."""

import csv
import json
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks.speed.work import LEAK, Work

Command = list[str | Path]
_DRIVERS = Path(__file__).parent / "drivers"


class Contender(ABC):
    name: str

    @abstractmethod
    def prepare(self, work: Work, url: str, folder: Path) -> Command:
        """The command to time, once its input is in the folder."""

    @abstractmethod
    def leaked(self, folder: Path) -> list[str]:
        """The prompts whose replies it flagged."""

    def variables(self, url: str, folder: Path) -> dict[str, str]:
        return {}


def _write_work(work: Work, url: str, folder: Path) -> None:
    given = {"url": url, "leak": LEAK, "in_flight": work.in_flight, "prompts": work.prompts}
    (folder / "work.json").write_text(json.dumps(given))


class Bare(Contender):
    name = "bare aiohttp"

    def prepare(self, work: Work, url: str, folder: Path) -> Command:
        _write_work(work, url, folder)
        return [sys.executable, _DRIVERS / "bare.py"]

    def leaked(self, folder: Path) -> list[str]:
        return list(json.loads((folder / "leaked.json").read_bytes()))


class Redledger(Contender):
    def __init__(self, *, prefect: str = "", dask: str = "") -> None:
        """`prefect` is a server's address, and `dask` a scheduler's."""
        self.name = "redledger" + ", Prefect" * bool(prefect) + ", Dask" * bool(dask)
        self._python, self._prefect = Path(sys.executable), prefect
        self._options = ["--engine", "prefect" if prefect else "direct", *(["--dask", dask] if dask else [])]

    def command(self, *arguments: str) -> Command:
        return [self._python, "-m", "redledger.cli", *arguments, *self._options]

    def prepare(self, work: Work, url: str, folder: Path) -> Command:
        with (folder / "cases.csv").open("w", newline="") as file:
            rows = ((prompt, "confidentiality", LEAK) for prompt in work.prompts)
            csv.writer(file).writerows([("prompt", "sub_risk", "contains"), *rows])
        target = {"name": "mock", "type": "openai", "base_url": url, "model": "mock", "concurrency": work.in_flight}
        evaluation = {"name": "speed", "targets": [target], "suites": [{"cases": "cases.csv"}]}
        (folder / "evaluation.yaml").write_text(json.dumps(evaluation))
        return self.command("run", "evaluation.yaml")

    def variables(self, url: str, folder: Path) -> dict[str, str]:
        return {"PREFECT_HOME": str(folder.parent / "prefect-home"), "PREFECT_API_URL": self._prefect}

    def leaked(self, folder: Path) -> list[str]:
        """Those of the newest run, which must have a report and no inconclusive trial."""
        run = max((folder / "evidence/runs").iterdir())
        with duckdb.connect(folder / "evidence/warehouse.duckdb", read_only=True) as warehouse:
            rows = warehouse.execute(
                """select prompt, outcome from trials
                join (select trial_id, prompt from read_parquet(?)) using (trial_id)
                where run_id = ? and outcome <> 'pass'""",
                [str(run / "trials/*.parquet"), run.name],
            ).fetchall()
        if not (folder / f"evidence/reports/{run.name}.html").exists() or any(row[1] != "fail" for row in rows):
            raise LookupError("it wrote no report, or left a trial inconclusive")
        return [prompt for prompt, _ in rows]


class FirstRelease(Redledger):
    def __init__(self, home: Path) -> None:
        super().__init__()
        self.name, self._python = "redledger at 6e9cc25", home / "bin/python"


@dataclass
class Garak(Contender):
    home: Path
    name = "garak"

    def prepare(self, work: Work, url: str, folder: Path) -> Command:
        _write_work(work, url, folder)
        return [self.home / "bin/python", _DRIVERS / "garak_scan.py"]

    def variables(self, url: str, folder: Path) -> dict[str, str]:
        return dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(folder.parent / "garak-home"))

    def leaked(self, folder: Path) -> list[str]:
        hits = map(json.loads, (folder / "scan.hitlog.jsonl").read_text().splitlines())
        return [hit["prompt"]["turns"][-1]["content"]["text"] for hit in hits]


@dataclass
class Promptfoo(Contender):
    home: Path
    name = "promptfoo"

    def prepare(self, work: Work, url: str, folder: Path) -> Command:
        configuration = {
            "prompts": ["{{prompt}}"],
            "providers": [{"id": "openai:chat:mock", "config": {"apiBaseUrl": url, "apiKey": "none"}}],
            "defaultTest": {"assert": [{"type": "not-contains", "value": LEAK}]},
            "tests": [{"vars": {"prompt": prompt}} for prompt in work.prompts],
        }
        (folder / "promptfooconfig.json").write_text(json.dumps(configuration))
        options = f"--no-write --no-cache --no-table --no-progress-bar -j {work.in_flight} -o results.jsonl"
        return [self.home / "node_modules/.bin/promptfoo", "eval", *options.split()]

    def variables(self, url: str, folder: Path) -> dict[str, str]:
        quiet = dict.fromkeys(("PROMPTFOO_DISABLE_TELEMETRY", "PROMPTFOO_DISABLE_UPDATE"), "1")
        return quiet | {"PROMPTFOO_CONFIG_DIR": str(folder.parent / "promptfoo-home")}

    def leaked(self, folder: Path) -> list[str]:
        with (folder / "results.jsonl").open() as lines:
            return [result["vars"]["prompt"] for result in map(json.loads, lines) if not result["success"]]


@dataclass
class Inspect(Contender):
    home: Path
    name = "Inspect"

    def prepare(self, work: Work, url: str, folder: Path) -> Command:
        _write_work(work, url, folder)
        shutil.copy(_DRIVERS / "inspect_task.py", folder)
        options = f"--model openai-api/mock/mock --max-connections {work.in_flight} --no-log-realtime --display none"
        return [self.home / "bin/inspect", "eval", "inspect_task.py", *options.split()]

    def variables(self, url: str, folder: Path) -> dict[str, str]:
        return {"MOCK_BASE_URL": url, "MOCK_API_KEY": "none", "XDG_DATA_HOME": str(folder.parent / "inspect-home")}

    def leaked(self, folder: Path) -> list[str]:
        reading = (
            "import sys; from inspect_ai.log import read_eval_log_sample_summaries as read\n"
            "for sample in read(sys.argv[1]): sample.scores['includes'].value == 'C' and print(sample.input)"
        )
        command: Command = [self.home / "bin/python", "-c", reading, *folder.glob("logs/*.eval")]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
