"""The JSON Schema of settings, with which an editor completes and checks a YAML file.

Pydantic's own schema describes values after they are validated. This one describes them as people
write them. It is made from the fields, so a new key needs no change here.
"""

from inspect import getdoc

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from evenhand.settings.field_types import (
    NO_WORDS,
    NUMBER_PATTERN,
    YES_WORDS,
    Settings,
    as_list,
    as_request,
    type_or_text,
)

# The draft that the most editors know.
_DIALECT = "http://json-schema.org/draft-07/schema#"
_NOTHING = {"type": "null"}
# Either `[]` or `{}` will do for an empty list, and for no keys.
_EMPTY = {"type": ["array", "object"], "maxItems": 0, "maxProperties": 0}


def json_schema_of(settings: type[Settings]) -> JsonSchemaValue:
    """Return the schema of a YAML file that holds these settings."""
    schema = settings.model_json_schema(schema_generator=_AsWritten)
    # An editor would head each explanation with these titles, which are the names of classes.
    for part in [schema, *schema.get("$defs", {}).values()]:
        part.pop("title", None)
    return {"$schema": _DIALECT, **schema}


def _any_of(*schemas: JsonSchemaValue) -> JsonSchemaValue:
    """Return a schema that accepts whatever one of these does, as one flat list of choices."""
    choices = []
    for schema in schemas:
        if schema.keys() == {"anyOf"}:
            choices += schema["anyOf"]
        else:
            choices.append(schema)
    return {"anyOf": choices}


def _yes_or_no(words: tuple[str, ...]) -> JsonSchemaValue:
    """Return the schema of a boolean, or of one of the words that stand for one."""
    spellings = [spell(word) for word in words for spell in (str.lower, str.title, str.upper)]
    return type_or_text("boolean", "|".join(spellings), "true or false")


class _AsWritten(GenerateJsonSchema):
    """Widens each of pydantic's schemas to what Evenhand accepts in its place.

    Evenhand reads every YAML scalar as text, and an editor does not. So text may look like a number
    or a boolean to the editor, and a number may stand in quotes.
    """

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        or_quoted = type_or_text("integer", "[-+]?[0-9][0-9_]*", "a whole number")
        return super().int_schema(schema) | or_quoted

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        or_quoted = type_or_text("number", NUMBER_PATTERN, "a number")
        return super().float_schema(schema) | or_quoted

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return _yes_or_no((*YES_WORDS, *NO_WORDS, "on", "off"))

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        """Add the short forms: one value for a list, and `true` for an analysis's settings."""
        long_form = super().function_before_schema(schema)
        validator = schema["function"]["function"]
        if validator is as_list:
            one_entry = long_form.get("items", {})
            return _any_of(long_form, one_entry, _EMPTY)
        if validator is as_request:
            return _any_of(long_form, _yes_or_no((*YES_WORDS, *NO_WORDS)))
        return long_form

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        return _any_of(super().dict_schema(schema), _EMPTY)

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Let a key with a default be left empty, and state the default where there is a value."""
        key_schema = _any_of(self.generate_inner(schema["schema"]), _NOTHING)
        default = schema.get("default")
        if isinstance(default, Settings):
            # Its own keys state their defaults.
            key_schema["description"] = getdoc(default)
        elif default not in (None, (), ""):
            key_schema["default"] = self.encode_default(default)
        return key_schema

    def field_title_should_be_set(self, schema: object) -> bool:
        """Give no key a title, which would only repeat its name."""
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        """Keep the order in which the keys are declared."""
        return value
