"""Between JSON and the models: checking a document against its schema, and converting in both directions."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import has
from cattrs import BaseConverter

from claimcheck.core.rows import public_fields
from claimcheck.errors import ClaimcheckError, listing, shorten, suggest
from claimcheck.io.jsontext import json_path

if TYPE_CHECKING:
    from jsonschema import ValidationError

# Hold a document against a JSON Schema from `schemas/`, and say in plain words what is wrong.

FORMAT = 1
_TYPE_WORDS = {"object": "an object", "array": "a list", "string": "text", "number": "a number", "null": "null"}
_TYPE_WORDS |= {"integer": "a whole number", "boolean": "true or false"}


@cache
def _load_schema(kind: str) -> dict[str, Any]:
    package = Path(__file__).parent.parent
    # A wheel carries the schemas inside the package; a checkout has them beside it.
    folder = package / "schemas" if (package / "schemas").is_dir() else package.parent / "schemas"
    schema: dict[str, Any] = json.loads((folder / f"{kind}.schema.json").read_bytes())
    return schema


def check_format(document: Any, name: str) -> None:
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise ClaimcheckError(
            f"{name}: format {version} comes from a later claimcheck, and this one reads format {FORMAT}; "
            "upgrade claimcheck"
        )


def schema_problems(document: Any, kind: str, part: str | None = None, at: Sequence[str | int] = ()) -> list[str]:
    """What is wrong with a document, or with the piece of it `at` a path, which the definition `part` describes."""
    errors = _validator(kind, part).iter_errors(document)
    found = (f"{json_path([*at, *error.absolute_path])}: {problem}" for error in errors for problem in _explain(error))
    return list(dict.fromkeys(found))


def check_schema(document: Any, kind: str, name: str) -> None:
    if problems := schema_problems(document, kind):
        raise ClaimcheckError(*(f"{name}: {problem}" for problem in problems[:20]))


@cache
def _validator(kind: str, part: str | None) -> Any:
    from jsonschema import Draft202012Validator

    whole = Draft202012Validator(schema := _load_schema(kind))
    return whole.evolve(schema=schema["$defs"][part]) if part else whole


def _explain(error: "ValidationError") -> Iterator[str]:
    schema: Any = error.schema
    rule: Any = error.validator_value
    value: Any = error.instance
    found = shorten(json.dumps(value, ensure_ascii=False, default=str), 40)
    if error.validator == "additionalProperties":
        known = schema["properties"]
        yield from (f"unknown field '{shorten(key)}'; {suggest(key, known)}" for key in value if key not in known)
    elif error.validator == "required":
        yield from (f"'{key}' is missing; add it" for key in rule if key not in value)
    elif error.validator == "type":
        kinds = [rule] if isinstance(rule, str) else rule
        yield f"found {found}; write {' or '.join(_TYPE_WORDS[kind] for kind in kinds)}"
    elif error.validator == "enum":
        yield f"{found} is not allowed; " + (suggest(value, rule) if isinstance(value, str) else f"use {listing(rule)}")
    elif error.validator == "const":
        yield f"found {found}; write {json.dumps(rule)}"
    elif error.validator in ("minLength", "minItems", "minProperties"):
        yield "this is empty; fill it in or remove it"
    else:
        yield f"{found} is not allowed. {schema.get('description') or shorten(error.message, 100)}"


# The one converter between JSON, whose keys are in camelCase, and models and results, whose fields are not.

# cattrs coerces (null to "None", 3.9 to 3), so it is given only what a schema has passed.
converter = BaseConverter(detailed_validation=False)


@cache
def field_name(key: str) -> str:
    return re.sub(r"[A-Z]", lambda capital: f"_{capital[0].lower()}", key)


@cache
def _key(name: str) -> str:
    return re.sub(r"_(.)", lambda found: found[1].upper(), name)


def _model(members: Mapping[str, Any], model: type) -> Any:
    return converter.structure_attrs_fromdict({field_name(key): one for key, one in members.items()}, model)


def _members(result: Any) -> dict[str, Any]:
    return {_key(name): converter.unstructure(one) for name, one in public_fields(result).items()}


converter.register_structure_hook_func(has, _model)
converter.register_unstructure_hook_func(has, _members)
converter.register_unstructure_hook(Mapping, lambda members: {k: converter.unstructure(v) for k, v in members.items()})
converter.register_unstructure_hook(float, lambda value: float(value) if math.isfinite(value) else None)


# A result as JSON: its fields in camelCase, at full precision, with null for what is undefined.


def as_json(result: Any) -> str:
    # ASCII only, so that it is safe on any console and no control character gets through.
    return json.dumps(converter.unstructure(result), indent=2, allow_nan=False).replace("\x7f", "\\u007f")
