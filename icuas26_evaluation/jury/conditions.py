"""What a run was judged under, as far as it can change a call."""

from icuas26_evaluation.record.header import Header
from icuas26_evaluation.settings.schema import PARAMETERS

_DEFAULTS = {name: each.default for name, each in PARAMETERS.items() if each.decides}
_INCIDENTAL = {name for name, each in PARAMETERS.items() if not each.decides} - {"world"}


def conditions(header: Header) -> dict[str, object]:
    """The world, its files and the deciding settings. One that the log's release lacked has today's default."""
    return _DEFAULTS | {name: value for name, value in header.settings_and_hashes.items() if name not in _INCIDENTAL}
