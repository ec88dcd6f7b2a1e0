"""One run's options, declared once: for Python, the command line and study files."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from tabgauge.core.errors import InputError, no_such_option
from tabgauge.core.paths import expanded
from tabgauge.core.text import Language

SOURCES = ("table", "test", "recipes", "test_recipes", "ingredients")
# These change where and how fast a run goes, never its result.
CIRCUMSTANCES = ("out", "jobs", "scheduler")


def _listed(value: Any) -> Any:
    # A forest can be iterated, over its trees, but it is one model.
    is_one = isinstance(value, str) or hasattr(value, "get_params")
    return list(value) if hasattr(value, "__iter__") and not is_one else [value]


def _split(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.items())
    parts = (item.split(",") if isinstance(item, str) else [item] for item in _listed(value))
    return [item.strip() if isinstance(item, str) else item for part in parts for item in part]


def _rising(cuts: tuple[float, ...]) -> tuple[float, ...]:
    if list(cuts) != sorted(set(cuts)):
        raise ValueError("the cuts must rise")
    return cuts


# Commas in a list of columns are split later, since a column's own name may hold one.
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Cuts = Annotated[tuple[float, ...], BeforeValidator(_split), AfterValidator(_rising)]
Fraction = Annotated[float, Field(gt=0, le=1)]


def option(default: Any, help: str, shown_as: str | None = None, **limits: Any) -> Any:
    return Field(default, description=help, title=shown_as, **limits)


class Study(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )

    table: Any = None
    target: str = option(..., "The column to predict.", "COL")
    out: Path | None = option(None, "The run folder. Default: TABLE_run.", "RUN")

    drop: Names = option((), "Columns to leave out. Lists take wildcards, like X_*.", "COLS")
    features: Names = option((), "The only columns to use.", "COLS")
    keep: Names = option((), "Columns to use although they would be left out.", "COLS")
    weight: str | None = option(None, "How much each row counts.", "COL")

    split: Literal["auto", "shuffle", "time", "blocks"] = option("auto", "How rows are held out.")
    test: Any = option(None, "Score on these rows instead of on folds.", "TABLE")
    group: str | None = option(None, "Rows that share a value stay in one fold.", "COL")
    time: str | None = option(None, "Train on earlier rows, test on later ones.", "COL")
    folds: int | None = option(None, "Default: 5, or 1 (a holdout) on long tables.", ge=1, le=50)
    by: Names = option((), "One model per value. Merge values: product,TO=T_31+O_31.", "COL")

    select: bool = option(False, "Find the fewest columns that predict as well.")
    constant_share: Fraction = option(0.999, "Selection drops a column this full of one value.")
    correlation: Fraction = option(0.9, "Selection keeps one of columns this correlated.")
    ranking: Literal["gain", "permutation"] = option(
        "gain", "One ranking for all models, or one per model."
    )
    tolerance: float = option(1.0, "Standard errors that fewer columns may cost.", ge=0)

    grades: Cuts = option((), "Cut the target into grades 0, 1, 2, ... and score them.", "CUTS")
    cuts: Literal["learned", "fixed"] = option("learned", "The cuts applied to predictions.")

    recipes: Any = option(None, "Lines of recipe, ingredient and amount.", "LINES")
    test_recipes: Any = option(None, "The lines of --test, if not among --recipes.", "LINES")
    recipe_columns: Annotated[Names, BeforeValidator(_split)] = option(
        (), "The id, code and amount columns of the lines.", "ID,CODE,AMOUNT"
    )
    mixture: Names = option((), "Columns that are shares of one whole.", "COLS")
    ingredients: Any = option(None, "Each ingredient's family or properties.", "TABLE")
    batch: str | None = option(None, "Compare ingredient use between its values.", "COL")

    models: Annotated[tuple[Any, ...], BeforeValidator(_split)] = option(
        (), "Candidates. Default: chosen from the table's shape.", "NAMES"
    )
    settings: dict[str, dict[str, Any]] = option({}, "A model's setting.", "MODEL.KEY=VALUE")
    metric: Literal["rmse", "mae", "rmse_log", "macro_f1"] | None = option(
        None, "What picks the winner. Default: macro_f1 with grades, rmse_log under a log, or rmse."
    )
    transform: Literal["auto", "none", "log"] = option("auto", "The scale that is learned.")
    effort: Literal["quick", "standard", "thorough"] = option(
        "standard", "How many candidates, trials and repeats."
    )
    trials: int | None = option(None, "Search trials per model. Default: by effort.", ge=0)
    margin: float = option(1.0, "Standard errors by which a trial must beat the defaults.", ge=0)
    combine: Literal["blend", "average", "none"] = option(
        "blend", "Blend the candidates, or pick the best with or without their plain average."
    )
    coverage: float = option(0.9, "The share of rows that intervals should cover.", gt=0, lt=1)

    missing: Annotated[Names, BeforeValidator(_split)] | None = option(
        None, "Values that mean a gap, or none. Default: codes such as -9999.", "VALUES"
    )
    encoding: str | None = option(None, "Such as utf-8 or cp949. Default: detected.", "NAME")
    delimiter: str | None = option(None, "Such as ; or tab. Default: detected.", "CHAR")
    decimal: Literal[".", ","] | None = option(None, "The decimal mark. Default: detected.")
    dates: Literal["dmy", "mdy", "ymd"] | None = option(None, "The order within dates.")
    header_row: int | None = option(None, "The row of column names, from 1.", ge=1)

    lang: Language = option("en", "Of the report, summaries and warnings.")
    seed: int = option(0, "The same seed gives the same result.", ge=0, lt=2**31)
    jobs: int | None = option(None, "Cores to use. Default: all.", ge=1)
    scheduler: str | None = option(None, "Run on this Dask scheduler.", "ADDRESS")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        conflicts = {
            "--metric macro_f1 needs --grades": self.metric == "macro_f1" and not self.grades,
            "--metric rmse_log learns the logarithm, so it cannot go with --transform none": (
                self.metric == "rmse_log" and self.transform == "none"
            ),
            f"--time runs folds forward, so it cannot go with --split {self.split}": (
                self.time is not None and self.split == "shuffle"
            ),
            "--recipes and --mixture are two forms of one thing; give one": (
                self.recipes is not None and bool(self.mixture)
            ),
            "--ingredients and --batch need --recipes or --mixture": (
                not self.has_recipes and (self.ingredients is not None or self.batch is not None)
            ),
        }
        for message in filter(conflicts.get, conflicts):
            raise ValueError(message)
        return self

    @property
    def has_recipes(self) -> bool:
        return self.recipes is not None or bool(self.mixture)

    def files(self) -> list[Path]:
        sources = (getattr(self, key) for key in SOURCES)
        return [Path(source) for source in sources if isinstance(source, str | Path)]

    @classmethod
    def of(cls, options: Mapping[str, Any], file: str | Path | None = None) -> "Study":
        """The options of a study file, if there is one, overridden by these."""
        saved = read_study(expanded(file)) if file else {}
        given = {key: value for key, value in options.items() if value is not None}
        if isinstance(saved.get("settings"), dict) and "settings" in given:
            for model, settings in saved["settings"].items():
                own = given["settings"].get(model, {})
                own = settings | own if isinstance(settings, dict) else settings
                given["settings"] = given["settings"] | {model: own}
        try:
            return cls(**saved | given)
        except ValidationError as error:
            raise InputError(_explained(error.errors()[0])) from None

    def to_toml(self) -> str:
        """The file that repeats this run. Frames and estimators from Python are left out."""
        options = self.model_dump(exclude_defaults=True, exclude={*SOURCES, *CIRCUMSTANCES})
        if names := [model for model in options.pop("models", ()) if isinstance(model, str)]:
            options["models"] = names
        paths = {
            key: str(expanded(source).absolute())
            for key in SOURCES
            if isinstance(source := getattr(self, key), str | Path)
        }
        settings = {
            model: {key: value for key, value in own.items() if value is not None}
            for model, own in options.pop("settings", {}).items()
        }
        return tomli_w.dumps(paths | options | ({"settings": settings} if settings else {}))


def read_study(file: Path) -> dict[str, Any]:
    """A study file's options. Its paths are relative to the file."""
    try:
        saved = tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"The study file {file} cannot be read as UTF-8 TOML: {error}") from None
    options = {key.replace("-", "_"): value for key, value in saved.items()}
    paths = options.keys() & {*SOURCES, "out"}
    return options | {key: str(file.parent / expanded(str(options[key]))) for key in paths}


def _explained(fault: Mapping[str, Any]) -> str:
    message = fault["msg"].removeprefix("Value error, ")
    if not fault["loc"]:
        return f"{message}."
    key = str(fault["loc"][0])
    if fault["type"] == "missing":
        return "Name the column to predict with --target."
    if fault["type"] == "extra_forbidden":
        return no_such_option(key, Study.model_fields)
    return f"--{key.replace('_', '-')}: {message}; got {fault['input']!r}."
