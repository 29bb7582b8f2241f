"""YAML as people write it: nothing is silently dropped, and text stays text."""

import re
from pathlib import Path
from typing import Any

import yaml

from playhead.session.errors import UsageError
from playhead.session.jsontext import Json

MAX_BYTES = 1 << 20
MAX_VALUES = 100_000

_TAG = "tag:yaml.org,2002:"
_LAUNCH_SECTIONS = {"agent", "baseline", "variants", "wire"}
_VERBATIM_KEYS = {"command", "env", "headers"}
# YAML 1.1 reads `no` as false, `12:30` as 750, `010` as 8 and a date as an object. These are JSON's rules.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?([0-9]*\.[0-9]+([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}


for _name, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(f"(?:{_pattern})$"), None)


def read_yaml(path: Path) -> Json:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}. Name an experiment file, or create this one.") from None
    if len(content) > MAX_BYTES:
        raise UsageError(f"{path} is over 1 MiB, the limit for an experiment file. Check that it is the right file.")
    try:
        loader = _Loader(content)
        root = loader.get_single_node()
        if root is None:
            return None
        _prepare(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{path}{line}: {error.problem}. {_remedy(error)}") from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise UsageError(f"{path} can't be read as YAML. Save it as plain text in UTF-8.") from None


def _remedy(error: yaml.MarkedYAMLError) -> str:
    if "'\\t'" in str(error.problem):
        return "Indent with spaces, not tabs."
    return error.note or "Check the indentation, and quote any value that holds a colon, a brace or a backslash."


def _prepare(root: yaml.Node) -> None:
    pending: list[tuple[yaml.Node, tuple[str, ...]]] = [(root, ())]
    for _ in range(MAX_VALUES):
        if not pending:
            return
        node, keys = pending.pop()
        verbatim = bool(keys) and keys[0] in _LAUNCH_SECTIONS and not _VERBATIM_KEYS.isdisjoint(keys)
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
            pending += [(value, (*keys[:8], str(key.value))) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            node.value = [_as_placeholder(item) if verbatim else item for item in node.value]
            pending += [(item, keys) for item in node.value]
        elif verbatim and (node.value or keys[-1] not in _VERBATIM_KEYS):
            node.tag = _TAG + "str"  # `DEBUG: true` and `VERSION: 1.10` reach the agent as written
    raise yaml.MarkedYAMLError(problem=f"it expands to over {MAX_VALUES:,} values", note="Use fewer aliases.")


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in node.value:
        if str(key.value) in seen:
            problem = f"`{key.value}` is given twice"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark, note="Keep one.")
        seen.add(str(key.value))


def _as_placeholder(node: yaml.Node) -> yaml.Node:
    """YAML reads an unquoted {turns} as a mapping."""
    if isinstance(node, yaml.MappingNode) and len(node.value) == 1 and node.value[0][1].value == "":
        return yaml.ScalarNode(_TAG + "str", f"{{{node.value[0][0].value}}}")
    return node
