"""The list of every kernel with the types that it is called with, so that it can be compiled before it is called.

`python -m tests.support.kernel_list` writes it, from what the tests have compiled.
"""

import json
import sys
from collections.abc import Collection
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from docsim.runtime.compiling.kernel import Kernel
from docsim.runtime.compiling.signatures import Signature

LIST = Path(__file__).with_name("kernels.jsonl")


class Listed(NamedTuple):
    name: str  # As module:function.
    commands: list[str]  # Those that are sure to call it, such as "links" or "links --explain".
    signature: Signature

    def kernel(self) -> Kernel:
        return resolve_name(self.name)

    def is_loaded(self) -> bool:
        module, _, function = self.name.partition(":")
        kernel = getattr(sys.modules.get(module), function, None)
        return self.signature in getattr(kernel, "signatures", ())


def all_listed() -> list[Listed]:
    return [Listed(*json.loads(line)) for line in LIST.read_text("utf-8").splitlines()]


def listed_for(name: str, options: Collection[str]) -> list[Listed]:
    """What a command will call. `options` has each flag that is given, as `--flag` and as `--flag=value`."""

    def applies(command: str) -> bool:
        own_name, *flags = command.split(" --")
        return own_name == name and all(f"--{flag}" in options for flag in flags)

    return [one for one in all_listed() if any(map(applies, one.commands))]
