"""The error that users can fix themselves."""


class InputError(ValueError):
    """The user's data or options are at fault. The message names the cause and the remedy."""
