"""JSON Schemas of users' files, for editors. They know each key and its type, but no rule that joins two keys."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from redledger.spec import targets
from redledger.spec.base import listed

_VARIABLE = {"type": "string", "pattern": r"\$\{\w+\}"}


def json_schema(model: type[BaseModel]) -> JsonSchemaValue:
    """The schema of a file that is read as this model."""
    schema = model.model_json_schema(schema_generator=_AsWritten, ref_template="#/definitions/{model}")
    definitions = schema.pop("$defs", {})
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema, "definitions": definitions}


@cache
def descriptions() -> dict[str, dict[str, str]]:
    """What each key means, by the name of the model that declares it."""
    found: dict[str, dict[str, str]] = yaml.safe_load(Path(__file__).with_name("descriptions.yaml").read_bytes())
    return found


class _AsWritten(GenerateJsonSchema):
    """Describes what people may write, which is more than the models hold."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """An editor takes `revision: 1` for a number, where we read text."""
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        written = super().function_before_schema(schema)
        return {"anyOf": [written, written["items"]]} if schema["function"]["function"] is listed else written

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        written, tag_of = super().tagged_union_schema(schema), schema["discriminator"]
        needs_type = callable(tag_of) and tag_of({"type": "any"}) and not tag_of({})
        return written | {"required": ["type"]} if needs_type else written

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        written, model = super().model_schema(schema), schema["cls"]
        meanings = {
            key: text for cls in model.mro()[::-1] for key, text in descriptions().get(cls.__name__, {}).items()
        }
        for key, field in written["properties"].items():
            if model.__module__.startswith(targets.__name__):
                _allow_variable(field)
            if key in meanings:
                field["description"] = meanings[key]
        return written


def _allow_variable(field: JsonSchemaValue) -> None:
    """Lets `${NAME}` stand for a number or a flag, as it may in the settings of targets and judges."""
    rules = {key: value for key, value in field.items() if key != "default"}
    choices = rules.get("anyOf", [rules])
    if any(choice.get("type") in ("integer", "number", "boolean") for choice in choices):
        for key in rules:
            del field[key]
        field["anyOf"] = [*choices, _VARIABLE]
