"""When two names are one team's."""

import re
from unicodedata import normalize

from icuas26_evaluation.settings.schema import Settings

_ACCENTS = re.compile("[\u0300-\u036f]")
_APOSTROPHES = re.compile("[`\u00b4\u02bc\u2018\u2019\u2032]")
_DASHES = re.compile("[\u2010-\u2015\u2212]")


def team_key(name: str) -> str:
    """The same for names that differ in case, spacing, accents, or kind of apostrophe or dash."""
    plain = _ACCENTS.sub("", normalize("NFKD", _APOSTROPHES.sub("'", name)))
    return " ".join(_DASHES.sub("-", plain).casefold().split())


def is_named(team: str) -> bool:
    """False for the default, which a bag has unless someone names its team."""
    return team != Settings.team_name


def teams_differ(team: str, other: str) -> bool:
    """Whether these surely name two teams."""
    return is_named(team) and is_named(other) and team_key(team) != team_key(other)
