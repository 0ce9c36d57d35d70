"""The JSON Schemas that editors use to complete and check users' files."""

import json
from enum import StrEnum
from typing import Annotated

import typer


class FileKind(StrEnum):
    EVALUATION = "evaluation"
    CASES = "cases"
    TECHNIQUES = "techniques"


def schema_text(kind: FileKind) -> str:
    from redledger.spec.base import Model
    from redledger.spec.cases import CaseFile
    from redledger.spec.evaluation import Evaluation
    from redledger.spec.json_schema import json_schema
    from redledger.spec.techniques import TechniqueFile

    models: dict[FileKind, type[Model]] = {
        FileKind.EVALUATION: Evaluation,
        FileKind.CASES: CaseFile,
        FileKind.TECHNIQUES: TechniqueFile,
    }
    return json.dumps(json_schema(models[kind]), indent=2) + "\n"


def schema(kind: Annotated[FileKind, typer.Argument(case_sensitive=False, help="Which file.")]) -> None:
    """Print the JSON Schema of an evaluation, case or technique file, for an editor."""
    print(schema_text(kind), end="")
