"""An evaluator's version: a digest of its parameters and of the source that it reaches.

It is taken from syntax trees, so comments, layout, line endings, paths and the Python version leave it alone.
"""

import ast
import functools
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from playhead.session.jsontext import Json, canonical

_EVERYTHING = "*"
_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_IMPORTS = ast.Import | ast.ImportFrom


def digest(value: Json) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()[:16]


def code_digest(file: Path, name: str, roots: Sequence[Path], package: str = "") -> str:
    """Cover `name` and all it uses, also in imported modules that lie under `roots` and belong to `package`."""
    reached: dict[Path, set[int]] = {}
    seen: set[tuple[Path, str]] = set()
    wanted = [(file, name)]
    while wanted:
        if (item := wanted.pop()) in seen:
            continue
        seen.add(item)
        file, name = item
        for index, (statement, touched) in enumerate(_statements(file.read_bytes())):
            if name != _EVERYTHING and not touched & {name, _EVERYTHING}:
                continue
            reached.setdefault(file, set()).add(index)
            for node in ast.walk(statement):
                if isinstance(node, ast.Name):
                    wanted.append((file, node.id))
                elif isinstance(node, _IMPORTS):
                    wanted += _imported(node, name, file, roots, package)
    trees = ((_statements(file.read_bytes()), sorted(indexes)) for file, indexes in reached.items())
    return digest(sorted(digest([_shape(statements[index][0]) for index in indexes]) for statements, indexes in trees))


@functools.lru_cache(maxsize=64)
def _statements(source: bytes) -> list[tuple[ast.stmt, set[str]]]:
    """Top-level statements, each with the names that it binds or alters. Each imported name stands alone."""
    statements: list[ast.stmt] = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            statements += [ast.Import([alias]) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            statements += [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"):
            statements.append(node)
    return [(statement, set(_touched(statement))) for statement in statements]


def _touched(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _DEFINITIONS):
        yield node.name
        for decorator in node.decorator_list:  # such as `@RULES.append`
            if isinstance(decorator, ast.Attribute) and isinstance(decorator.value, ast.Name):
                yield decorator.value.id
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Expr) or isinstance(getattr(node, "ctx", None), ast.Store):
        yield from (child.id for child in ast.walk(node) if isinstance(child, ast.Name))
    else:
        yield from (name for child in ast.iter_child_nodes(node) for name in _touched(child))


def _imported(
    node: ast.Import | ast.ImportFrom, wanted: str, file: Path, roots: Sequence[Path], package: str
) -> Iterator[tuple[Path, str]]:
    for alias in node.names:
        if isinstance(node, ast.Import):
            candidates = [(alias.name, _EVERYTHING)]
        else:
            module = node.module or ""
            candidates = [
                (module, wanted if alias.name == "*" else alias.name),
                (f"{module}.{alias.name}", _EVERYTHING),
            ]
        level = getattr(node, "level", 0)
        for module, name in candidates:
            if level or module.startswith(package):
                places = [root.joinpath(*module.split(".")) for root in ([file.parents[level - 1]] if level else roots)]
                files = (path for place in places for path in (place / "__init__.py", Path(f"{place}.py")))
                if found := next((path for path in files if path.is_file()), None):
                    yield found, name


def _shape(node: object) -> Json:
    """Like ast.dump, less what differs between Python versions: empty fields, and empty pieces of f-strings."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, list):
        return [_shape(item) for item in node]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: value for name, value in ast.iter_fields(node) if value is not None and value != []}
    if isinstance(node, ast.JoinedStr):
        fields["values"] = [part for part in node.values if not (isinstance(part, ast.Constant) and part.value == "")]
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and ast.get_docstring(node) is not None:
        fields["body"] = node.body[1:]
    return [type(node).__name__, {name: _shape(value) for name, value in fields.items()}]
