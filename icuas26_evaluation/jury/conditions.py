"""What a run was judged under, as far as it can change a call."""

from icuas26_evaluation.record.header import Header, SettingValues
from icuas26_evaluation.settings.schema import PARAMETERS

DEFAULTS = {name: setting.default for name, setting in PARAMETERS.items() if setting.decides}
_INCIDENTAL = PARAMETERS.keys() - DEFAULTS.keys() - {"world"}


def conditions(header: Header) -> SettingValues:
    """The world and the deciding settings. One that the log's release lacked has its default."""
    known = header.settings_and_hashes
    return DEFAULTS | {name: known[name] for name in known if name not in _INCIDENTAL}
