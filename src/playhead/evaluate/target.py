"""Finding what a spec names, and binding its parameters."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

from msgspec import Struct

from playhead.evaluate.contract import DECLARED, Settings
from playhead.evaluate.spec import Spec, choices, read_settings
from playhead.evaluate.version import code_digest, digest
from playhead.session.errors import UsageError
from playhead.session.jsontext import Json

EXTRAS = ("baseline", "reference")


class Description(Struct):
    name: str
    version: str  # of the code and the parameters
    settings: Settings
    takes: dict[str, bool]  # each of EXTRAS that it takes, and whether it can't do without


Bound = tuple[Callable[..., object], Description]


def bind_function(spec: Spec, folder: Path) -> Bound:
    """This runs the user's module, so only a worker calls it."""
    place, _, name = spec.target.rpartition(":")
    module, root = _import(place, folder)
    function = getattr(module, name, None)
    if not callable(function) or inspect.isclass(function):
        defined = (key for key, item in vars(module).items() if getattr(item, "__module__", "") == module.__name__)
        raise UsageError(f"{place} has no function {name!r}. {choices(name, defined)}")
    parameters = _parameters(function, spec)
    source = Path(module.__file__ or "")
    if source.suffix != ".py":
        raise UsageError(f"Evaluator {spec.target} has no source to version. Call it from a function in a .py file.")
    # Among installed packages, only the evaluator's own counts as its code.
    package = "" if root.is_relative_to(folder) and root.name != "site-packages" else module.__name__.partition(".")[0]
    code = code_digest(source, name, [root, folder], "" if place.endswith(".py") else package)
    settings = read_settings(getattr(function, DECLARED, {}), spec.target)
    return partial(function, **parameters), Description(name, digest([code, parameters]), settings, takes(function))


def takes(function: Callable[..., object]) -> dict[str, bool]:
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return {item.name: item.default is item.empty for item in parameters if item.name in EXTRAS}


def _parameters(function: Callable[..., object], spec: Spec) -> dict[str, Json]:
    signature = inspect.signature(function)
    own = [name for name in list(signature.parameters)[1:] if name not in EXTRAS]
    given = spec.parameters
    if not isinstance(given, dict):
        given = {} if given is None else {own[0] if own else "value": given}
    try:
        signature.bind("session", **dict.fromkeys(takes(function)), **given)
    except TypeError as error:
        raise UsageError(
            f"Evaluator {spec.target} can't be called: {error}. It takes the session first, then any of "
            "`baseline`, `reference` and the parameters that the experiment gives it."
        ) from None
    return dict(given)


def _import(place: str, folder: Path) -> tuple[ModuleType, Path]:
    """The module, and the folder from which its absolute imports start."""
    file = (folder / place).resolve()
    if place.endswith(".py") and not file.is_file():
        raise UsageError(f"The evaluator file {file} does not exist. Paths are relative to {folder}.")
    try:
        if place.endswith(".py"):
            return _import_file(file)
        module = importlib.import_module(place)
    except (Exception, SystemExit) as error:
        raise UsageError(f"The evaluators in {place} can't be loaded: {type(error).__name__}: {error}") from None
    source = Path(module.__file__ or folder / place)
    return module, source.parents[place.count(".") + (source.name == "__init__.py")]


def _import_file(file: Path) -> tuple[ModuleType, Path]:
    root = next((parent for parent in file.parents if not (parent / "__init__.py").exists()), file.parent)
    sys.path[:0] = {str(path) for path in (root, file.parent)} - set(sys.path)
    name = ".".join(file.relative_to(root).with_suffix("").parts)
    taken = sys.modules.get(name)
    if taken and getattr(taken, "__file__", None) != str(file):
        name = f"{name}_{digest(str(file))}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        # Cached bytecode is trusted by size and whole seconds, so it could be older than the source that is versioned.
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(sys.modules[name]))
    return sys.modules[name], root
