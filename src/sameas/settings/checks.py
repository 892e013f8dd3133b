"""The one shape of a refusal: what was given, what is allowed, and what to do."""

from collections.abc import Collection
lazy from difflib import get_close_matches

from sameas.errors import InputError


def refuse(setting: str, given: object, allowed: str, advice: str) -> InputError:
    """The error for a setting with a value that is not allowed."""
    return InputError(f"{setting} is {given!r}, but must be {allowed}. {advice}")


def check_choice(setting: str, given: object, choices: Collection[str]) -> None:
    """Refuse anything but one of the choices, suggesting the nearest."""
    if not isinstance(given, str) or given not in choices:
        raise refuse(setting, given, f"one of {', '.join(choices)}", suggest(given, choices, "Choose one of these."))


def check_type(setting: str, given: object, expected: type, allowed: str, *, optional: bool = True) -> None:
    """Refuse a value of another type."""
    if not isinstance(given, expected) and not (optional and given is None):
        raise refuse(setting, given, allowed, "Correct it, or leave it out.")


def check_number(setting: str, given: object, low: float, high: float) -> None:
    """Refuse anything but a number in a range."""
    if isinstance(given, bool) or not isinstance(given, int | float) or not low <= given <= high:
        raise refuse(setting, given, f"a number from {low} to {high}", "Correct it, or leave it out.")


def check_whole(setting: str, given: object, low: int, high: int) -> None:
    """Refuse anything but a whole number in a range."""
    if isinstance(given, bool) or not isinstance(given, int) or not low <= given <= high:
        raise refuse(setting, given, f"a whole number from {low:,} to {high:,}", "Correct it, or leave it out.")


def suggest(given: object, choices: Collection[str], otherwise: str) -> str:
    """A question that names the nearest choice, or other advice when none is near."""
    by_spelling = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(str(given).casefold(), by_spelling, n=1)
    return f"Did you mean {by_spelling[close[0]]!r}?" if close else otherwise
