"""One case, in its own process: take up the fence, then become the agent."""

from __future__ import annotations

import atexit
import json
import os
import runpy
import socket
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any, NoReturn

from . import functions, namespaces, warming
from .link import settings, sidecar


def run(channel_descriptor: int, stdout: int, stderr: int) -> NoReturn:
    os.setsid()
    for descriptor, standard in ((stdout, 1), (stderr, 2)):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    channel = socket.socket(fileno=channel_descriptor)
    channel.set_inheritable(False)
    _hand_over_listeners(channel)
    order = json.loads(channel.makefile("rb").readline())
    os.environ.update(order["env"])
    sidecar["url"] = order["env"]["PLAYHEAD_SIDECAR"]
    if "exec" in order:
        try:
            os.execvp(order["exec"][0], order["exec"])
        except (OSError, ValueError) as error:
            print(f"Can't start {order['exec'][0]}: {error}", file=sys.stderr, flush=True)
            os._exit(127)
    environment, inherited, process = dict(os.environ), set(sys.modules), os.getpid()
    code = _run_python(order)
    _shut_down()
    if order["learn"] and os.getpid() == process:
        used = warming.what_was_used(environment, order.get("module"))
        channel.sendall(json.dumps({"used": used}).encode() + b"\n")
    _flush_files([name for name in sys.modules if name not in inherited or name == "__main__"])
    os._exit(code)


def _hand_over_listeners(channel: socket.socket) -> None:
    places = [("127.0.0.1", port) for port in settings["ports"] or [0]] + [tuple(each) for each in settings["relays"]]
    if settings["fence"] == "namespace":
        namespaces.own_network([host for host, _ in places])
    listeners = [socket.create_server(place, backlog=1024) for place in places]
    socket.send_fds(channel, [os.getpid().to_bytes(4, "big")], [listener.fileno() for listener in listeners])
    for listener in listeners:
        listener.close()


def _run_python(order: dict[str, Any]) -> int:
    if "numpy.random" in sys.modules:  # Python reseeds its own generator in a fork
        sys.modules["numpy.random"].seed()
    try:
        _start(order)
    except SystemExit as exit:
        if exit.code is None or isinstance(exit.code, int):
            return exit.code or 0
        print(exit.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _start(order: dict[str, Any]) -> None:
    if "function" in order:
        from .turns import converse

        sys.path.insert(0, os.getcwd())
        converse(order)
        return
    sys.argv = [order.get("script") or "-m", *order["arguments"]]
    name = order.get("module") or os.path.splitext(os.path.basename(order["script"]))[0]
    for target in settings["functions"].values():
        if target.partition(":")[0] in (name, "__main__"):
            functions.refuse_in_script(target)
    if "module" in order:
        sys.path.insert(0, os.getcwd())
        runpy._run_module_as_main(order["module"])  # type: ignore[attr-defined]
        return
    path = os.path.abspath(order["script"])
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    sys.modules["__main__"] = main = type(sys)("__main__")
    main.__file__ = path
    if "__mp_main__" in sys.modules:  # multiprocessing's name for it, set as that was imported
        sys.modules["__mp_main__"] = main
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, vars(main))


def _shut_down() -> None:
    """What Python does on exit, short of taking apart every library, which would copy all their pages."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()


def _flush_files(own_modules: list[str]) -> None:
    """Those that the agent's modules left open."""
    for name in own_modules:
        names = getattr(sys.modules[name], "__dict__", {})
        if "site-packages" not in str(names.get("__file__")):
            for value in list(names.values()):
                if type(value).__module__ == "_io":
                    with suppress(Exception):
                        value.flush()
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
