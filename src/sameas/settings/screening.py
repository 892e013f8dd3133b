"""What a user can state about screening."""

from dataclasses import dataclass

from sameas.errors import InputError
from sameas.settings.checks import check_number, refuse
from sameas.settings.options import DECISION_SETTINGS, Settings


@dataclass(frozen=True, kw_only=True)
class Screening:
    # That a given customer is a given listed party: one customer in a thousand, on lists of ten thousand. It is for a
    # pair, so that adding a list never silences an alert.
    prior: float = 1e-7
    # Pairs at or above this alert. With that prior it takes 16.6 bits, which about four in a thousand customers of two
    # common names reach by chance against OFAC's list.
    alert_probability: float = 0.01

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_number(name, value, 0, 1)
            if value in (0, 1):
                raise refuse(name, value, "above 0 and below 1", "Change it, or leave it out.")


def check_screening_settings(settings: Settings) -> None:
    """Refuse the settings that are not about columns, which screening would ignore."""
    for name in (*DECISION_SETTINGS, "method", "embedding", "explicit"):
        if getattr(settings, name) != getattr(Settings(), name):
            raise InputError(
                f"{name} does not apply to screening, which has its own prior and alert_probability. Leave it out."
            )
