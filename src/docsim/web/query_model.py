"""A model from a request's query. FastAPI can do this, but inspects every field's type again for each request."""

from typing import Any, Generic, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)


class QueryModel(Generic[Model]):
    """`openapi` describes the parameters, for the route's `openapi_extra`."""

    def __init__(self, model: type[Model]) -> None:
        schema = model.model_json_schema()
        fields, required = schema["properties"], schema.get("required", ())
        self._model, self._lists = model, {name for name, field in fields.items() if field.get("type") == "array"}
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
