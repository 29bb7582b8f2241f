"""Python imports this at start-up, since the runner puts its folder on PYTHONPATH."""

import os
import sys
from importlib import import_module, machinery, util

_HERE = os.path.dirname(os.path.abspath(__file__))


def _run(spec: "machinery.ModuleSpec | None") -> None:
    if spec and spec.loader:
        sys.modules[spec.name] = module = util.module_from_spec(spec)
        spec.loader.exec_module(module)


try:
    _run(util.spec_from_file_location("playhead_hooks", os.path.join(os.path.dirname(_HERE), "__init__.py")))
    import_module("playhead_hooks.install").install()
except Exception as error:
    # Python would only print this and go on, with no fence.
    print(f"Playhead's hooks could not be loaded: {error!r}", file=sys.stderr, flush=True)
    os._exit(70)
_run(machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != _HERE]))
