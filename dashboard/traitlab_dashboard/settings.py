"""A page's state: Param parameters that turn into plain data and back."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import panel as pn
import param

from traitlab.errors import InputError, check_choice
from traitlab.parameters import Choice, Number


class Stops(param.Number):
    """A number whose slider has uneven stops, for values that span orders of magnitude."""

    __slots__ = ["stops"]

    def __init__(self, default: float, *, stops: Sequence[float], **options: Any) -> None:
        super().__init__(default, **options)
        self.stops = tuple(stops)


def _named(description: Number | Choice) -> dict[str, str]:
    label = f"{description.label} ({description.symbol})" if description.symbol else description.label
    return {"label": label, "doc": description.help}


def slider(
    description: Number,
    default: float,
    span: tuple[float, float],
    step: float = 1,
    *,
    most: float | None = None,
) -> param.Number:
    """A setting whose slider covers ``span``. A link may go beyond that, but never beyond ``most``."""
    kind = param.Integer if description.whole else param.Number
    bounds = (description.low, description.high if most is None else most)
    return kind(default, bounds=bounds, softbounds=span, step=step, **_named(description))


def stops(description: Number, default: float, values: Sequence[float]) -> Stops:
    return Stops(default, stops=values, bounds=(description.low, description.high), **_named(description))


def choice(description: Choice, default: str) -> param.Selector:
    options = {plain: name for name, plain in description.options.items()}
    return param.Selector(default=default, objects=options, **_named(description))


def seed() -> param.Integer:
    exact_in_a_browser = 2**53 - 1
    return param.Integer(
        1, bounds=(0, exact_in_a_browser), label="Seed", doc="The same seed always gives the same numbers."
    )


class Settings(param.Parameterized):
    """Everything that a link restores. The bounds are also the limits that no link can pass."""

    groups: ClassVar[Mapping[str, Sequence[str]]] = {}
    """The controls in order. The group named "" is always open; the others are folded away."""

    def applies(self, name: str) -> bool:
        """Whether a setting has any effect just now. Its control is hidden while it has none."""
        return True

    @classmethod
    def names(cls) -> list[str]:
        return [name for name in cls.param if name != "name"]

    def to_mapping(self) -> dict[str, Any]:
        """The settings that apply just now."""
        return {name: getattr(self, name) for name in self.names() if self.applies(name)}

    def apply(self, values: Mapping[str, Any]) -> list[str]:
        """Take every usable value, typed or as a link's text, and return a sentence for each other one."""
        problems = []
        # Held, or Panel and Bokeh each send their own changes, and a plot can be named before it arrives.
        with pn.io.hold(), param.parameterized.batch_call_watchers(self):
            usable = self.consequences(values)
            for name, value in values.items():
                try:
                    usable[name] = _parse(self.param[check_choice(name, self.names(), "setting")], value)
                except InputError as error:
                    problems.append(str(error))
            self.param.update(**usable)
        return problems

    def consequences(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Other settings that these unchecked values bring with them, unless they name those too."""
        return {}


def _parse(setting: param.Parameter, value: Any) -> Any:
    if isinstance(setting, param.Selector):
        options = {str(option): option for option in setting.objects}
        if not isinstance(setting, param.ListSelector):
            return options[check_choice(str(value), options, setting.name)]
        items = filter(None, value.split(",")) if isinstance(value, str) else value
        return [options[check_choice(item, options, setting.name)] for item in dict.fromkeys(items)]
    if isinstance(setting, param.Boolean):
        return check_choice(str(value), ("True", "False"), f"{setting.name} value") == "True"
    if isinstance(setting, param.Number):
        low, high = setting.bounds
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = value
        allowed = Number(label="", help="", low=low, high=high, whole=isinstance(setting, param.Integer))
        return allowed.check(setting.name, number)
    return str(value)
