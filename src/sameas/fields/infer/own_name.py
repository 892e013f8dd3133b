"""Which column identifies a record and which names its group, judged by how many rows share their values."""

from sameas.fields.infer.columns import ANY_NAME_ROLES, SOMEONE_ELSE, Draft, TableDraft, kind_of
from sameas.fields.infer.namesakes import namesake_values
from sameas.fields.infer.recognise import ALMOST_ALL, MOST, SOME
from sameas.fields.infer.sample import FEW_VALUES

GROUPED = 5  # times as often two rows share the name of a group as that of the record
LONGER_THAN_A_NAME = "( [^ ]+){4}|[0-9]"
OF_PEOPLE = ("date", "age", "sex", "email", "phone", "address")  # roles that seldom stand beside the name of a thing


def find_own_name(table: TableDraft) -> None:
    """Where no header plainly gives the record's own name, it is the column of names that fewest rows share.

    A name that many rows share is that of their group: a district beside candidates, or an artist beside titles.
    """
    own = [one for one in table.live if one.role in ANY_NAME_ROLES and not one.owner]
    if len(own) > 1 or any(one.wanted or (one.by_header and not one.header.rest) for one in own):
        return
    phrases = list(filter(_may_identify, table.live))
    names = [one for one in phrases if one.values.share(LONGER_THAN_A_NAME) < SOME / 2]
    best = min(names or phrases, key=lambda one: (one.values.coincidence, one.position), default=None)
    if best is None:
        return
    if not own:
        if names and any(one.role == "sex" for one in table.live):
            best.learn("full_name", "it is the column of names that fewest rows share")
        return
    (name,), personal = own, any(one.role in OF_PEOPLE for one in table.live)
    shared, of_person = name.values.coincidence / best.values.coincidence, kind_of(name.role) == "name"
    if names and shared > GROUPED and (personal or name.by_header):
        if of_person and _is_a_repeated_person(name, best, table):
            return
        role = best.role if best.owner else "full_name" if of_person else name.role
        best.learn(role, f"far fewer rows share its values than those of {name.name!r}")
        name.learn(
            "place" if name.values.several_words < MOST else "category", "many rows share it, so it is a group's"
        )
    elif shared >= 1 and of_person and not (personal or name.by_header):
        name.learn("text", f"the rows differ more in {best.name!r}, and say nothing else of a person")
        table.about_people = False


def _is_a_repeated_person(name: Draft, rival: Draft, table: TableDraft) -> bool:
    """Whether many rows share the name because they are one person's, as payments are, and the rival is their text."""
    lead = name.values.people - rival.values.people
    if abs(lead) > SOME:
        return lead > 0
    personal = [one for one in table.live if one.role == "email" or one.topic == "birth"]
    pairs = (namesake_values([[name]], [one]) for one in personal if one.values.distinct >= FEW_VALUES)
    return any(2 * (own["a"] == own["b"]).sum() > own.height for own in pairs)


def _may_identify(column: Draft) -> bool:
    """Whether a column that nothing has claimed holds a few words in nearly every row."""
    if (column.role != "text" and column.owner != SOMEONE_ELSE) or column.wanted or column.topic:
        return False
    values = column.values
    return values.count >= max(FEW_VALUES, ALMOST_ALL * column.sampled.len()) and values.several_words >= 1 / 2
