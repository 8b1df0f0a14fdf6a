"""The abundance table as a heat map, with sites and species in order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from bokeh.models import Image, LinearColorMapper, Range1d
from bokeh.palettes import Viridis256

from traitlab_dashboard.plots.base import Plot, set_range, source


@dataclass(frozen=True, kw_only=True)
class TableData:
    """``abundance`` (sites × species) is already in the order to draw."""

    abundance: pd.DataFrame
    site_order: str
    species_order: str


class AbundanceTable(Plot[TableData]):
    def __init__(self) -> None:
        super().__init__(x_range=Range1d(0, 1), y_range=Range1d(0, 1))
        self._image = source("image", "sites", "species")
        colours = LinearColorMapper(palette=Viridis256[::8], low=0, high=255)
        self.add(
            self._image, Image(image="image", x=0.5, y=0.5, dw="sites", dh="species", color_mapper=colours)
        )

    def draw(self, data: TableData) -> None:
        sites, species = data.abundance.shape
        logged = np.log1p(data.abundance.to_numpy().T)
        shades = np.ascontiguousarray(255 * logged / (logged.max() or 1), dtype=np.uint8)
        self._image.data = {"image": [shades], "sites": [sites], "species": [species]}
        set_range(self.figure.x_range, 0.5, sites + 0.5)
        set_range(self.figure.y_range, 0.5, species + 0.5)
        self.label_axes(f"Sites by {data.site_order}", f"Species by {data.species_order}")

    def tabulate(self, data: TableData) -> pd.DataFrame:
        return data.abundance.rename_axis("site")
