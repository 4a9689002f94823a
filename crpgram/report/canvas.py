"""Figures that show themselves in a notebook. Importing this imports matplotlib."""

from __future__ import annotations

import io

from matplotlib.figure import Figure


class Canvas(Figure):
    """A notebook draws an ordinary figure only if pyplot is in use."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()
