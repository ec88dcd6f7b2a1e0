"""The rules that proposals must obey, as the user wrote them. Amounts are shares of 100."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tabgauge.core.errors import InputError
from tabgauge.core.paths import expanded
from tabgauge.tables import locate, read_table
from tabgauge.tables.names import quoted

MOST_DECIMALS = 6


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("the lower bound must come first")
    return ends


def _plain(value: Any) -> Any:
    return value.to_dict() if hasattr(value, "to_dict") else value


Amount = Annotated[float, Field(ge=0, le=100)]
Codes = Annotated[
    tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str | int) else v)
]
Amounts = Annotated[dict[str, Amount], BeforeValidator(_plain)]


class Rules(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )

    bounds: dict[str, Annotated[tuple[Amount, Amount], AfterValidator(_ordered)]] = {}
    fixed: Amounts = {}
    required: Codes = ()
    banned: Codes = ()
    allowed: Codes | None = None
    """The only ingredients to choose from, beside those that other rules ask for."""
    max_ingredients: int | None = Field(None, ge=1)
    settings: dict[str, Any] = {}
    start: Amounts | str | None = None
    """A recipe, or the id of a known one."""
    prices: Annotated[dict[str, Annotated[float, Field(ge=0)]], BeforeValidator(_plain)] = {}
    min_distance: float | None = Field(None, ge=0, le=1)
    decimals: int | None = Field(None, ge=0, le=MOST_DECIMALS)

    @classmethod
    def of(cls, given: "Rules | Mapping[str, Any] | str | Path | None") -> "Rules":
        """Only a rules file may name another file, so a mapping from a request reads nothing."""
        if isinstance(given, str | Path):
            given = _read(expanded(given))
        try:
            return cls.model_validate({} if given is None else given)
        except ValidationError as error:
            raise InputError(_explained(error.errors()[0])) from None


def files_of(rules: Path) -> list[Path]:
    """A rules file, and the price list that it names."""
    prices = _parsed(rules).get("prices")
    return [rules, locate(str(rules.parent / prices))[0]] if isinstance(prices, str) else [rules]


def _parsed(file: Path) -> dict[str, Any]:
    try:
        saved = tomllib.loads(file.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"The rules file {file} is not valid TOML: {error}. Put double quotes around each "
            'name with spaces, dots or Hangul, as in "Sodium chloride" = 1.5.'
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"The rules file {file} cannot be read as UTF-8: {error}") from None
    rules = {key.replace("-", "_"): value for key, value in saved.items()}
    for heading, table in rules.items():
        for key, value in table.items() if isinstance(table, dict) else ():
            if key.replace("-", "_") in Rules.model_fields.keys() - {"start"}:
                raise InputError(
                    f"In {file}, {key} stands under [{heading}], so it is read as part of that. "
                    "Move it above the first heading."
                )
            if isinstance(value, dict):
                name = f"{key}.{next(iter(value), '')}"
                raise InputError(f'In {file}, a name with a dot needs quotes: "{name}".')
    return rules


def _read(file: Path) -> dict[str, Any]:
    rules = _parsed(file)
    if isinstance(rules.get("prices"), str):
        rules["prices"] = _read_prices(file.parent / rules["prices"])
    return rules


def _read_prices(file: Path) -> dict[str, float]:
    """Codes in the first column that is not the prices, which are the only other numeric one."""
    found = read_table(file).frame.dropna(axis=1, how="all")
    numbers = found.select_dtypes("number").columns
    keys = found.columns.drop(numbers) if len(numbers) == 1 else found.columns
    if found.shape[1] < 2:
        raise InputError(
            f"{file.name} needs a column of codes and one of prices, but has values only in "
            f"{quoted(found.columns)}."
        )
    key = keys[0]
    frame = read_table(file, kinds={key: "category"}).frame.set_index(key)
    numeric = frame.select_dtypes("number").dropna(axis=1, how="all")
    if numeric.shape[1] != 1:
        raise InputError(
            f"{file.name} needs the codes in its first column and one numeric column of prices, "
            f"but has {numeric.shape[1]} numeric columns among {quoted(frame.columns)}."
        )
    pairs = numeric.reset_index().dropna().drop_duplicates()
    if len(twice := pairs[key][pairs[key].duplicated()].unique()):
        raise InputError(f"{file.name} gives several prices for {quoted(twice)}. Keep one each.")
    return dict(pairs.itertuples(index=False, name=None))


def _explained(fault: Mapping[str, Any]) -> str:
    if not fault["loc"]:
        return f"Rules are a dictionary or the path of a TOML file, not {fault['input']!r}."
    key, *inner = fault["loc"]
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key, Rules.model_fields, 1)
        hint = f"Did you mean '{close[0]}'? " if close else ""
        return f"There is no rule '{key}'. {hint}The rules are: {', '.join(Rules.model_fields)}."
    # A rule with two forms has the name of the form that was tried in second place.
    names = [name for name in inner[key == "start" :] if isinstance(name, str)]
    message = fault["msg"].removeprefix("Value error, ")
    if key == "bounds" and fault["type"] in ("tuple_type", "missing", "too_long"):
        message = "it takes [lowest, highest]"
    return (
        f"The rule {key}{''.join(f' for {n!r}' for n in names)}: {message}; got {fault['input']!r}."
    )
