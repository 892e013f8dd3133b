"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input or usage. The message says what was given, what is allowed and what to do."""
