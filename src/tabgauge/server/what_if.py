"""The what-if page, and the routes that only it uses."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from tabgauge.api.run import Run
from tabgauge.core.text import Language
from tabgauge.server import controls, moves
from tabgauge.server.bodies import Recipe, Text
from tabgauge.server.goals import propose
from tabgauge.server.replies import reply
from tabgauge.server.rows import RowReader

FILES = Path(__file__).with_name("page")
POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'"
MOST_CURVES = 60


def add_page(app: FastAPI, run: Run, read: RowReader, row_type: Any) -> None:
    routes, predictor = APIRouter(include_in_schema=False), run.predictor
    name_of = run.inquiries.part_name

    @routes.get("/")
    async def page() -> Response:
        return FileResponse(FILES / "index.html", headers={"Content-Security-Policy": POLICY})

    @routes.get("/page/run")
    async def about() -> Response:
        result = run.result
        facts = {key: getattr(result, key) for key in ("target", "table", "by", "coverage", "lang")}
        return reply(facts | {"parts": list(result.parts)})

    @routes.get("/page/part")
    def describe(part: str) -> Response:
        return reply(controls.describe_part(run, name_of(part)))

    @routes.get("/page/starts")
    def starts(part: str, find: str = "") -> Response:
        return reply(controls.find_starts(run, name_of(part), find))

    @routes.get("/page/start")
    def start(part: str, number: int) -> Response:
        return reply(controls.start_of(run, name_of(part), number))

    @routes.post("/page/amount")
    def amount(
        part: str,
        recipe: Annotated[Recipe, Body()],
        code: Annotated[Text, Body()],
        amount: Annotated[float, Body(ge=0, le=100)],
    ) -> Response:
        own = predictor.parts[name_of(part)]
        return reply(moves.with_amount(own, read.amounts([recipe])[0], code, amount))

    @routes.post("/page/curves")
    def curves(
        part: str,
        row: Annotated[row_type, Body()],
        names: Annotated[list[Text], Body(max_length=MOST_CURVES)],
        recipe: Annotated[Recipe | None, Body()] = None,
    ) -> Response:
        rows = read([row], [recipe] if recipe else None)
        return reply(moves.responses(predictor, predictor.parts[name_of(part)], rows, names))

    @routes.post("/page/design")
    def design(
        goal: Annotated[float | tuple[float, float] | Literal["min", "max"], Body()],
        row: Annotated[row_type, Body()],
        start: Annotated[Recipe | None, Body()] = None,
        lang: Annotated[Language | None, Body()] = None,
    ) -> Response:
        return reply(propose(run, read, goal, row, start, lang))

    app.include_router(routes)
    app.mount("/static", StaticFiles(directory=FILES))
