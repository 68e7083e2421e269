"""YAML with every scalar left as typed, so that a team named `007` or `NO` keeps its name."""

from itertools import count
from pathlib import Path
from typing import TypeAlias

import yaml

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_text

Yaml: TypeAlias = "str | list[Yaml] | dict[str, Yaml]"

MAX_YAML_BYTES = MEGABYTE // 2
MAX_YAML_VALUES = 50_000
MAX_YAML_DEPTH = 40
_NULLS = {"", "~", "null", "Null", "NULL"}


def read_yaml(path: Path) -> Yaml:
    return parse_yaml(read_text(path, MAX_YAML_BYTES), path)


def parse_yaml(text: str, source: object) -> Yaml:
    """Scalars come back as text, and null as the empty text. Keys are lower case."""
    try:
        _check_size(text, source)
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}: broken YAML{line}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{source}: broken YAML: {str(error).splitlines()[0]}") from error
    return "" if root is None else _values(root, source)


def _check_size(text: str, source: object) -> None:
    depth = values = 0
    for event in yaml.parse(text, Loader=yaml.BaseLoader):
        values += isinstance(event, yaml.NodeEvent)
        if values > MAX_YAML_VALUES:
            raise InputError(f"{source}: holds more than the limit of {MAX_YAML_VALUES:,} values")
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_YAML_DEPTH:
            raise InputError(f"{source}: nested deeper than the limit of {MAX_YAML_DEPTH} levels")


def _values(root: yaml.Node, source: object) -> Yaml:
    """Expands aliases within a budget, and refuses a repeated key, which YAML lets pass."""
    values = count(1)

    def build(node: yaml.Node, depth: int) -> Yaml:
        if next(values) > MAX_YAML_VALUES or depth > MAX_YAML_DEPTH:
            raise InputError(f"{source}: expands past the limit of {MAX_YAML_VALUES:,} values")
        if isinstance(node, yaml.ScalarNode):
            return "" if not node.style and node.value in _NULLS else str(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [build(item, depth + 1) for item in node.value]
        merged: dict[str, Yaml] = {}
        own: dict[str, Yaml] = {}
        for key_node, value_node in node.value:
            key = str(build(key_node, depth + 1)).strip().lower()
            value = build(value_node, depth + 1)
            if key == "<<" and isinstance(value, dict):
                merged |= value
            elif key in own:
                line = key_node.start_mark.line + 1
                raise InputError(f"{source}: line {line}: {key!r} is given twice")
            else:
                own[key] = value
        return merged | own

    return build(root, 0)
