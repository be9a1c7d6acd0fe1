"""Oozie's job properties: a Java properties file, NAME=VALUE arguments, and `${name}` references."""

import getpass
import re
from pathlib import Path

from docsim.errors import InputError, UsageError

_REFERENCE = re.compile(r"\$\{([^${}]+)\}")


def split_parameters(parameters: list[str]) -> dict[str, str]:
    for parameter in parameters:
        if "=" not in parameter:
            raise UsageError(f"Expected NAME=VALUE, not {parameter!r}.")
    return dict(parameter.split("=", 1) for parameter in parameters)


def read_properties(path: Path) -> dict[str, str]:
    import javaproperties

    try:
        content = path.read_bytes()
        try:
            return javaproperties.loads(content.decode("utf-8-sig"))
        except UnicodeDecodeError:  # Java's older default.
            return javaproperties.loads(content.decode("latin-1"))
    except javaproperties.InvalidUEscapeError as error:
        raise InputError(f"{path}: {error}. In a Windows path, write each backslash twice, or use slashes.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read the properties ({getattr(error, 'strerror', error)}).") from None


def value_of(given: dict[str, str], name: str, within: tuple[str, ...] = ()) -> str:
    """A parameter with each `${other}` filled in, as Oozie does."""
    if name == "user.name" and name not in given:  # Oozie's client sets it.
        return getpass.getuser()
    if name not in given or name in within:
        cause = "refers back" if name in given else "is not set"
        raise UsageError(f"{within[-1]} refers to ${{{name}}}, which {cause}. Give it as {name}=VALUE.")
    return _REFERENCE.sub(lambda other: value_of(given, other[1], (*within, name)), given[name]).strip()


def referred_to(given: dict[str, str]) -> set[str]:
    return {name for value in given.values() for name in _REFERENCE.findall(value)}
