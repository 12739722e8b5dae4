"""The manual's pages, and the blocks, commands and tables in them."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

import typer

from semilatent.cli import app

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
COMMANDS = typer.main.get_command(app).commands

_FENCE = re.compile(r"^```(\w*) ?([^\n]*)\n(.*?)^```", re.S | re.M)


class Block(NamedTuple):
    language: str
    note: str  # what follows the language on the fence
    body: str

    @property
    def commands(self) -> list[list[str]]:
        """The words of each. An indented line goes on from the one before."""
        lines = re.sub(r"\\?\n +", " ", self.body).splitlines()
        own = (line for line in lines if self.language in ("", "sh", "bash", "console"))
        return [shlex.split(line, comments=True)[1:] for line in own if line[:11] == "semilatent "]


def text_of(name):
    return PAGES[name].read_text("utf-8")


def prose_of(page):
    return _FENCE.sub("", page.read_text("utf-8"))


def blocks_of(name):
    return [Block(*found) for found in _FENCE.findall(text_of(name))]


def table_of(name, first_heading):
    """For each row of the table that starts so, the code spans in each cell."""
    rows = text_of(name).split(f"\n| {first_heading} |")[1].split("\n\n")[0].splitlines()[2:]
    return [[re.findall("`(.*?)`", cell) for cell in row.split(" | ")] for row in rows]
