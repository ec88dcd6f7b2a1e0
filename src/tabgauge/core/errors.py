"""The error that users can fix themselves."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """The user's data or options are at fault. The message names the cause and the remedy."""


def no_such_option(key: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(key, known, 1)
    return f"There is no option '{key}'." + (f" Did you mean '{close[0]}'?" if close else "")
