"""The base of every model of a user's file, and the field types that they share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from redledger.spec.files.scalars import typed


class Model(BaseModel):
    """Frozen, and closed to unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True, allow_inf_nan=False)


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return (folder / path.expanduser()).absolute()


def _printable(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise ValueError("a name needs visible text on one line")
    return name.strip()


def listed(value: Any) -> Any:
    """Lets one value stand for a list of one."""
    return [value] if isinstance(value, str | dict) else value


def by_type(default: str | None = None) -> Callable[[Any], str | None]:
    """A union discriminator that reads the `type` key in any letter case."""

    def tag(value: Any) -> str | None:
        found = value.get("type", default) if isinstance(value, dict) else getattr(value, "type", None)
        return found.strip().lower() if isinstance(found, str) else None

    return tag


def repeated(names: list[str]) -> str | None:
    """The first name that appears twice."""
    seen: set[str] = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None


Name = Annotated[str, AfterValidator(_printable)]
Text = Annotated[str, Field(min_length=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Data = Annotated[Any, BeforeValidator(typed)]
Mapping = Annotated[dict[str, Any], BeforeValidator(typed)]
LocalPath = Annotated[Path, AfterValidator(_beside_file)]
Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
