"""The text settings, ready for use."""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from docsim.records import TEXT
from docsim.runtime import Array, as_mask
from docsim.settings import TextSettings
from docsim.text.detection import Detector
from docsim.text.languages import LANGUAGES, built_in_stop_words, custom_stop_words, language_number


class Analyser:
    """Making one checks the settings and loads the stop words, before any input is read."""

    def __init__(self, settings: TextSettings) -> None:
        self.language = language_number(settings.language)  # None for each record's own.
        self.main_language: int | None = None  # For records too short to tell. None for that of the collection.
        self._custom = None if settings.stop_words is None else custom_stop_words(settings.stop_words)
        self._stored: Mapping[str, str] | None = None

    def stop_words(self, language: str) -> frozenset[str]:
        return self._listed(language) if self._custom is None else self._custom

    def are_stop_words(self, folded: pa.Array, language: str) -> Array:
        return as_mask(pc.is_in(folded, pa.array(list(self.stop_words(language)), TEXT)))

    @cached_property
    def detector(self) -> Detector:
        return _built_in_detector() if self._stored is None else Detector(self._listed)

    def describe(self) -> dict[str, Any]:
        """All that decides which words become terms, as JSON values. `restore` is the inverse."""
        used = LANGUAGES if self.language is None else [LANGUAGES[self.language]]
        return {
            "language": "auto" if self.language is None else LANGUAGES[self.language],
            "main_language": None if self.main_language is None else LANGUAGES[self.main_language],
            "stop_words": None if self._custom is None else sorted(self._custom),
            "built_in_stop_words": {language: "\n".join(sorted(self._listed(language))) for language in used},
        }

    @staticmethod
    def restore(described: Mapping[str, Any]) -> "Analyser":
        """An analyser that keeps to the described lists, whatever the installed packages hold by now."""
        analyser = Analyser(TextSettings(language=described["language"]))
        analyser.main_language = language_number(described["main_language"] or "auto")
        analyser._custom = None if described["stop_words"] is None else frozenset(described["stop_words"])
        analyser._stored = described["built_in_stop_words"]
        return analyser

    def _listed(self, language: str) -> frozenset[str]:
        return built_in_stop_words(language) if self._stored is None else _split(self._stored.get(language, ""))


@cache
def _split(listed: str) -> frozenset[str]:
    return frozenset(listed.split("\n")) - {""}


@cache
def _built_in_detector() -> Detector:
    return Detector(built_in_stop_words)
