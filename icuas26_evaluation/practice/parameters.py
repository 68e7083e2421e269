"""An algorithm's parameters: its public class attributes that are flags, numbers or text.

The default's type says how a typed value is read. Setting one makes a subclass.
"""

from collections.abc import Iterable, Mapping
from typing import TypeVar, cast

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.values import as_flag, as_number, as_text
from icuas26_evaluation.record.header import SettingValue, SettingValues
from icuas26_evaluation.settings.layers import RawSetting

PREFIX = "param."
"""Before a parameter's name, where it stands among settings."""
_LARGEST = 1e15
"""Up to here a float holds every whole number."""
_Class = TypeVar("_Class", bound=type)


def form_of(algorithm: _Class, *, radio: bool) -> _Class:
    """With a radio, its `distributed` form flies in its place, if it has one."""
    return (getattr(algorithm, "distributed", None) if radio else None) or algorithm


def parameters_of(algorithm: type, *, radio: bool) -> SettingValues:
    """The defaults of the form that flies, by name."""
    algorithm = form_of(algorithm, radio=radio)
    names = [name for name in dir(algorithm) if not name.startswith("_") and name != "control"]
    values = {name: getattr(algorithm, name, None) for name in names}
    return {name: value for name, value in values.items() if type(value) in (bool, int, float, str)}


def parse_parameters(given: Iterable[RawSetting], defaults: SettingValues) -> SettingValues:
    """The values that are not the defaults. The last for a name wins."""
    values = {setting.name: _parsed(setting, defaults) for setting in given}
    return {name: values[name] for name in sorted(values) if values[name] != defaults[name]}


def with_attributes(algorithm: _Class, values: Mapping[str, object]) -> _Class:
    """A subclass of the same name, in which these take the place of its own."""
    namespace = {"__module__": algorithm.__module__, **values}
    return cast(_Class, type(algorithm.__name__, (algorithm,), namespace)) if values else algorithm


def _parsed(setting: RawSetting, defaults: SettingValues) -> SettingValue:
    if setting.name not in defaults:
        known = f"the parameters are {', '.join(defaults)}" if defaults else "there are none"
        raise InputError(f"{setting.origin}: unknown parameter {setting.name[:60]!r}; {known}")
    default = defaults[setting.name]
    try:
        if isinstance(default, bool):
            return as_flag(setting.raw)
        if isinstance(default, str):
            return as_text(setting.raw)
        return as_number(setting.raw, -_LARGEST, _LARGEST, whole=isinstance(default, int))
    except ValueError as error:
        name = f"{setting.name}, whose default is {default!r}"
        raise InputError(f"{setting.origin}: {name}: {error}") from error
