"""Where the bundled examples, lessons and sweep presets are."""

from importlib.resources import files
from pathlib import Path


def asset_path(*parts: str) -> Path:
    """A path under ``assets``: the checkout's own folder, so that edits show, or the installed copy."""
    engine = Path(__file__).resolve().parents[1]
    root = (
        engine.parent / "assets"
        if engine.name == "engine"
        else Path(str(files("traitlab_assets") / "examples")).parent
    )
    return root.joinpath(*parts)
