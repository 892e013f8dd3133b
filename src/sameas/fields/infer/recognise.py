"""What a column's values say about its role."""

from sameas.fields.infer.sample import FEW_VALUES
from sameas.fields.infer.values import Values
from sameas.settings.options import Role

MOST = 0.7  # of the values must have a role's form; real columns hold errors and stray values
SOME = 0.25  # of the values must be in a word list, none of which is complete
ALMOST_ALL = 0.9  # for forms that other roles share in part, such as two letters or four digits
HARDLY_ANY = 0.1  # a header is overruled only when no more than this share fits it
SEVERAL = 2  # values in an average cell, from which a column is one of lists
ENOUGH_TO_OVERRULE = 3  # distinct values; fewer may all be placeholders or errors
FEW_CATEGORIES = 12  # more distinct values than any coding of sex has
CATEGORY_VARIETY = 0.3  # distinct values a row, in the sample; above this they are codes or text
SURNAME_SHARE = 0.15  # the short list and the endings cover about a fifth of an English surname column
ORGANISATION_SHARE = 0.2  # of a column of names; fewer are strays in a file of people
NAMED_SHARE = 0.45  # of a column is known for an organisation or a person; titles of papers and songs reach a third

PROSE = "( [^ ]+){8}"
_LIST_OF_NAMES = "^([^ ,]+( [^ ,]+)+, ){2}[^ ,]+ [^ ,]"
_DATE = r"^[0-9]{1,4}[-/. ]+[0-9]{1,2}[-/. ]+[0-9]{2,4}|^[0-9]{4}-[0-9]{2}$"
_MAYBE_DATE = r"(^|[^0-9])(1[0-9]|20)[0-9]{2}($|[^0-9])|^[0-9]{8}(\.0)?$|^[0-9]{1,2}[-/. ][0-9a-z]{1,9}[-/. ][0-9]{2}$"
_PHONE = r"^(\+|\(|0)[0-9 ()./-]{7,18}$|^([0-9]{3}[ ./-]+){1,2}[0-9]{4}$"
_POSTCODE = (
    r"^([a-z]{1,2}[0-9][0-9a-z]? ?[0-9][a-z]{2}|[a-z][0-9][a-z] ?[0-9][a-z][0-9]|[0-9]{4} ?[a-z]{2}"
    r"|[0-9]{5}(-[0-9]{4})?|[0-9]{4}|[0-9]{3} [0-9]{2}|[0-9]{2}-[0-9]{3}|[0-9]{4}-[0-9]{3})$"
)
_NUMBER_AND_WORDS = r"^[0-9]{1,5}[a-z]?,? [^0-9]{4,}|^[^0-9]{5,} [0-9]{1,3} ?[a-z]?($|[ ,])"


def allows(role: Role, values: Values) -> bool:
    """Whether the values leave room for a role that the header suggests."""
    if role in ("year", "month", "day") and values.count:
        return _allows_date_part(role, values)
    if values.distinct < ENOUGH_TO_OVERRULE:
        return True
    if role == "email":
        return values.share("@") > HARDLY_ANY
    if values.emails >= MOST:
        return False
    match role:
        case "full_name" | "given_name" | "middle_name" | "family_name":
            return values.with_digits < MOST
        case "organisation_name":
            return values.with_letters >= MOST and (values.with_digits < MOST or values.several_words >= SOME)
        case "date":
            return values.share(_DATE) >= MOST or (values.with_digits > HARDLY_ANY and values.dates > HARDLY_ANY)
        case "age":
            return values.share(r"^[0-9]{1,3}($|[^0-9/-])") > HARDLY_ANY and not _written_dates(values)
        case "sex":
            return values.distinct <= FEW_CATEGORIES or values.sexes > SOME
        case "phone":
            return values.share("([0-9][^0-9]*){5}") > HARDLY_ANY and not _written_dates(values)
        case "postcode" | "house_number":
            return values.with_digits > HARDLY_ANY and not _written_dates(values)
        case "place":
            return values.with_digits < MOST or not (values.streets >= MOST or _written_dates(values))
        case "country" | "address":
            return not _written_dates(values)
        case "category":
            return values.distinct <= FEW_CATEGORIES or values.variety <= CATEGORY_VARIETY
    return True


def names_organisations(values: Values) -> bool:
    """Whether a column that is known to hold names holds those of organisations, alone or among people."""
    if values.organisations >= ORGANISATION_SHARE:
        return values.several_words >= SOME
    # Shops and brands often have no telling word, but unlike people they are often called by one word alone.
    one_word = SOME <= values.several_words <= 1 - ORGANISATION_SHARE
    return one_word and values.organisations >= HARDLY_ANY and values.people < SOME


def shows_organisations(values: Values) -> bool:
    """Whether a column that might hold anything holds organisations. Prose has their words too, but is longer."""
    if values.several_words < SOME or values.share(PROSE) >= SOME or values.organisations < ORGANISATION_SHARE:
        return False
    return values.organisations + values.people >= NAMED_SHARE


def _allows_date_part(role: Role, values: Values) -> bool:
    if role == "year":
        return max(values.share_between(1000, 2200), values.share_between(0, 99)) >= SOME
    if role == "month" and values.share(r"^[^0-9]{3,}$") >= MOST:
        return True
    return values.share_between(0, 12 if role == "month" else 31) >= MOST


def _written_dates(values: Values) -> bool:
    return values.share(_DATE) >= MOST and values.dates >= MOST


def role_of_values(values: Values) -> Role | None:
    """The role that the values show on their own, if any."""
    if not values.count:
        return None
    if values.emails >= MOST:
        return "email"
    return _role_of_numbers(values) if values.with_digits >= MOST else _role_of_words(values)


def _role_of_numbers(values: Values) -> Role | None:
    if values.share_between(1800, 2100) >= ALMOST_ALL:
        return "year"
    if values.share(_MAYBE_DATE) >= MOST and values.share("^[0-9]{4}$") < ALMOST_ALL and values.dates >= MOST:
        return "date"
    if values.share(_PHONE) >= MOST and values.share("^0[0-9]{7}$|^00[0-9]+$") < MOST:
        return "phone"
    if values.share(_POSTCODE) >= ALMOST_ALL:
        return "postcode"
    if values.with_letters >= MOST and values.several_words >= MOST:
        if values.organisations >= MOST and shows_organisations(values):
            return "organisation_name"
        return "address" if values.streets >= SOME or values.share(_NUMBER_AND_WORDS) >= MOST else None
    if values.share_between(100, 894) >= SOME and values.distinct >= ENOUGH_TO_OVERRULE:
        return "country" if values.share_between(4, 894) >= ALMOST_ALL and values.countries >= ALMOST_ALL else None
    return None


def _role_of_words(values: Values) -> Role | None:
    if values.distinct <= FEW_CATEGORIES and values.with_letters >= MOST and values.sexes >= ALMOST_ALL:
        return "sex"
    if values.share("^.$") >= MOST:
        return None
    if values.several_words < SOME and max(map(values.share_with_word, ("titles", "answers"))) >= MOST:
        return "category"
    few_enough = values.distinct <= FEW_VALUES or values.variety <= CATEGORY_VARIETY  # spares a slow look-up
    if few_enough and values.countries >= (ALMOST_ALL if values.share("^.{2,3}$") >= MOST else MOST):
        return "country"
    if values.streets >= 2 * SOME:
        return "address"
    if shows_organisations(values):
        return "organisation_name"
    if values.share(_LIST_OF_NAMES) >= SOME:
        return "text"
    given, family, places = values.given_names, values.family_names, values.places
    if places >= max(SOME, given, family):
        return "place"
    if values.common >= MOST:
        return None
    if values.several_words >= 1 / 2:
        return "full_name" if max(given, family) >= SOME and values.share(PROSE) < SOME else None
    if given >= max(SOME, family):
        return "given_name"
    return "family_name" if family >= max(SURNAME_SHARE, places) and values.variety >= HARDLY_ANY else None


def fallback_role(values: Values) -> Role:
    """The role of a column that nothing recognises: codes, a few repeated values, or text."""
    if values.count and values.variety <= CATEGORY_VARIETY:
        return "category"
    codes = values.with_digits >= MOST and (values.several_words < MOST or values.share("[a-z]{4}") < SOME)
    return "identifier" if codes else "text"
