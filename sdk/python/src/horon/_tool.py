"""Tools that are functions in this process."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin, get_type_hints

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null", dict: "object"}


@dataclass(frozen=True)
class Tool:
    """A function for the model to call. The model is told what it returns (text, or else as JSON) or what it raises."""

    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of an object, whose members become keyword arguments."""
    run: Callable[..., object]
    """May be async. A plain function runs in a thread."""

    @classmethod
    def of(cls, function: Callable[..., object]) -> Self:
        """Describes a function by its name, docstring and annotations. `Annotated[str, "…"]` describes a parameter."""
        name = function.__name__
        hints = get_type_hints(function, include_extras=True)
        properties, required = {}, []
        for parameter in inspect.signature(function).parameters.values():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"The model cannot pass {parameter} to {name}: use named parameters.")
            properties[parameter.name] = _schema(hints.get(parameter.name, Any))
            if parameter.default is parameter.empty:
                required.append(parameter.name)
        parameters = {"type": "object", "properties": properties, "required": required}
        return cls(name, inspect.getdoc(function) or name, parameters, function)


def _schema(hint: Any) -> dict[str, Any]:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin is Any:
        return {}
    if origin is Annotated:
        notes = [note for note in arguments[1:] if isinstance(note, str)]
        return _schema(arguments[0]) | ({"description": " ".join(notes)} if notes else {})
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(argument) for argument in arguments]}
    if origin is list:
        return {"type": "array", "items": _schema(arguments[0] if arguments else Any)}
    if origin in _JSON_TYPES:
        return {"type": _JSON_TYPES[origin]}
    raise TypeError(f"{hint} is not a JSON type. Use one, or build a Tool with a schema of your own.")
