"""The routes."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse, JSONResponse, Response
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from pagekin import __version__
from pagekin.classify.model import Model, classify_documents
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.recommend.recommender import DEFAULT_TOP
from pagekin.server import schemas
from pagekin.server.access import choose_token, require_token
from pagekin.server.latest import Latest, Snapshot

PageUrl = Annotated[str, Query(max_length=schemas.MAX_URL_CHARS, description="Any spelling of a page's URL.")]


def create_app(
    folder: PathLike,
    *,
    model: PathLike | None = None,
    origins: Sequence[str] = (),
    token: str | None = None,
    share_all: bool = False,
) -> FastAPI:
    """An ASGI app that serves the run saved in `folder`, and each later one.

    Args:
        folder: What `analyze` wrote.
        model: A saved classifier, for `/classify`.
        origins: Sites, such as "https://example.org", whose scripts may read the answers.
        token: The secret that opens the report and traffic figures. By default, `PAGEKIN_TOKEN` from the
            environment or else a random one. The app keeps it as `app.state.token`.
        share_all: Show the report and traffic figures without the token.
    """
    allowed = list(map(_origin, origins))
    latest = Latest(folder)

    @asynccontextmanager
    async def following(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(latest.follow())
        yield
        task.cancel()

    # The interactive API pages would load scripts from another site.
    app = FastAPI(title="pagekin", version=__version__, lifespan=following, docs_url=None, redoc_url=None)
    app.state.token = choose_token(token)
    guards = [] if share_all else [Depends(require_token(app.state.token))]
    _for_visitors(app.router, latest)
    _for_classifying(app.router, model)
    app.include_router(_for_owners(latest), dependencies=guards)
    app.add_exception_handler(RequestValidationError, _explain)
    app.add_exception_handler(PagekinError, _explain)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=schemas.MAX_BODY_BYTES)
    if allowed:
        app.add_middleware(CORSMiddleware, allow_origins=allowed, allow_methods=["GET", "POST"])
    return app


def _for_visitors(routes: APIRouter, latest: Latest) -> None:
    # Answers take less time than handing them to a thread would, so these routes are async.
    @routes.get("/recommend", response_model=schemas.NextPages)
    async def recommend(
        url: Annotated[list[schemas.Url], Query(max_length=schemas.MAX_HISTORY)],
        top: schemas.Top = DEFAULT_TOP,
    ) -> Response:
        """The next pages for a visit. Repeat `url` for each of its pages, oldest first."""
        return JSONResponse(latest.run.recommender.recommend(url, top, public_only=True).to_dict())

    @routes.post("/recommend", response_model=schemas.NextPages)
    async def recommend_for(visit: schemas.Visit) -> Response:
        """The next pages for a visit."""
        return JSONResponse(
            latest.run.recommender.recommend(visit.history, visit.top, public_only=True).to_dict()
        )

    @routes.get("/related", response_model=schemas.RelatedPages)
    async def related(url: PageUrl) -> Response:
        """Pages on the same subject as one page."""
        run = latest.run
        url = _known(run, url)
        return JSONResponse({"url": url, "pages": run.related[url]})

    @routes.get("/health")
    async def health() -> dict[str, str]:
        """`status` is "ok", or "stale" if a newer run could not be loaded. `run` names the one in use."""
        return {
            "status": "stale" if latest.fault else "ok",
            "run": latest.run.folder.name,
            "version": __version__,
        }


def _for_owners(latest: Latest) -> APIRouter:
    routes = APIRouter()

    @routes.get("/page")
    async def page(url: PageUrl) -> dict[str, Any]:
        """One page's traffic and clusters."""
        run = latest.run
        url = _known(run, url)
        return {"url": url, **run.pages[url][0], "memberships": run.memberships[url]}

    @routes.get("/clusters")
    async def clusters() -> dict[str, Any]:
        """Every cluster, busiest first."""
        return {"clusters": list(latest.run.clusters.values())}

    @routes.get("/clusters/{cluster}")
    async def cluster(
        cluster: str, top: schemas.Top = schemas.MAX_TOP, skip: Annotated[int, Query(ge=0, lt=2**31)] = 0
    ) -> dict[str, Any]:
        """One cluster, and its `members`, most viewed first."""
        run = latest.run
        if cluster not in run.clusters:
            raise HTTPException(404, "There is no such cluster. /clusters lists them.")
        found = run.clusters[cluster]
        return {**found, "members": run.members.some(found["cluster"], skip, top)}

    @routes.get("/", response_class=HTMLResponse, include_in_schema=False)
    @routes.get("/report.html", response_class=HTMLResponse, include_in_schema=False)
    @routes.get("/report", response_class=HTMLResponse)
    async def report() -> str:
        """The run's report."""
        return latest.run.report

    return routes


def _for_classifying(routes: APIRouter, model: PathLike | None) -> None:
    classifier = None if model is None else Model.load(model)

    # Not async: this takes long enough to hold up other requests, so it runs on a thread.
    @routes.post("/classify", response_model=schemas.Classified, response_model_exclude_unset=True)
    def classify(asked: schemas.Documents) -> dict[str, Any]:
        """File documents with the model given to `--model`."""
        if classifier is None:
            raise HTTPException(404, "There is no classifier. Start the server with --model MODEL.")
        columns = dict.fromkeys(schemas.Document.model_fields, pl.String)
        documents = pl.DataFrame([document.model_dump() for document in asked.documents], columns)
        return {"documents": classify_documents(classifier, documents, top=asked.top).to_dicts()}


def _known(run: Snapshot, url: str) -> str:
    if found := run.url_of(url):
        return found
    raise HTTPException(404, "That URL is not a public page of this run.")


def _origin(text: str) -> str:
    """An origin as browsers send it."""
    match = re.fullmatch(r"(https?)://([\w.:\[\]-]+)/?", text.strip().lower())
    if not match:
        raise PagekinError(f"{text!r} is not an origin. Give a scheme and host, such as https://example.org.")
    return f"{match[1]}://{match[2].removesuffix(':443' if match[1] == 'https' else ':80')}"


async def _explain(request: Request, error: Exception) -> Response:
    """Say what is wrong in one line, without sending the request back."""
    if isinstance(error, RequestValidationError):
        if "json" not in request.headers.get("content-type", "json"):
            return JSONResponse({"detail": "Send JSON, with the header Content-Type: application/json."}, 422)
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:3])
        return JSONResponse({"detail": "; ".join(faults).encode(errors="replace").decode()}, 422)
    return JSONResponse({"detail": str(error)}, 422)
