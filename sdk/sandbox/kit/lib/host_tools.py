"""The host's tools, as functions.

    from host_tools.tracker import search
    search(q="text")

A group has a function of any name, since the host judges each call.
"""

from __future__ import annotations

import json
import os
import socket
import sys
import types
from importlib.machinery import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# It makes this a package, so that groups can be imported from it.
__path__: list[str] = []


class ToolError(Exception):
    """A call failed. Its `tool` is the name that was called."""

    tool = ""


def call(name: str, arguments: dict[str, object] | None = None, /, **more: object) -> object:
    """Call a tool by its whole name, with a dict of arguments, keywords or both."""
    port, token = os.environ["BULKHEAD_DOOR"].split(":")
    text = json.dumps({**(arguments or {}), **more}, allow_nan=False)
    if "\0" in name:
        raise ValueError("a tool's name can't hold a NUL")
    with socket.socket() as door:
        door.connect(("127.0.0.1", int(port)))
        door.sendall("\0".join([f"tool {token}\n2", name, "-", text, ""]).encode())
        with door.makefile("rb") as reply:
            status, complaint, result = reply.read().split(b"\0", 2)
    if status != b"0":
        error = ToolError(complaint.decode(errors="replace").partition(" ")[2].rstrip("\n"))
        error.tool = name
        raise error
    return json.loads(result)


class _Group(types.ModuleType):
    def __getattr__(self, name: str) -> Callable[..., object]:
        if name.startswith("__"):
            raise AttributeError(name)
        tool = f"{self.__name__.partition('.')[2]}.{name}"
        return lambda arguments=None, /, **more: call(tool, arguments, **more)


class _Importer:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.rpartition(".")[0] == __name__ else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> _Group:
        return _Group(spec.name)

    def exec_module(self, _: _Group) -> None:
        pass


sys.meta_path.append(_Importer())
