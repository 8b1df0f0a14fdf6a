"""The options that say how to read a user's files, shared by ``interaction`` and ``assembly``."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer

from traitlab.errors import InputError

Analysis = Literal["survey", "pool"]


@dataclass(frozen=True)
class _Option:
    """One reading choice. A ``keyed`` option takes ``TABLE=VALUE`` or ``COLUMN=VALUE``, repeatedly."""

    kind: Literal["flag", "switch", "text", "number", "list", "keyed"]
    metavar: str | None
    help: str
    only: Analysis | None = None


_TABLES = ("abundance", "traits", "environment", "communities", "key")
_OPTIONS = {
    "log": _Option("flag", None, "Take the logarithm of every numeric trait."),
    "transform": _Option("keyed", "COLUMN=HOW", "log, log10, log1p, sqrt or none."),
    "abundance_transform": _Option("text", "HOW", "presence, sqrt or log1p.", "survey"),
    "factors": _Option("list", "COLUMN", "Its numbers are codes for classes.", "survey"),
    "numbers": _Option("list", "COLUMN", "It holds numbers; any text in it is missing."),
    "missing": _Option("list", "CODE", "A further code for a missing value, such as 9999."),
    "missing_abundance": _Option("text", "MEANING", "absent or drop_sites."),
    "labels": _Option("list", "TEXT", "A real label, although it looks missing.", "survey"),
    "ignore": _Option("list", "NAME", "Leave out this column, site or species."),
    "keep": _Option("list", "NAME", "A real site or species, although it looks like a total."),
    "by_position": _Option("flag", None, "Tables without names are in the same order.", "survey"),
    "sheet": _Option("keyed", "[TABLE=]NAME", f"The sheet of a table: {', '.join(_TABLES)}."),
    "layout": _Option(
        "keyed",
        "[TABLE=]LAYOUT",
        "species_in_columns, species_in_rows, long, sites_in_rows or sites_in_columns.",
    ),
    "delimiter": _Option("keyed", "[TABLE=]NAME", "comma, semicolon, tab, bar or space."),
    "decimal": _Option("keyed", "[TABLE=]MARK", "The decimal mark: . or ,"),
    "header_row": _Option("keyed", "[TABLE=]ROW", "The header's row, from 1; 0 for none."),
    "short_header": _Option("keyed", "[TABLE=]yes|no", "Whether the header starts one column early."),
    "names_column": _Option("keyed", "[TABLE=]COLUMN", "The column that names the rows; 0 for none."),
    "site_column": _Option("text", "COLUMN", "The sites of a long table; 0 makes it one community."),
    "species_column": _Option("text", "COLUMN", "The species of a long table."),
    "abundance_column": _Option("text", "COLUMN", "The abundances of a long table; 0 counts its records."),
    "key_columns": _Option("list", "COLUMN", "Given twice: the key's columns to translate from and to."),
    "tree_number": _Option("number", "N", "Which of several trees in the file, from 1.", "pool"),
    "fill_down": _Option("switch", None, "Whether a blank name repeats the one above."),
    "short_rows": _Option("flag", None, "Rows with too few cells lack only their last ones."),
}
_TYPES: dict[str, Any] = {
    "flag": bool,
    "switch": bool | None,
    "text": str | None,
    "number": int | None,
    "list": list[str] | None,
    "keyed": list[str] | None,
}


def with_reading_options(analysis: Analysis) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Give a command the reading options. It receives them as ``choices``, the readers' keyword arguments.

    A refusal that a choice would lift then names the option, and not the Python argument.
    """

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(command, eval_str=True)
        own = [parameter for name, parameter in signature.parameters.items() if name != "choices"]
        names = [name for name, option in _OPTIONS.items() if option.only in (None, analysis)]

        @functools.wraps(command)
        def run(**arguments: Any) -> Any:
            from traitlab.data.report import ChoiceNeeded

            given = {name: arguments.pop(name) for name in names}
            choices = {name: _choice(name, value) for name, value in given.items() if _is_given(name, value)}
            try:
                return command(**arguments, choices=choices)
            except ChoiceNeeded as refusal:
                ways = [
                    as_option(question.choice, offer, question.about)
                    for question in refusal.questions
                    for offer in question.offers[:4]
                ]
                advice = f" Run again with {' or '.join(ways)}." if ways else ""
                raise InputError(refusal.problem + advice) from None

        parameters = [*own, *map(_parameter, names)]
        run.__dict__["__signature__"] = signature.replace(parameters=parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def as_option(choice: str, value: Any, about: str | None = None) -> str:
    """How to make this choice on the command line, quoted for a shell."""
    from shlex import quote

    flag = _flag(choice)
    if isinstance(value, bool) and about is None:
        return flag if value else f"--no-{flag[2:]}"
    if isinstance(value, bool):
        value = "yes" if value else "no"
    values = value if isinstance(value, list | tuple) else [value if about is None else f"{about}={value}"]
    return " ".join(f"{flag} {quote(str(one))}" for one in values)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _parameter(name: str) -> inspect.Parameter:
    option, flag = _OPTIONS[name], _flag(name)
    flag += f"/--no-{flag[2:]}" if option.kind == "switch" else ""
    declared = typer.Option(
        flag, metavar=option.metavar, help=option.help, show_default=False, rich_help_panel="Reading"
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if option.kind == "flag" else None,
        annotation=Annotated[_TYPES[option.kind], declared],
    )


def _is_given(name: str, value: Any) -> bool:
    return value is not None and value != [] and (value is not False or _OPTIONS[name].kind == "switch")


def _choice(name: str, value: Any) -> Any:
    if _OPTIONS[name].kind != "keyed":
        return value
    if name == "transform":
        if not all("=" in entry for entry in value):
            raise InputError("--transform takes COLUMN=HOW, as in --transform height=log.")
        return dict(entry.rsplit("=", 1) for entry in value)

    from traitlab.data.choices import Choices

    by_table: dict[str, Any] = {}
    for entry in value:
        table, equals, text = entry.partition("=")
        if equals and table in _TABLES:
            by_table[table] = _typed(name, text)
        else:
            by_table = getattr(Choices.checked({name: _typed(name, entry)}), name) | by_table
    return by_table


def _typed(name: str, text: str) -> str | int | bool:
    if name == "short_header":
        if text not in ("yes", "no"):
            raise InputError(f"--short-header takes yes or no, not {text!r}.")
        return text == "yes"
    return int(text) if name == "header_row" and text.isdecimal() else text
