"""The one exception with which Traitlab refuses input, and the wording that refusals share."""

import difflib
from collections.abc import Collection, Iterable


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names it and the likely fix."""


def check_type(value: object, kind: type, name: str, hint: str) -> None:
    """Refuse an argument of another type. ``hint`` says how to make the right one."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be a {kind.__name__}, not {type(value).__name__}: {hint}.")


def check_flag(value: object, name: str) -> bool:
    """Refuse all but True and False: a list of names, or the text "no", would otherwise count as true."""
    if type(value).__name__ not in ("bool", "bool_"):  # NumPy's too, without importing it.
        raise InputError(f"{name} must be True or False, not {type(value).__name__}.")
    return bool(value)


def listing(names: Iterable[object], *, most: int = 5) -> str:
    """Quote the first few names: ``'a', 'b' and 3 more``."""
    quoted = [repr(str(name)) for name in names]
    shown = ", ".join(quoted[:most])
    return shown if len(quoted) <= most else f"{shown} and {len(quoted) - most} more"


def nearest(name: object, valid: Iterable[object]) -> str | None:
    """The valid name that looks most like ``name``, if any is close."""
    by_folded = {str(option).casefold(): str(option) for option in valid}
    close = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    return by_folded[close[0]] if close else None


def check_choice(name: object, valid: Collection[str], what: str) -> str:
    """Return ``name`` if it is valid; otherwise refuse it and suggest the nearest valid one."""
    if isinstance(name, str) and name in valid:
        return name
    guess = nearest(name, valid)
    hint = f" Did you mean {guess!r}?" if guess else ""
    raise InputError(f"There is no {what} {str(name)!r}.{hint} Choose from {listing(valid, most=12)}.")


def check_choices(names: object, valid: Collection[str], what: str) -> tuple[str, ...]:
    """One name or several, each checked by `check_choice`, without repeats."""
    wanted = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not wanted:
        raise InputError(f"Name at least one {what}: {listing(valid, most=12)}.")
    return tuple(dict.fromkeys(check_choice(name, valid, what) for name in wanted))
