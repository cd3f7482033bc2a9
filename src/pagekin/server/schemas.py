"""What requests may hold, and what answers do. These also make the OpenAPI description."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from pagekin.recommend.model import DEFAULT_TOP, Recommendation

MAX_BODY_BYTES = 2_000_000
MAX_HISTORY = 200
MAX_URL_CHARS = 4096
MAX_TOP = 100
MAX_DOCUMENTS = 100

Url = Annotated[str, Field(max_length=MAX_URL_CHARS)]
Top = Annotated[int, Field(ge=1, le=MAX_TOP)]


class Visit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    history: list[Url] = Field(max_length=MAX_HISTORY, description="The visit so far, oldest first.")
    top: Top = DEFAULT_TOP


class NextPages(BaseModel):
    pages: list[Recommendation]
    fallback: bool = Field(description="No URL of the visit was known, so these are popular pages.")


class RelatedPage(BaseModel):
    url: str
    title: str
    score: float


class RelatedPages(BaseModel):
    url: str
    pages: list[RelatedPage]


class Document(BaseModel):
    """One of `text` and `html` is needed."""

    model_config = ConfigDict(extra="forbid")

    text: str | None = None
    html: str | None = None
    title: str | None = None
    url: Url | None = None


class Documents(BaseModel):
    model_config = ConfigDict(extra="forbid")

    documents: list[Document] = Field(min_length=1, max_length=MAX_DOCUMENTS)
    top: Top | None = None
