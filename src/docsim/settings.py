"""Every setting, with its default, its range and its help text. The command line builds its flags from these."""

import codecs
import numbers
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, NamedTuple, Self

from docsim.errors import UsageError, nearest

PathLike = str | os.PathLike[str]
_MIN_DF = 2
# A default is of a type of its own, so that the same value, given by the caller, can be told from it.
_DEFAULT_TYPES = {kind: type(kind.__name__, (kind,), {}) for kind in (int, float, str)}
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_CANDIDATES = 80
_SIMILARITY = {"similarity", "model", "vectors_column"}
_KEYWORD = re.compile(r'`([a-z_]+)(?:="?([^`]*?)"?)?`')


def option(default: Any, kind: type, help: str, *, low: float = 0, high: float | None = None, metavar: str = "") -> Any:
    """A dataclass field that is also a flag. `low` and `high` bound a number, both included."""
    metavar = metavar or {int: "N", float: "X", str: "NAME"}.get(kind, "")
    default = _DEFAULT_TYPES[type(default)](default) if type(default) in _DEFAULT_TYPES else default
    return field(default=default, metadata={"kind": kind, "help": help, "low": low, "high": high, "metavar": metavar})


def same_option(group: "type[Settings]", name: str) -> Any:
    """A field like the one of this name in another group."""
    other = group.__dataclass_fields__[name]
    return field(default=other.default, metadata=other.metadata)


def flag(name: str) -> str:
    """The command-line spelling of a setting."""
    return "--" + name.rstrip("_").replace("_", "-")  # Python's own words, such as `with`, end in an underscore.


def with_flags(message: str) -> str:
    """A message names an option as Python has it, in backticks. This gives the command line's spelling."""

    def spell(keyword: re.Match[str]) -> str:
        name, value = keyword.groups()
        if name not in _OPTIONS:
            return keyword[0]
        return flag("no_" * (value == "False") + name) + ("" if value in (None, "True", "False") else f" {value}")

    return _KEYWORD.sub(spell, message)


def parse_size(size: object, name: str) -> int:
    """`600MB`, `1.5 GB`, `8g` or a number of bytes. The units are powers of 1,024."""
    parts = re.fullmatch(r"(\d{1,18}(?:\.\d+)?)\s*(?:([kmgt])i?)?b?", str(size).strip().lower())
    amount = int(float(parts[1]) * 1024 ** " kmgt".index(parts[2] or " ")) if parts else 0
    if amount < 1 << 20:  # Such as 8, where 8GB was meant.
        raise UsageError(f"{name} must be a size such as 600MB or 8GB, not {size!r}.")
    return amount


def show_size(size: float) -> str:
    """`600 MB`, `1.2 GB`. The units are powers of 1,024."""
    if size >= 1 << 30:
        return f"{size / (1 << 30):,.1f} GB"
    return f"{size / (1 << 20):,.0f} MB" if size >= 1 << 20 else f"{size / (1 << 10):,.0f} KB"


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise UsageError unless `value` is one of `choices`."""
    if value not in choices:
        raise UsageError(
            f"`{name}` {value!r} is not known. Did you mean {nearest(str(value), choices)!r}? "
            f"The choices are: {', '.join(choices)}."
        )


def _as_names(option: str, names: Any) -> tuple[str, ...] | None:
    """One name or several, each once and without spaces around it. None for none."""
    several = [] if names is None else list(names) if _is_several(names) else [names]
    for name in several:
        if not (isinstance(name, str) and name.strip() and _is_unicode(name)):
            raise UsageError(f"`{option}` takes the name of a field or a column, such as authors, not {name!r}.")
    return tuple(dict.fromkeys(name.strip() for name in several)) or None


_COMPARISONS = "!<>~^≠≤≥"


def _as_conditions(only: Any) -> tuple[str, ...] | None:
    """As `FIELD=VALUE` each, from one such text, several, or a mapping of fields to a value or a list of them."""
    if isinstance(only, Mapping):
        values = {name: list(own) if _is_several(own) else [own] for name, own in only.items()}
        only = [f"{name}={'' if value is None else value}" for name, own in values.items() for value in own or [None]]
    conditions = []
    for one in [] if only is None else only if _is_several(only) else [only]:
        name, _, value = (part.strip() for part in str(one).partition("="))
        if name.strip(_COMPARISONS) != name or (not value and set(name) & set(_COMPARISONS)):
            raise UsageError(
                f"`only` knows no comparison but =, and {one!r} has another. For a span of years, use `from_year` and "
                "`to_year`. To leave out the answers that share a value with the query, use `differ`."
            )
        if not (name and value and isinstance(one, str) and _is_unicode(one)):
            raise UsageError(f"`only` takes a field and a value, such as journal=Nature, not {one!r}.")
        conditions.append(f"{name}={value}")
    return tuple(dict.fromkeys(conditions)) or None


def _is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _is_unicode(text: str) -> bool:
    """A command line may hold bytes that are not."""
    return text.encode(errors="replace").decode() == text


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Checks each number against its range when the settings are made."""

    def __post_init__(self) -> None:
        settings = self.__dataclass_fields__.values()
        given = {one.name: value for one in settings if (value := getattr(self, one.name)) is not one.default}
        object.__setattr__(self, "_given", given)
        for setting in settings:
            value, kind = getattr(self, setting.name), setting.metadata["kind"]
            if kind is str and isinstance(value, str):
                object.__setattr__(self, setting.name, str(value))
            if kind not in (int, float) or (value is None and setting.default is None):
                continue
            low, high = setting.metadata["low"], setting.metadata["high"]
            is_number = isinstance(value, numbers.Integral if kind is int else numbers.Real)
            if not (is_number and not isinstance(value, bool) and low <= value <= (2**62 if high is None else high)):
                wanted = "a whole number" if kind is int else "a number"
                span = f"of {low} or more" if high is None else f"from {low} to {high}"
                raise UsageError(f"`{setting.name}` must be {wanted} {span}, not {value!r}.")
            object.__setattr__(self, setting.name, kind(value))

    def _settle(self, name: str, value: object) -> None:
        """Put a setting in its one form. What was given may be an iterator, which cannot be read again."""
        object.__setattr__(self, name, value)
        if name in vars(self)["_given"]:
            vars(self)["_given"][name] = value

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """The settings of this kind among a function's arguments."""
        return cls(**{name: arguments[name] for name in cls.__dataclass_fields__ if name in arguments})

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def over(self, inherited: Mapping[str, Any]) -> Self:
        """With an inherited value for each setting that was not given. A preset keeps its own."""
        return self if getattr(self, "preset", None) else self.among({**inherited, **vars(self)["_given"]})


@dataclass(frozen=True, kw_only=True)
class InputSettings(Settings):
    """How files and tables become records."""

    id_column: str | None = option(None, str, "The column that holds the ids.")
    title_column: str | None = option(None, str, "The column that holds the titles.")
    abstract_column: str | None = option(None, str, "The column that holds the abstracts.")
    keywords_column: str | None = option(None, str, "The column that holds the keywords.")
    text_column: str | Sequence[str] | None = option(
        None, list[str], "The column that holds the full texts. Several are joined in their order.", metavar="NAME"
    )
    prefix_ids: bool = option(False, bool, "Put each file's name in front of its ids.")
    encoding: str | None = option(None, str, "The encoding of text files, where it cannot be recognised.")
    skip_bad: bool = option(False, bool, "Count unreadable records and go on, instead of stopping.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("id_column", "title_column", "abstract_column", "keywords_column"):
            if not isinstance(value := getattr(self, name), str | None):
                raise UsageError(
                    f"`{name}` must be one column's name, not {value!r}. Only `text_column` takes several."
                )
        if not isinstance(names := self.text_column, str | None):
            if not (isinstance(names, Collection) and all(isinstance(name, str) for name in names)):
                raise UsageError(f"`text_column` must be a column's name or a list of names, not {names!r}.")
            names = tuple(dict.fromkeys(names))
            object.__setattr__(self, "text_column", names if names[1:] else next(iter(names), None))
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise UsageError(f"`encoding` {self.encoding!r} is not known. Try a name such as cp1251.") from None


@dataclass(frozen=True, kw_only=True)
class VectorInputSettings(InputSettings):
    """How files and tables become records that bring their own embeddings."""

    vectors_column: str | None = option(None, str, "As the method's settings name it.")

    @staticmethod
    def of(reading: InputSettings, vectors_column: str | None) -> InputSettings:
        values: dict[str, Any] = reading.values() | {"vectors_column": vectors_column}
        return reading if vectors_column is None else VectorInputSettings(**values)


@dataclass(frozen=True, kw_only=True)
class LiteralInputSettings(InputSettings):
    """For rows of data, in which "None" and "N/A" are texts like any other."""


@dataclass(frozen=True, kw_only=True)
class TextSettings(Settings):
    """How text becomes terms."""

    language: str = option(
        "auto", str, "Whose stop words and stemmer to use: auto (per record), a name or code such as french, or none."
    )
    stop_words: PathLike | Collection[str] | None = option(
        None, str, "A file of stop words, used in place of the built-in lists.", metavar="FILE"
    )


@dataclass(frozen=True, kw_only=True)
class RunSettings(Settings):
    """How a run uses the machine and reports on itself. None of these changes a result."""

    threads: int | None = option(None, int, "Worker threads. Default: one per available core.", low=1, high=4096)
    summary: PathLike | None = option(None, str, "Write counts, settings and stage times as JSON.", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class MemorySettings(Settings):
    """How a large run uses memory and disk. Neither changes a result."""

    memory: str | int | None = option(
        None, str, "The most memory to use, such as 600MB or 8GB. Default: 80% of what is free.", metavar="SIZE"
    )
    work_dir: PathLike | None = option(
        None,
        str,
        "Spill here, not in the temporary folder, and save steps so that a killed run resumes.",
        metavar="DIR",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.memory is not None:
            object.__setattr__(self, "memory", parse_size(self.memory, "`memory`"))


@dataclass(frozen=True, kw_only=True)
class EngineSettings(Settings):
    """Where a run computes. Each engine gives the same rows."""

    engine: str = option("local", str, "spark runs on a cluster, and writes a folder of parts.", metavar="local|spark")
    master: str | None = option(
        None, str, "Spark's master. Default: that of spark-submit, or else local.", metavar="URL"
    )
    partitions: int | None = option(
        None, int, "Spark's partitions. Default: by the size of the input.", low=1, high=10**5
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("engine", self.engine, ["local", "spark"])
        for name in ("master", "partitions"):
            if self.engine != "spark" and getattr(self, name) is not None:
                raise UsageError(f"{flag(name)} needs `engine` spark.")


class CommonSettings(NamedTuple):
    """The settings that every command on a collection has."""

    input: InputSettings = InputSettings()
    text: TextSettings = TextSettings()
    run: RunSettings = RunSettings()
    memory: MemorySettings | None = None  # None for a command that does not spill.

    @staticmethod
    def among(given: Mapping[str, Any], is_large: bool) -> "CommonSettings":
        memory = MemorySettings.among(given) if is_large else None
        return CommonSettings(InputSettings.among(given), TextSettings.among(given), RunSettings.among(given), memory)


LargeSettings = Annotated[CommonSettings, MemorySettings]  # Those of a command that keeps to a memory limit.


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    """Where embeddings come from. `model` may also be an object with `encode(texts)`."""

    model: Any = option(
        None,
        str,
        f"For meaning: a Hugging Face model, or a folder with one. Default: an index's own, or {DEFAULT_MODEL}.",
        metavar="NAME|FOLDER",
    )
    vectors_column: str | None = option(None, str, "For meaning: the column that holds embeddings which you have.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model is not None and self.vectors_column is not None:
            raise UsageError("Give `model` or `vectors_column`, not both: with vectors of your own, no model is used.")
        if isinstance(self.model, type):
            raise UsageError(f"`model` is the class {self.model.__name__}. Give an object of it.")
        if isinstance(self.model, str) and not self.model.strip():
            raise UsageError("`model` is empty. Name a model or its folder, or leave it out for the default.")
        if isinstance(self.model, os.PathLike) or (isinstance(self.model, str) and os.path.isdir(self.model)):
            object.__setattr__(self, "model", os.path.abspath(self.model))
        elif not (self.model is None or isinstance(self.model, str) or callable(getattr(self.model, "encode", None))):
            raise UsageError(
                f"`model` must be a name, a folder or an object with encode(texts), not {type(self.model).__name__}."
            )

    @property
    def names_embeddings(self) -> bool:
        return self.model is not None or self.vectors_column is not None

    def values(self) -> dict[str, Any]:
        """An object stands as the name of its class, in angle brackets."""
        is_object = not isinstance(self.model, str | None)
        return super().values() | ({"model": f"<{type(self.model).__name__}>"} if is_object else {})

    def over(self, inherited: Mapping[str, Any]) -> Self:
        given = vars(self)["_given"]
        if self.names_embeddings or given.get("similarity") not in (None, "meaning"):
            inherited = {name: inherited[name] for name in inherited.keys() - _SIMILARITY}
        return super().over(inherited)


@dataclass(frozen=True, kw_only=True)
class SimilaritySettings(ModelSettings):
    """What makes two documents related. Naming a model or a column of vectors asks for meaning."""

    similarity: str = option(
        "terms",
        str,
        "terms: shared words. context: also those of each document's neighbours. meaning: also a model's embeddings.",
        metavar="terms|context|meaning",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if vars(self)["_given"].get("similarity") is None:
            default = self.__dataclass_fields__["similarity"].default
            object.__setattr__(self, "similarity", "meaning" if self.names_embeddings else default and str(default))
            return
        check_choice("similarity", self.similarity, ["terms", "context", "meaning"])
        if self.names_embeddings and self.similarity != "meaning":
            name = "vectors_column" if self.model is None else "model"
            raise UsageError(f'`{name}` is for `similarity="meaning"`, and would not be used with {self.similarity}.')


@dataclass(frozen=True, kw_only=True)
class FilterSettings(Settings):
    """Which documents may be answers, and which of their columns are shown. Each list becomes a tuple, or None."""

    from_year: int | None = option(None, int, "Only answers from this year or later.", high=9999, metavar="YEAR")
    to_year: int | None = option(None, int, "Only answers from this year or earlier.", high=9999, metavar="YEAR")
    only: Any = option(None, list[str], "Only answers that have this value. May be repeated.", metavar="FIELD=VALUE")
    differ: Any = option(
        None, list[str], "Only answers that share no value of this field. May be repeated.", metavar="FIELD"
    )
    max_score: float = option(1.0, float, "Keep only links that score at most this, to leave copies out.", high=1)
    with_: Any = option(None, list[str], "Add this field or column to the rows. May be repeated.", metavar="COLUMN")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle("only", _as_conditions(self.only))
        self._settle("differ", _as_names("differ", self.differ))
        self._settle("with_", _as_names("with_", self.with_))
        if self.from_year is not None and self.to_year is not None and self.from_year > self.to_year:
            raise UsageError(f"`from_year` ({self.from_year}) is after `to_year` ({self.to_year}). Swap them.")
        if (lowest := getattr(self, "min_score", 0)) > self.max_score:
            raise UsageError(f"`min_score` ({lowest}) is above `max_score` ({self.max_score}), so no link could stay.")
        if not self.max_score:
            raise UsageError("`max_score` is 0, and every link scores more. To leave copies out, try 0.9.")

    @property
    def filters_by_field(self) -> bool:
        return any(one is not None for one in (self.from_year, self.to_year, self.only, self.differ))


@dataclass(frozen=True, kw_only=True)
class RankSettings(FilterSettings, SimilaritySettings):
    """How candidates become links, in a batch and in a query alike. A ranker's or a filter's setting goes here."""

    top_links: int = option(20, int, "Links to keep per document.", low=1)
    min_score: float = option(0.0, float, "Keep only links that score at least this.", high=1)
    explain: bool = option(False, bool, "Add each link's shared words, and what each adds to the score.")
    refine: bool = option(
        None, bool, "Score the best candidates again on the whole documents. Default: on, but off with a preset."
    )
    candidates: int = option(
        None,
        int,
        "Candidates to refine per document. Default: 3 times --top-links; for context and meaning, at least 80.",
        low=1,
    )


@dataclass(frozen=True, kw_only=True)
class LinkSettings(RankSettings):
    """The method behind `links`. Once made, it holds no None but for `preset`."""

    top_terms: int = option(20, int, "Heaviest terms to keep per document.", low=1)
    min_terms: int = option(2, int, "A document left with fewer terms takes no part.")
    min_df: int = option(None, int, "Drop terms found in fewer records. Default: 2, or 20 with --preset openaire.")
    max_df: float = option(0.99, float, "Drop terms found in a larger share of the records.", high=1)
    preset: str | None = option(None, str, "openaire: the method exactly as OpenAIRE's module documents it.")
    sample: float = option(1.0, float, "The share of the records to use, chosen by a hash of the id.", high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.preset is not None:
            check_choice("preset", self.preset, ["openaire"])
        has_context = self.similarity != "terms"
        unset = {
            "refine": has_context or not self.preset,
            "candidates": max(3 * self.top_links, _CANDIDATES * has_context),  # Fewer would change the neighbours.
            "min_df": 20 if self.preset else _MIN_DF,
        }
        for name, value in unset.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)
        if has_context and not self.refine:
            raise UsageError(f'`similarity="{self.similarity}"` scores whole documents. Leave out `refine=False`.')
        if self.refine and self.candidates < self.top_links:
            raise UsageError(f"`candidates` ({self.candidates}) must be at least `top_links` ({self.top_links}).")
        if self.min_terms > self.top_terms:
            raise UsageError(
                f"`min_terms` ({self.min_terms}) is above `top_terms` ({self.top_terms}), so no document could take "
                "part. Lower the first or raise the second."
            )


@dataclass(frozen=True, kw_only=True)
class PhraseSettings(Settings):
    """The phrase index."""

    window: int = option(6, int, "The most terms in a phrase.", low=2, high=32)
    min_count: int = option(2, int, "A phrase is important when it occurs this often in the collection.", low=1)
    top_phrases: int = option(100, int, "Important phrases in a document's description.", low=1)
    rank_by: str = option("weight", str, "How a description's phrases are chosen.", metavar="weight|count")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("rank_by", self.rank_by, ["weight", "count"])


@dataclass(frozen=True, kw_only=True)
class NoveltySettings(PhraseSettings):
    """The method behind `novelty`."""

    stock_df: int = option(100, int, "Text in this many records, such as a licence, does not count. 0 turns this off.")


@dataclass(frozen=True, kw_only=True)
class DuplicateSettings(NoveltySettings):
    """The method behind `duplicates`."""

    min_score: float = option(0.55, float, "The score from which a pair is a duplicate.", high=1)
    min_shared: int = option(1, int, "Above 1: keep only pairs whose descriptions share this many phrases.", low=1)
    verify: bool = option(True, bool, "Score pairs on their texts (default), or by the Jaccard of their descriptions.")


@dataclass(frozen=True, kw_only=True)
class IndexSettings(SimilaritySettings, NoveltySettings):
    """What is fixed when an index is built, and the similarity that its queries have unless they name another."""

    top_terms: int = same_option(LinkSettings, "top_terms")
    min_terms: int = same_option(LinkSettings, "min_terms")
    min_df: int = option(_MIN_DF, int, "Drop terms found in fewer records.")
    max_df: float = same_option(LinkSettings, "max_df")
    links: bool = option(False, bool, "Also store each record's links, which add and remove then keep current.")
    top_links: int = option(LinkSettings.top_links, int, "With --links: links to store per document.", low=1, high=1000)
    with_: Any = option(
        None, list[str], "Also store this column, to show and to filter by. May be repeated.", metavar="COLUMN"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle("with_", _as_names("with_", self.with_))
        if not self.links and self.top_links != LinkSettings.top_links:
            raise UsageError("`top_links` is how many links are stored. Add `links=True`, or give it to each query.")
        self.for_links()

    def for_links(self, **others: Any) -> LinkSettings:
        """By terms, unless `others` say otherwise."""
        own = {name: value for name, value in self.values().items() if name not in _SIMILARITY | {"with_"}}
        return LinkSettings.among(own | others)

    def stored(self) -> dict[str, Any]:
        """As the manifest has them, less those of the parts that this index does not have."""
        values = self.values()
        for name in ["links", "top_links"] * (not self.links) + ["with_"] * (not self.with_):
            del values[name]
        if self.similarity == "meaning" and not self.names_embeddings:
            values["model"] = DEFAULT_MODEL
        return {name: value for name, value in values.items() if self.similarity != "terms" or name not in _SIMILARITY}


@dataclass(frozen=True, kw_only=True)
class RelatedSettings(RankSettings):
    """What may change from one query of an index to the next."""

    similarity: str | None = option(  # type: ignore[assignment]
        None, str, "As for links. Default: the one that the index was built with.", metavar="terms|context|meaning"
    )
    top_links: int = option(LinkSettings.top_links, int, "Links to give.", low=1)
    refine: bool = option(True, bool, "Score the best candidates again on the whole documents. Default: on.")


@dataclass(frozen=True, kw_only=True)
class RecommendSettings(FilterSettings):
    """What to read next."""

    top: int = option(20, int, "Records to recommend.", low=1)


@dataclass(frozen=True, kw_only=True)
class LeaveOutSettings(Settings):
    """What does not count as shared text."""

    ignore: Any = option(
        None,
        list[str],
        "Text that is in this file, such as an assignment, does not count. May be repeated.",
        metavar="FILE",
    )
    skip_quotes: bool = option(False, bool, "Leave out quotations and block quotes.")
    skip_references: bool = option(False, bool, "Leave out the reference list, and nothing after it.")


@dataclass(frozen=True, kw_only=True)
class ReuseSettings(LeaveOutSettings):
    """The method behind `reuse`."""

    min_words: int = option(15, int, "List only the pairs that share at least this many words.", low=1)
    stock_df: int = same_option(NoveltySettings, "stock_df")


@dataclass(frozen=True, kw_only=True)
class UniqueSettings(Settings):
    """The method behind `unique`."""

    min_score: float = option(0.8, float, "The share of two rows' text from which one is removed.", low=0.5, high=1)
    keep: str = option("first", str, "Which of a family's rows stays.", metavar="first|longest")
    against_column: str | Sequence[str] | None = option(
        None,
        list[str],
        "The text column of the test set, if not that of the input. Several are joined.",
        metavar="NAME",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("keep", self.keep, ["first", "longest"])


@dataclass(frozen=True, kw_only=True)
class CheckSettings(LeaveOutSettings):
    """How a document is checked against an index."""

    top_sources: int = option(20, int, "Sources to list. More are listed where a copied passage needs them.", low=1)


@dataclass(frozen=True, kw_only=True)
class EvaluationSettings(Settings):
    """How a result is scored."""

    top_links: int = option(LinkSettings.top_links, int, "The rank up to which nDCG counts.", low=1)


_GROUPS = (group for group in list(globals().values()) if isinstance(group, type) and issubclass(group, Settings))
_OPTIONS = {one.name for group in _GROUPS for one in fields(group)} | {
    "against",
    "decisions",
    "deleted_in",
    "exclude",
    "id",
    "missing_ok",
    "not_",
    "plot",
    "review",
    "since",
}
