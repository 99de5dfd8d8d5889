"""The references of the commands and the Python interface, and the glossary, as MyST Markdown."""

import inspect
import re

import typer

import fedbandits
from fedbandits.cli import app


def with_references(page: str) -> str:
    """The page, with a reference in place of each mark such as `<!-- reference of commands -->`."""
    writers = {"commands": commands, "Python": python_interface}
    return re.sub(r"<!-- reference of (\w+) -->", lambda mark: writers[mark[1]](), page)


def with_terms(glossary: str) -> str:
    """The glossary with each table as Sphinx's own list of terms, which the search ranks first."""

    def terms(table: re.Match[str]) -> str:
        rows = re.findall(r"^\| \*\*(.+?)\*\*.*? \| (.*) \|$", table[0], re.M)
        entries = "\n\n".join(f"{term}\n  {meaning}" for term, meaning in rows)
        return f"```{{glossary}}\n{entries}\n```\n"

    return re.sub(r"(?:^\|.*\n)+", terms, glossary, flags=re.M)


def commands() -> str:
    """A table of the commands, and then a section for each with its arguments and flags."""
    program = typer.main.get_command(app)
    table, sections = ["| command | what it does |", "|---|---|"], []
    for name, command in program.commands.items():
        context = typer.Context(command, info_name=f"fedbandits {name}")
        description = _escaped(inspect.cleandoc(command.help))
        summary = description.split("\n\n")[0].replace("\n", " ")
        table.append(f"| [`{name}`](#{name}) | {summary} |")
        usage = " ".join([context.info_name, *command.collect_usage_pieces(context)])
        sections += [f"## {name}", f"```text\n{usage}\n```", description]
        records = filter(None, (option.get_help_record(context) for option in command.params))
        sections += [f"`{flag}`\n: {_escaped(meaning)}" for flag, meaning in records]
    return "\n\n".join(["\n".join(table), *sections])


def _escaped(text: str) -> str:
    """A command's help as Markdown: flags become code, and only backticks keep a meaning."""
    pieces = re.sub(r"(`[^`]*`)|(--[\w-]*)", lambda span: span[1] or f"`{span[2]}`", text).split(
        "`"
    )
    pieces[::2] = [re.sub(r"([\\$*_<>\[\]|])", r"\\\1", prose) for prose in pieces[::2]]
    return "`".join(pieces)


def python_interface() -> str:
    """The package's own overview, and a table of its public names that leads to a page for each."""
    names = "".join(f"   {name}\n" for name in sorted(fedbandits.__all__, key=str.lower))
    return (
        "```{eval-rst}\n.. automodule:: fedbandits\n```\n\n## All names\n\n"
        f"```{{eval-rst}}\n.. autosummary::\n   :toctree: python\n   :nosignatures:\n\n{names}```"
    )
