"""A model from a request's query. FastAPI can do this, but inspects every field's type again for each request."""

from difflib import get_close_matches
from typing import Any, Generic, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)
_LONGEST_NAME, _MOST_WARNINGS, _LIKENESS = 40, 10, 0.65


class QueryModel(Generic[Model]):
    """`openapi` describes the parameters, for the route's `openapi_extra`."""

    def __init__(self, model: type[Model]) -> None:
        schema = model.model_json_schema()
        fields, required = schema["properties"], schema.get("required", ())
        self._model, self._lists = model, {name for name, field in fields.items() if field.get("type") == "array"}
        self._names = list(fields)
        self.openapi: dict[str, Any] = {
            "parameters": [
                {"name": name, "in": "query", "required": name in required, "schema": field}
                for name, field in fields.items()
            ]
        }

    def read(self, request: Request) -> Model:
        query = request.query_params
        try:
            return self._model.model_validate(
                {name: query.getlist(name) if name in self._lists else query[name] for name in query}
            )
        except ValidationError as error:
            raise RequestValidationError([{**one, "loc": ("query", *one["loc"])} for one in error.errors()]) from None

    def misspelt(self, request: Request) -> list[str]:
        """A warning for each parameter that is nearly one of the model's. Caches add others of their own."""
        given, warnings = request.query_params, []
        for name in [name[:_LONGEST_NAME] for name in given if name not in self._names][:_MOST_WARNINGS]:
            if alike := get_close_matches(name.lower(), [one for one in self._names if one not in given], 2, _LIKENESS):
                meant = " or ".join(map(repr, sorted(alike)))
                warnings.append(f"The parameter {name!r} is not known, and was ignored. Did you mean {meant}?")
        return warnings
