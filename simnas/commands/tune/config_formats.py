"""Reads and edits a configuration in YAML, JSON or TOML. Nothing in it is ever run."""

import json
import re
from collections.abc import Callable, Mapping
from copy import copy
from math import inf
from typing import Any, NamedTuple

import tomlkit
import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from simnas.support.errors import InputError

Keys = tuple[str | int, ...]
"""The way to an entry: a key for each table, and an index for each list."""

_MERGE, _TEXT = "tag:yaml.org,2002:merge", "tag:yaml.org,2002:str"
_OPENING_COMMENTS = re.compile(r"(?:[ \t]*#.*\n)*")


class Format(NamedTuple):
    name: str
    parse: Callable[[str], Any]
    """Returns dicts, lists and plain values, and raises `ValueError` for a broken text."""
    edit: Callable[[str, Mapping[Keys, Any]], str]
    """Returns the text with those entries set."""


def _with_values(document: Any, values: Mapping[Keys, Any]) -> Any:
    for (*parents, last), value in values.items():
        container = document
        for key in parents:
            container = container[key]
        container[last] = value
    return document


def _edit_json(text: str, values: Mapping[Keys, Any]) -> str:
    return json.dumps(_with_values(json.loads(text), values), indent=2) + "\n"


def _parse_toml(text: str) -> Any:
    try:
        return tomlkit.parse(text).unwrap()
    except tomlkit.exceptions.TOMLKitError as error:
        raise ValueError(error) from None


def _edit_toml(text: str, values: Mapping[Keys, Any]) -> str:
    return tomlkit.dumps(_with_values(tomlkit.parse(text), values))


# YAML is handled as a tree of nodes, from which no object is built. So tags stay, and every other
# value keeps its spelling, which matters since loaders disagree on `1e-3`, `no` and `010`.


def _parse_yaml(text: str) -> Any:
    try:
        return _plain(yaml.compose(text, yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:  # Its own text quotes the line, which may have a secret.
        cause = ", ".join(filter(None, [error.context, error.problem]))
        line = f" in line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(cause + line) from None
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _plain(node: Node | None) -> Any:
    if isinstance(node, MappingNode):
        return {key: _plain(value) for key, value in _yaml_entries(node).items()}
    if isinstance(node, SequenceNode):
        return [_plain(item) for item in node.value]
    return node and node.value


def _yaml_entries(mapping: Node) -> dict[str, Node]:
    """Return a mapping's own entries, and those that it inherits with `<<`."""
    inherited: dict[str, Node] = {}
    own: dict[str, Node] = {}
    for key, value in mapping.value:
        if key.tag == _MERGE:
            for parent in value.value if isinstance(value, SequenceNode) else [value]:
                if not isinstance(parent, MappingNode):
                    raise InputError("<< must be followed by a mapping")
                inherited = _yaml_entries(parent) | inherited
        elif isinstance(key, ScalarNode):
            if key.value in own:
                raise InputError(f"line {key.start_mark.line + 1} repeats the key {key.value}")
            own[key.value] = value
    return inherited | own


def _edit_yaml(text: str, values: Mapping[Keys, Any]) -> str:
    root = yaml.compose(text, yaml.SafeLoader)
    homes: dict[Node, Keys] = {}
    _find_homes(root, (), homes)
    # As in an edit by hand, aliases follow a new value at their anchor, but not the reverse.
    at_home = {keys: node for node, keys in homes.items() if keys in values}
    replacements = {node: _node_of(values[keys]) for keys, node in at_home.items()}
    for node in homes:
        if isinstance(node, MappingNode):
            node.value = [(key, replacements.get(value, value)) for key, value in node.value]
        elif isinstance(node, SequenceNode):
            node.value = [replacements.get(item, item) for item in node.value]
    for keys, value in values.items():
        if keys not in at_home:
            root = _with_node(root, keys, _node_of(value))
    # Hydra reads its `# @package` from the opening comments.
    comments = _OPENING_COMMENTS.findall(text)[0]
    return comments + yaml.serialize(root, Dumper=yaml.SafeDumper, allow_unicode=True, width=inf)


def _find_homes(node: Node, keys: Keys, homes: dict[Node, Keys]) -> None:
    """Note where each node is written out. Any later place that has it is an alias."""
    if node in homes:
        return
    homes[node] = keys
    if isinstance(node, MappingNode):
        for key, value in node.value:
            _find_homes(value, (*keys, str(key.value)), homes)
    elif isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            _find_homes(item, (*keys, index), homes)


def _with_node(node: Node, keys: Keys, new: Node) -> Node:
    """Return a copy with that entry set, which leaves alone whatever shares the node."""
    if not keys:
        return new
    key, edited = keys[0], copy(node)
    if isinstance(key, int):
        edited.value = list(node.value)
        edited.value[key] = _with_node(node.value[key], keys[1:], new)
        return edited
    child = _with_node(_yaml_entries(node)[key], keys[1:], new)
    edited.value = [(name, child if name.value == key else old) for name, old in node.value]
    if all(name.value != key for name, _ in node.value):
        edited.value.append((ScalarNode(_TEXT, key, node.start_mark), child))
    return edited


class _Representer(yaml.representer.SafeRepresenter):
    """It writes 1e-05 as 1.0e-05, and quotes every text, so that all loaders read the same."""


_Representer.add_representer(str, lambda _, text: ScalarNode(_TEXT, text, style='"'))


def _node_of(value: Any) -> Node:
    return _Representer(default_flow_style=True, sort_keys=False).represent_data(value)


_YAML = Format("YAML", _parse_yaml, _edit_yaml)
FORMATS = {
    ".yaml": _YAML,
    ".yml": _YAML,
    ".json": Format("JSON", json.loads, _edit_json),
    ".toml": Format("TOML", _parse_toml, _edit_toml),
}
