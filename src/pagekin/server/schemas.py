"""What requests may hold, and what answers do. These also make the OpenAPI description."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from pagekin.recommend.recommender import DEFAULT_TOP, Recommendation

# Limits that no real visit reaches, and that keep one request to a fraction of a second.
MAX_BODY_BYTES = 2_000_000
MAX_HISTORY = 200
MAX_URL_CHARS = 4096
MAX_TOP = 100
MAX_DOCUMENTS = 100

Url = Annotated[str, Field(max_length=MAX_URL_CHARS)]
Text = Annotated[str, Field(max_length=MAX_BODY_BYTES)]  # checking a length also refuses broken Unicode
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

    text: Text | None = None
    html: Text | None = None
    title: Text | None = None
    url: Url | None = None

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if self.text is None and self.html is None:
            raise ValueError("a document needs text or html")
        return self


class Documents(BaseModel):
    model_config = ConfigDict(extra="forbid")

    documents: list[Document] = Field(min_length=1, max_length=MAX_DOCUMENTS)
    top: Top | None = None


class Filed(BaseModel):
    url: str | None
    label: str | None = Field(description="A class, only its parent, or null for none of these.")
    best: str
    confidence: float
    terms: list[str]
    classes: list[str] = Field([], description="With `top`: the likeliest, and their `confidences`.")
    confidences: list[float] = []
    labels: list[str] = Field(description="Every class that applies.")
    row: int = Field(description="The document's place in the request, from 1.")


class Classified(BaseModel):
    documents: list[Filed]
