"""Column names as users type them, matched to column names as files hold them."""

import difflib
import fnmatch
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.tables.table import Request


def legible(text: str) -> str:
    """A path or an argument, with the bytes that the locale could not decode read as UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def folded(name: str) -> str:
    """The name without its case, spaces and Unicode form (macOS decomposes Hangul)."""
    return "".join(unicodedata.normalize("NFKC", legible(name)).casefold().split())


def quoted(names: Iterable[object], most: int = 5) -> str:
    """A few names or values for a message, short and with control characters spelled out."""
    return listing([repr(str(name)[:60]) for name in names], most)


def match_columns(names: Iterable[str], columns: Sequence[str]) -> dict[str, str]:
    """The column that each name stands for. Names with no match, or several, are left out."""
    present = set(columns)
    names = list(names)
    matches = {name: name for name in names if name in present}
    if len(matches) == len(names):
        return matches
    alike = defaultdict(list)
    for column in columns:
        if column not in matches:
            alike[_key(column)].append(column)
    for name in names:
        if name not in matches and len(alike[_key(name)]) == 1:
            matches[name] = alike[_key(name)].pop()
    return matches


def _key(name: str) -> str:
    # Excel saves the wavelength 400.0 as 400.
    key = folded(name)
    return key.rstrip("0").rstrip(".") if re.fullmatch(r"[0-9]+\.[0-9]+", key) else key


def resolve_column(name: str, columns: Sequence[str], option: str) -> str:
    """The column that the user means by `name`, which was given to `option`."""
    if matches := match_columns([name], columns):
        return matches[name]
    key = folded(name)
    if alike := [column for column in columns if folded(column) == key]:
        raise InputError(f"{option} {name!r} fits {quoted(alike)}. Give the exact name.")
    by_key = {folded(column): column for column in columns}
    close = difflib.get_close_matches(key, by_key, n=3)
    close += [other for other in by_key if key and key in other and other not in close]
    hint = (
        f"The closest names are {quoted(by_key[other] for other in close)}."
        if close
        else f"The columns are {quoted(columns, 12)}."
    )
    raise InputError(f"{option} names {name!r}, but the table has no such column. {hint}")


def expand_columns(
    patterns: Sequence[str], columns: Sequence[str], option: str | None
) -> list[str]:
    """The columns meant by names, comma-separated lists and wildcards, each once.

    What fits no column is an error of the `option`; without one, it is passed over.
    """
    known = {folded(column) for column in columns}
    most_pieces = 1 + max((column.count(",") for column in columns), default=0)
    chosen: list[str] = []
    for pattern in patterns:
        pieces = pattern.split(",")
        while pieces:
            # A name may hold commas itself, so the longest run of pieces that is a name wins.
            sizes = range(min(len(pieces), most_pieces), 1, -1)
            size = next((n for n in sizes if folded(",".join(pieces[:n])) in known), 1)
            item, pieces = ",".join(pieces[:size]).strip(), pieces[size:]
            if folded(item) not in known and ("*" in item or "?" in item):
                chosen += _fitting(item, columns, option)
            elif item and option:
                chosen.append(resolve_column(item, columns, option))
            elif item:
                chosen += match_columns([item], columns).values()
    return list(dict.fromkeys(chosen))


def _fitting(wildcard: str, columns: Sequence[str], option: str | None) -> list[str]:
    # Brackets hold units far more often than character classes, so they are tried as text first.
    literal = wildcard.replace("[", "[[]")
    found = (
        [column for column in columns if fnmatch.fnmatchcase(column, literal)]
        or [column for column in columns if fnmatch.fnmatchcase(folded(column), folded(literal))]
        or [column for column in columns if fnmatch.fnmatchcase(column, wildcard)]
    )
    if option and not found:
        raise InputError(
            f"{option} {wildcard!r} matches no column. The columns are {quoted(columns, 12)}."
        )
    return found


def final_names(names: Sequence[str], request: Request, table: str) -> list[str]:
    """Unique names, spelled as in `request.kinds` where they stand for one of its columns."""
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if request.trained is not None:
        # At prediction time, a column that the model does not read is no reason to stop.
        needed = match_columns(request.kinds, list(dict.fromkeys(names))).values()
        repeated = [name for name in repeated if name in needed]
    if repeated:
        raise InputError(
            f"{table} has more than one column named {quoted(repeated)}. "
            "Give each column its own name."
        )
    spelling = {found: name for name, found in match_columns(request.kinds, names).items()}
    unique: dict[str, None] = {}
    for name in names:
        name = spelling.get(name, name)
        while name in unique:
            name += "_"
        unique[name] = None
    return list(unique)
