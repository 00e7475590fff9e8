"""Runs a guest's Python source as __main__, and then its main(input) if it has one.

The source comes on descriptor 3 and the input on 4. The value goes to 5.
"""

from __future__ import annotations

import os
import sys
import types

# Importing typing would slow every guest's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

SOURCE, INPUT, VALUE = 3, 4, 5
FILENAME = "<source>"


def take(descriptor: int) -> bytes:
    """Read all of a descriptor and close it."""
    with open(descriptor, "rb") as file:
        return file.read()


def calls_main(code: types.CodeType) -> bool:
    """Report whether the top level uses main itself, as a script with the usual guard does."""
    import dis

    return any(op.opname == "LOAD_NAME" and op.argval == "main" for op in dis.get_instructions(code))


def call(main: Callable[..., object], given: bytes) -> None:
    """Call main, and send what it returns."""
    import inspect
    import json

    arguments: list[object] = []
    if given:
        arguments.append(json.loads(given))
    elif any(p.default is p.empty for p in inspect.signature(main).parameters.values()):
        arguments.append(None)
    value = main(*arguments)
    if inspect.iscoroutine(value):
        import asyncio

        value = asyncio.run(value)
    if value is not None:
        with open(VALUE, "w", encoding="ascii") as file:
            file.write(json.dumps(value, allow_nan=False, separators=(",", ":")))


def show(error: BaseException, source: bytes) -> None:
    """Print a traceback with the guest's own lines, and without this launcher's."""
    import linecache
    import traceback

    lines = source.decode("utf-8-sig", "replace").split("\n")
    linecache.cache[FILENAME] = (len(source), None, [line + "\n" for line in lines], FILENAME)
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_code.co_filename != FILENAME:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


def launch() -> None:
    """Run the guest."""
    source, given = take(SOURCE), take(INPUT)
    os.set_inheritable(VALUE, False)
    sys.path.append("/.bulkhead/lib")  # For host_tools.
    guest = sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        code = compile(source, FILENAME, "exec", dont_inherit=True)
        exec(code, vars(guest))
        main = vars(guest).get("main")
        defined = getattr(main, "__module__", None) == "__main__"
        if callable(main) and defined and (given or not calls_main(code)):
            call(main, given)
    except Exception as error:
        show(error, source)
        sys.exit(1)


launch()
