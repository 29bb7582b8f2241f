"""Names that users give to tags, cohorts, labels and tokens."""

from playhead.session.errors import UsageError

LONGEST_NAME = 200


def checked_name(name: str, noun: str, without: str = "") -> str:
    if not name or name != name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
        rule = f"Use 1 to {LONGEST_NAME} printable characters, with no space at either end"
    elif found := [character for character in without if character in name]:
        rule = f"Leave out {found[0]!r}"
    else:
        return name
    raise UsageError(f"{name[:LONGEST_NAME]!r} can't name a {noun}. {rule}.")
