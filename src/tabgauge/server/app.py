"""The routes for programs: /predict, /explain, /health and /openapi.json."""

from dataclasses import replace
from typing import Any, get_args

from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError

from tabgauge.api.run import Run
from tabgauge.core.errors import InputError
from tabgauge.core.text import Language
from tabgauge.server import bodies
from tabgauge.server.access import Access, Gate
from tabgauge.server.controls import start_of
from tabgauge.server.replies import refuse, reply
from tabgauge.server.rows import RowReader
from tabgauge.server.what_if import add_page
from tabgauge.study.predictions import Request, explain_rows, predict_rows
from tabgauge.study.predictor import Predictor
from tabgauge.study.rows import Rows

REFUSALS: dict[int | str, dict[str, Any]] = {
    413: {"description": f"The body is over {bodies.MOST_BYTES // 2**20} MiB."},
    422: {"description": "The input is at fault.", "model": bodies.Refusal},
}


def create_app(run: Run, access: Access | None = None) -> FastAPI:
    """An ASGI application that is ready to answer."""
    predictor, access = run.predictor, access or Access()
    app = FastAPI(
        title=f"tabgauge: {predictor.target}",
        version=run.result.version,
        # The documentation pages load scripts from the internet.
        docs_url=None,
        redoc_url=None,
        max_body_size=bodies.MOST_BYTES,
        exception_handlers={InputError: refuse, RequestValidationError: refuse},
    )
    app.add_middleware(Gate, access)
    readers = {lang: RowReader(replace(predictor, lang=lang)) for lang in get_args(Language)}
    read, row = readers[predictor.lang], bodies.row_type(predictor)
    options = bodies.prediction_options(predictor)
    to_predict = bodies.body_type("Predict", predictor, row, bodies.MOST_PREDICTED_ROWS, **options)
    to_explain = bodies.body_type("Explain", predictor, row, bodies.MOST_EXPLAINED_ROWS)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/predict", response_model=bodies.Predictions, responses=REFUSALS)
    def predict(body: to_predict) -> Response:  # type: ignore[valid-type]
        """Each row's prediction, interval, grade and warnings."""
        asked = vars(body)
        own, request = readers[asked["lang"]], Request(asked["coverage"], tuple(asked["quantiles"]))
        frame = predict_rows(own.predictor, own(asked["rows"], asked.get("recipes")), request)
        names, cells = frame.columns.tolist(), frame.to_numpy(object).tolist()
        return reply({"rows": [dict(zip(names, each, strict=True)) for each in cells]})

    @app.post("/explain", response_model=bodies.Explanations, responses=REFUSALS)
    def explain(body: to_explain) -> Response:  # type: ignore[valid-type]
        """Each row's prediction as a base plus one SHAP value per input."""
        asked = vars(body)
        return reply({"rows": _explained(predictor, read(asked["rows"], asked.get("recipes")))})

    add_page(app, run, read, row)
    # Loops are compiled or loaded on first use, which no client should wait for.
    start = start_of(run, next(iter(predictor.parts)), 0)
    _explained(predictor, read([start["row"]], start["recipe"] and [start["recipe"]]))
    return app


def _explained(predictor: Predictor, rows: Rows) -> list[dict[str, Any]]:
    # The table renames an input called `base`, which needs no other name here.
    inputs = [(name, predictor.schema.kinds[name]) for name in predictor.features]
    return [
        {
            "prediction": base + sum(values),
            "base": base,
            "contributions": {
                name: value
                for (name, kind), value in zip(inputs, values, strict=True)
                if value or kind != "amount"
            },
        }
        for base, *values in explain_rows(predictor, rows).to_numpy().tolist()
    ]
