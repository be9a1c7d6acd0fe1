"""Text for people. Whatever came from the input is shown, never obeyed by the terminal."""

import json
import re
import sys

# Control characters, and those that reverse the direction of what follows.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Harmless, and with the escapes that standard output would make, so that a table can measure them."""
    encoding = sys.stdout.encoding or "utf-8"
    return harmless(text).encode(encoding, "backslashreplace").decode(encoding)


def say(message: str) -> None:
    """Print to standard error, which carries everything but results."""
    print(harmless(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"Warning: {message}")


def print_json(report: object) -> None:
    print(json.dumps(report, indent=2))
