"""The sweeps that come with Traitlab, the papers' figures among them. Each is a file in assets/sweeps."""

from functools import cache
from typing import NamedTuple

from traitlab.assets import asset_path
from traitlab.errors import check_choice
from traitlab.studies.spec import SweepSpec, parse_toml


class Preset(NamedTuple):
    title: str
    about: str
    measure: str
    """The measure to show first; empty for the usual one."""
    toml: str


@cache
def presets() -> dict[str, Preset]:
    """The presets by name."""
    found = {}
    for path in sorted(asset_path("sweeps").glob("*.toml"), key=lambda path: path.stem):
        text = path.read_text(encoding="utf-8")
        values = parse_toml(text, f"preset {path.name}")
        found[path.stem] = Preset(
            values.get("title", path.stem), values.get("about", ""), values.get("measure", ""), text
        )
    return found


def preset_spec(name: str) -> SweepSpec:
    """A preset's spec, such as "ter-braak-figure-1". `dataclasses.replace` makes a variant of it."""
    return SweepSpec.from_toml(presets()[check_choice(name, presets(), "preset")].toml)
