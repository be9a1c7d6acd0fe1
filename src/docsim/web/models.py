"""What the API takes and gives, and its limits."""

from typing import Annotated, Literal, NotRequired

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from docsim.index import check
from docsim.index.recommend.items import MOST_ITEMS
from docsim.overlap import passages
from docsim.settings import CheckSettings, RecommendSettings, RelatedSettings

MAX_BODY_BYTES = 32 << 20
MAX_TEXT = 1_000_000  # Characters.
MAX_QUERY = 2000
MAX_DIMENSIONS = 16_384
MAX_RESULTS = 100
MAX_IGNORED = 100
MAX_FILTERS = 100
MAX_START = 10_000  # Each page of a search ranks all those before it too.

Text = Annotated[str, Field(max_length=MAX_TEXT)]
Id = Annotated[str, Field(min_length=1, max_length=MAX_QUERY)]
Similarity = Literal["terms", "context", "meaning"]
Start = Annotated[int, Field(ge=0, le=MAX_START)]
Year = Annotated[int, Field(ge=0, le=9999)]
Names = Annotated[
    list[Id], Field(max_length=MAX_FILTERS), BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
]
Count = Annotated[int, Field(ge=1, le=MAX_RESULTS)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class FilterOptions(_Request):
    from_year: Year | None = None
    to_year: Year | None = None
    only: Names = Field([], description="Each as FIELD=VALUE. Of several values for one field, any will do.")
    differ: Names = Field([], description="Fields in which an answer shares no value with what is asked about.")
    max_score: Annotated[float, Field(gt=0, le=1)] = RelatedSettings().max_score
    with_: Names = Field([], alias="with", description="Fields or stored columns to add to each row.")


class LinkOptions(FilterOptions):
    similarity: Similarity | None = Field(None, description="Default: the index's own.")
    top_links: Count = RelatedSettings().top_links
    min_score: Annotated[float, Field(ge=0, le=1)] = RelatedSettings().min_score
    refine: bool = RelatedSettings().refine
    explain: bool = True


class RelatedById(LinkOptions):
    model_config = ConfigDict(extra="ignore")  # Browsers and caches add parameters of their own.
    id: Id


class NewDocument(_Request):
    """Give at least one of these."""

    title: Text | None = None
    abstract: Text | None = None
    keywords: Annotated[list[Id], Field(max_length=1000)] | None = None
    text: Text | None = None


class NewRecord(NewDocument):
    authors: Annotated[list[Id], Field(max_length=10_000)] | None = None
    year: Year | None = None
    journal: Id | None = None
    doi: Id | None = None
    columns: Annotated[dict[Id, Id], Field(max_length=MAX_FILTERS)] = Field(
        {}, description="Any other fields or columns that `differ` and `with` name."
    )


class RelatedRequest(NewRecord, LinkOptions):
    """Give at least one of `title`, `abstract`, `keywords` and `text`."""

    vector: Annotated[list[float], Field(min_length=1, max_length=MAX_DIMENSIONS)] | None = Field(
        None, description="Its embedding, for an index that was built from a column of vectors."
    )


class ListedRecord(NewRecord):
    id: Id | None = None


Items = Annotated[list[Text | ListedRecord], Field(max_length=MOST_ITEMS)]


class RecommendRequest(FilterOptions):
    """Give at least one of `ids` and `items`."""

    ids: Annotated[list[Id], Field(max_length=MOST_ITEMS)] = Field([], description="Each must be in the index.")
    items: Items = Field([], description="Records; or texts, with an id, DOI or reference a line, or BibTeX or RIS.")
    not_: Items = Field([], alias="not", description="As `items`: what no more is wanted of.")
    top: Count = RecommendSettings().top


class LeaveOutOptions(_Request):
    ignore: Annotated[list[Text], Field(max_length=MAX_IGNORED)] = Field(
        [], description="Texts, never names of files. What is also in one of them does not count."
    )
    skip_quotes: bool = CheckSettings().skip_quotes
    skip_references: bool = CheckSettings().skip_references


class CheckRequest(NewDocument, LeaveOutOptions):
    """Give at least one of `title`, `abstract`, `keywords` and `text`."""

    exclude: Annotated[list[Id], Field(max_length=1000)] = []
    top_sources: Count = CheckSettings().top_sources


class CompareRequest(LeaveOutOptions):
    a: Text
    b: Text


class Health(BaseModel):
    status: str


class Document(BaseModel):
    id: str
    title: str | None
    abstract: str | None
    keywords: list[str] | None
    text: str | None
    authors: list[str] | None
    year: int | None
    doi: str | None
    journal: str | None
    volume: str | None
    pages: str | None
    language: str | None
    columns: dict[str, str | None] = Field({}, description="Left out unless the index stores further columns.")


class Hit(BaseModel):
    id: str
    title: str | None
    authors: list[str] | None
    year: int | None
    journal: str | None
    doi: str | None
    snippet: str = Field(description="The beginning of the abstract or the text.")


class Hits(BaseModel):
    documents: list[Hit]
    next: int | None = Field(description="The `start` of the next page, or null on the last.")


class SharedWord(BaseModel):
    word: str
    contribution: float


class Link(BaseModel):
    model_config = ConfigDict(extra="allow")  # The columns that `with` adds.
    id: str
    other_id: str
    score: float
    rank: int
    explanation: list[SharedWord] = Field([], description="Left out when `explain` is false.")
    title: str | None
    other_title: str | None


class Links(BaseModel):
    links: list[Link]
    warnings: list[str] = Field(
        [], description="Left out unless a filter, a missing vector or a text too long for the model gave one."
    )


class Recommendation(BaseModel):
    model_config = ConfigDict(extra="allow")  # The columns that `with` adds.
    id: str
    score: float
    rank: int
    because: list[str] = Field(description="The nearest items of the list.")
    title: str | None
    because_titles: list[str | None]


class Recommendations(BaseModel):
    recommendations: list[Recommendation]
    warnings: list[str]


class Report(check.Report):
    warnings: list[str]


class Comparison(passages.Comparison):
    warnings: NotRequired[list[str]]


class Problem(BaseModel):
    detail: str
