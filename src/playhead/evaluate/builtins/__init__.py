"""The built-in evaluators. To add one, subclass `Builtin` in any module of this package."""

import functools
import importlib
import inspect
import pkgutil
import re
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from playhead.evaluate.contract import Settings
from playhead.evaluate.spec import Spec, choices
from playhead.evaluate.target import Bound, Description, takes
from playhead.evaluate.version import code_digest, digest
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json

_SOURCE_ROOT = Path(__file__).parents[3]


class Builtin(Struct, forbid_unknown_fields=True, omit_defaults=True, dict=True):
    """Its name in snake case is the evaluator's, its fields are the parameters, and `__call__` scores.

    `__post_init__` refuses wrong parameters with a ValueError. `__call__` must not alter its arguments.
    """

    settings: ClassVar[Settings] = {}
    isolated: ClassVar[bool] = False  # it may never end, as a regular expression can, so a worker runs it

    def read_files(self, folder: Path) -> None:
        """Replace each parameter that names a file by its content, which is what the version must cover."""

    def own_name(self) -> str | None:
        """A better name for its check than the built-in's, where the parameters suggest one."""
        return None

    def require_any(self) -> None:
        """A rule that asks for nothing would pass everything."""
        if all(getattr(self, name) in (None, "", [], {}) for name in self.__struct_fields__):
            raise ValueError(f"give at least one of {', '.join(self.__struct_fields__)}")


@functools.cache
def catalogue() -> dict[str, type[Builtin]]:
    modules = (importlib.import_module(found.name) for found in pkgutil.iter_modules(__path__, f"{__name__}."))
    classes = (item for module in modules for item in vars(module).values() if inspect.isclass(item))
    return {
        re.sub(r"(?<!^)(?=[A-Z])", "_", item.__name__).lower(): item
        for item in classes
        if issubclass(item, Builtin) and "__call__" in vars(item)
    }


def find_builtin(name: str) -> type[Builtin]:
    if name not in catalogue():
        hint = choices(name, catalogue())
        raise UsageError(f"There is no built-in evaluator {name!r}. {hint} Name your own as `checks.py:function`.")
    return catalogue()[name]


def bind_builtin(spec: Spec, folder: Path) -> Bound:
    kind = find_builtin(spec.target)
    try:
        builtin: Any = msgspec.convert(_parameters(spec, kind.__struct_fields__), kind, strict=False)
        builtin.read_files(folder)
    except (ValueError, OSError) as error:
        raise UsageError(f"Evaluator {spec.target}: {error}.") from None
    code = code_digest(Path(inspect.getfile(kind)), kind.__name__, [_SOURCE_ROOT], package=f"{__name__}.")
    version = digest([code, msgspec.to_builtins(builtin)])
    return builtin, Description(builtin.own_name() or spec.target, version, kind.settings, takes(builtin))


def _parameters(spec: Spec, fields: tuple[str, ...]) -> dict[str, Json]:
    if spec.parameters is None:
        return {}
    if not isinstance(spec.parameters, dict):
        if not fields:
            raise ValueError("it takes no parameters")
        return {fields[0]: spec.parameters}
    for key in spec.parameters:
        if key not in fields:
            raise UsageError(f"Evaluator {spec.target} has no parameter {key!r}. {choices(key, fields)}")
    return spec.parameters
