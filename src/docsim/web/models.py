"""What the API takes and gives, and its limits."""

from typing import Annotated, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field

from docsim.index import check
from docsim.overlap import passages
from docsim.settings import CheckSettings, RelatedSettings

MAX_BODY_BYTES = 32 << 20
MAX_TEXT = 1_000_000  # Characters.
MAX_QUERY = 2000
MAX_DIMENSIONS = 16_384
MAX_RESULTS = 100
MAX_IGNORED = 100
MAX_START = 10_000  # Each page of a search ranks all those before it too.

Text = Annotated[str, Field(max_length=MAX_TEXT)]
Id = Annotated[str, Field(min_length=1, max_length=MAX_QUERY)]
Similarity = Literal["terms", "context", "meaning"]
Start = Annotated[int, Field(ge=0, le=MAX_START)]
Count = Annotated[int, Field(ge=1, le=MAX_RESULTS)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class LinkOptions(_Request):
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


class RelatedRequest(NewDocument, LinkOptions):
    """Give at least one of `title`, `abstract`, `keywords` and `text`."""

    vector: Annotated[list[float], Field(min_length=1, max_length=MAX_DIMENSIONS)] | None = Field(
        None, description="Its embedding, for an index that was built from a column of vectors."
    )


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
        [], description="Left out unless the vector was missing or the text too long for the model."
    )


class Report(check.Report):
    warnings: list[str]


class Comparison(passages.Comparison):
    warnings: NotRequired[list[str]]


class Problem(BaseModel):
    detail: str
