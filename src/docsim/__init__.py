"""Which documents are related, which share text, and what is new."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from docsim.errors import DocsimError, DocsimWarning, InputError, OutputError, UsageError
from docsim.version import __version__ as __version__

if TYPE_CHECKING:
    from docsim.api.compare import compare
    from docsim.api.compile import compile
    from docsim.api.dedupe import dedupe
    from docsim.api.duplicates import duplicates
    from docsim.api.evaluate import evaluate
    from docsim.api.index import Index
    from docsim.api.reuse import reuse
    from docsim.api.tables import links, novelty, phrases, read
    from docsim.api.unique import unique

__all__ = [
    "DocsimError",
    "DocsimWarning",
    "Index",
    "InputError",
    "OutputError",
    "UsageError",
    "compare",
    "compile",
    "dedupe",
    "duplicates",
    "evaluate",
    "links",
    "novelty",
    "phrases",
    "read",
    "reuse",
    "unique",
]


def __getattr__(name: str) -> Any:
    # Each function loads on first use, so that `docsim --help` does not wait for Arrow and Numba.
    if name in __all__:
        module = "tables" if name in ("links", "novelty", "phrases", "read") else name.lower()
        return getattr(import_module(f"docsim.api.{module}"), name)
    if name == "spark":
        return import_module("docsim.spark")
    raise AttributeError(f"module 'docsim' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
