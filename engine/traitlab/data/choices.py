"""What a user may decide about reading, as plain data. Whatever is left open is worked out from the files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from traitlab.errors import InputError, check_choice, check_flag

TABLES = ("abundance", "traits", "environment", "communities", "key")
LAYOUTS = ("species_in_columns", "species_in_rows", "sites_in_rows", "sites_in_columns", "long")
DOWN_AND_ACROSS = {
    "traits": ("species_in_rows", "species_in_columns"),
    "environment": ("sites_in_rows", "sites_in_columns"),
}
"""The layouts of a wide table whose names run down it, and across it."""
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
TRANSFORMS: dict[str, Callable[[Any], Any]] = {
    "none": np.positive,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
}
ABUNDANCE_TRANSFORMS: dict[str, Callable[[Any], Any]] = {
    "none": np.positive,
    "presence": np.sign,
    "sqrt": np.sqrt,
    "log1p": np.log1p,
}

_BY_TABLE = ("sheet", "delimiter", "decimal", "header_row", "short_header", "names_column", "layout")
_BARE = {"layout": ("abundance", "communities"), "sheet": TABLES[:-1]}
_LISTS = ("trait", "variable", "missing", "labels", "factors", "numbers", "ignore", "keep", "key_columns")
_FLAGS = ("short_header", "by_position", "fill_down", "short_rows", "log")
_VALID: dict[str, Sequence[str]] = {
    "delimiter": tuple(DELIMITERS),
    "decimal": (".", ","),
    "layout": LAYOUTS,
    "transform": tuple(TRANSFORMS),
    "abundance_transform": tuple(ABUNDANCE_TRANSFORMS),
    "missing_abundance": ("absent", "drop_sites"),
}


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The keyword arguments of every reader.

    The first seven are given by table, as in ``sheet={"traits": "Leaf"}``. A bare value holds for all tables,
    but a bare ``layout`` only for abundances and communities.

    Rows and columns count from 1, as in a spreadsheet. In the lists of columns, and in ``transform``,
    ``"traits:N"`` means the column ``N`` of that table alone.
    """

    sheet: Mapping[str, str] = field(default_factory=dict)
    delimiter: Mapping[str, str] = field(default_factory=dict)
    decimal: Mapping[str, str] = field(default_factory=dict)
    header_row: Mapping[str, int] = field(default_factory=dict)
    """0 for a table with no header."""
    short_header: Mapping[str, bool] = field(default_factory=dict)
    """Whether the header starts one column early, as R writes it."""
    names_column: Mapping[str, str | int] = field(default_factory=dict)
    """The header or number of the column that names the rows; 0 for none."""
    layout: Mapping[str, str] = field(default_factory=dict)

    site_column: str | int | None = None
    species_column: str | int | None = None
    abundance_column: str | int | None = None
    """These three belong to the long layout. With ``abundance_column=0``, each record counts once."""
    key_columns: Sequence[str | int] = ()
    tree_number: int = 1

    by_position: bool = False
    """Confirms that a table without names is in the order of the abundance table."""
    fill_down: bool | None = None
    """Whether a blank name repeats the one above it."""
    short_rows: bool = False
    """Confirms that a row with too few cells lacks only its last ones."""

    missing: Sequence[str | float] = ()
    """Further codes for a missing value."""
    missing_abundance: str | None = None
    labels: Sequence[str] = ()
    """Spellings that are real labels, although they look like a missing value or like another label."""
    factors: Sequence[str] = ()
    numbers: Sequence[str] = ()
    """Columns that hold numbers, although they look like codes. Text in them is missing."""

    trait: Sequence[str] = ()
    variable: Sequence[str] = ()
    """Read only these traits, and only these variables."""
    ignore: Sequence[str] = ()
    """Columns, sites and species to leave out."""
    keep: Sequence[str] = ()
    """Sites and species that look like a total or a pool, but are not."""

    log: bool = False
    """Take the logarithm of every numeric trait that ``transform`` does not name."""
    transform: Mapping[str, str] = field(default_factory=dict)
    abundance_transform: str = "none"

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "Choices":
        """Choices from keyword arguments, with single values put into their lists and tables."""
        known = [choice.name for choice in fields(cls)]
        values: dict[str, Any] = {}
        for name, value in given.items():
            check_choice(name, known, "reading choice")
            if value is None:
                continue
            if name in _BY_TABLE:
                value = value if isinstance(value, Mapping) else dict.fromkeys(_BARE.get(name, TABLES), value)
                value = {check_choice(table, TABLES, "table"): one for table, one in value.items()}
            elif name in _LISTS:
                if not (np.isscalar(value) or np.iterable(value)):
                    raise InputError(f"{name} must be a name or a list of names, not {type(value).__name__}.")
                value = [value] if np.isscalar(value) else list(value)  # type: ignore[arg-type]
                value = value if name in ("missing", "key_columns") else [str(one) for one in value]
            elif name == "transform" and not isinstance(value, Mapping):
                raise InputError('Give transform by column, as in transform={"height": "log"}.')
            elif name == "log" and isinstance(value, str | list | tuple):
                raise InputError(
                    'log is True or False. For some traits only, give transform={"height": "log"}.'
                )
            entries = (
                value.values() if name in (*_BY_TABLE, "transform") else value if name in _LISTS else [value]
            )
            for one in entries:
                if name in _FLAGS:
                    check_flag(one, name)
                elif not np.isscalar(one):
                    raise InputError(f"{name} takes a name or a number, not {type(one).__name__}.")
            if name == "delimiter":
                names = {sign: word for word, sign in DELIMITERS.items()}
                value = {table: names.get(one, one) for table, one in value.items()}
            for one in value.values() if isinstance(value, Mapping) else [value]:
                if name in _VALID:
                    check_choice(one, _VALID[name], name)
                if name in ("header_row", "tree_number") and not (isinstance(one, int) and one >= 0):
                    raise InputError(f"{name} must be a whole number of at least 0, not {one!r}.")
            values[name] = value
        if len(values.get("key_columns", ())) not in (0, 2):
            raise InputError("key_columns names two columns of the key table.")
        return cls(**values)
