"""Requests and answers as types made from a run's columns. They validate, and give the schema."""

from datetime import datetime
from typing import Annotated, Any, NotRequired

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    FiniteFloat,
    StrictBool,
    create_model,
    with_config,
)

# Pydantic refuses the standard library's before Python 3.12.
from typing_extensions import TypedDict

from tabgauge.core.text import Language
from tabgauge.study.predictor import Predictor

MOST_BYTES = 32 * 2**20
MOST_PREDICTED_ROWS, MOST_EXPLAINED_ROWS = 50_000, 500
MOST_QUANTILES, MOST_LISTED_VALUES = 99, 50

# With a limit, Pydantic also checks that the text is valid Unicode.
Text = Annotated[str, Field(max_length=10_000)]
Level = Annotated[float, Field(gt=0, lt=1)]
Amount = Annotated[FiniteFloat, Field(ge=0, le=1e9)]
Recipe = Annotated[dict[Text, Amount], Field(min_length=1)]


class Prediction(BaseModel, extra="allow"):
    """Where they apply, also `grade`, `p_grade_0`, ..., `q0.1`, ..., `nearest` and `distance`."""

    prediction: float
    lower: float | None = Field(description="Null if too few rows calibrate a finite bound.")
    upper: float | None
    warnings: str = Field(description="What is unfamiliar about the row; empty if nothing is.")


class Predictions(BaseModel):
    rows: list[Prediction]


class Explanation(BaseModel):
    """`base` plus the contributions is the prediction."""

    prediction: float
    base: float
    contributions: dict[str, float] = Field(description="Ingredients with none are left out.")


class Explanations(BaseModel):
    rows: list[Explanation]


class Refusal(BaseModel):
    detail: str


def row_type(predictor: Predictor) -> Any:
    """A column is required if every family's model needs it. Other keys are ignored."""
    needs = [set(part.model.features) for part in predictor.parts.values()]
    fields: dict[str, Any] = {}
    for name, kind in predictor.schema.kinds.items():
        if kind != "amount":
            cell = _cell(kind, predictor.schema.levels.get(name, ()))
            fields[name] = cell if all(name in own for own in needs) else NotRequired[cell]
    if predictor.by:
        fields[predictor.by] = _cell("category", tuple(predictor.routes))
    return with_config(extra="ignore")(TypedDict("Row", fields))  # type: ignore[operator]


def body_type(name: str, predictor: Predictor, row: Any, most: int, **more: Any) -> Any:
    size: dict[str, Any] = {"min_length": 1, "max_length": most, "fail_fast": True}
    text = "Null is a gap. A row needs the columns of its own family's model."
    # A model of ingredients alone needs no rows.
    default = ... if row.__annotations__ or not predictor.ingredients else None
    fields: dict[str, Any] = {"rows": (list[row], Field(default, description=text, **size))}
    if predictor.ingredients:
        text = "One per row: each ingredient's amount, out of 100 or of 1."
        example = dict.fromkeys(predictor.ingredients[:2], 50)
        fields["recipes"] = (list[Recipe], Field(description=text, examples=[[example]], **size))
    return create_model(name, __config__={"extra": "forbid"}, **fields, **more)


def prediction_options(predictor: Predictor) -> dict[str, Any]:
    return {
        "coverage": (Level, Field(predictor.coverage, description="Of the intervals.")),
        "quantiles": (list[Level], Field([], max_length=MOST_QUANTILES)),
        "lang": (Language, Field(predictor.lang, description="Of the warnings.")),
    }


def _cell(kind: str, levels: tuple[str, ...]) -> Any:
    if kind == "number":
        # As in a file, a flag that was 0 or 1 in training may now be false or true.
        return Annotated[float, Field(allow_inf_nan=False, strict=True)] | StrictBool | None
    if kind == "date":
        about = Field(description="ISO 8601.", examples=["2024-03-06", "2024-03-06T14:01:00"])
        return Annotated[Annotated[str, AfterValidator(_iso)] | None, about]
    about = Field(description="A category.", examples=list(levels[:MOST_LISTED_VALUES]))
    return Annotated[Text | StrictBool | int | FiniteFloat | None, about]


def _iso(text: str) -> str:
    return datetime.fromisoformat(text).isoformat(" ")
