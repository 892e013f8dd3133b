"""The one error that users are meant to see."""

_CAUSE_LENGTH = 200  # characters. A parser may quote a whole file


class InputError(ValueError):
    """Bad input or usage. The message says what was given, what is allowed and what to do."""


def cause_of(error: BaseException) -> str:
    """The start of a library's error message, to be quoted in an `InputError`."""
    return str(error).partition("\n")[0][:_CAUSE_LENGTH]
