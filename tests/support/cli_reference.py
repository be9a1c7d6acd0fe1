"""Writes docs/cli.md from the commands' help: `python -m tests.support.cli_reference`."""

from pathlib import Path

from typer.main import get_command
from typer.testing import CliRunner

from docsim.cli.main import app

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"


def _paths(command, path=()):
    for name, child in getattr(command, "commands", {}).items():
        yield from _paths(child, (*path, name)) if hasattr(child, "commands") else [(*path, name)]


def reference():
    parts = ["# Command reference\n\nGenerated from the commands' help by `python -m tests.support.cli_reference`.\n"]
    for path in _paths(get_command(app)):
        shown = CliRunner().invoke(app, [*path, "--help"], prog_name="docsim", terminal_width=116).output
        parts.append(f"## docsim {' '.join(path)}\n\n```text\n{shown}```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference())
