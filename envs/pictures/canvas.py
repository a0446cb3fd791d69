"""Shapes in a drawing's own units, with y upwards, scaled to fit one size of picture."""

from __future__ import annotations

import textwrap
from functools import lru_cache
from typing import Any

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 640, 368  # multiples of 16, as video encoders want

INK, PAPER, GREY, PALE = "#26323c", "#ffffff", "#8d99a3", "#dde3e8"
BLUE, GREEN, AMBER, RED = "#3b7dc4", "#3d9a5b", "#f0a92e", "#d2452f"

_FINE = 2  # drawn this much larger, and shrunk to smooth the edges
_MARGIN, _CAPTION, _SMALLEST_TEXT = 12, 30, 7  # pixels

Point = tuple[float, float]


class Canvas:
    def __init__(self) -> None:
        self._image = Image.new("RGB", (WIDTH * _FINE, HEIGHT * _FINE), PAPER)
        self._draw = ImageDraw.Draw(self._image)
        self.fit(1, 1)

    def fit(self, width: float, height: float) -> None:
        """Centres the area from (0, 0) to (width, height)."""
        room = WIDTH - 2 * _MARGIN, HEIGHT - 2 * _MARGIN - _CAPTION
        self._scale = _FINE * min(room[0] / width, room[1] / height)
        self._left = (_FINE * WIDTH - self._scale * width) / 2
        self._bottom = (_FINE * (HEIGHT - _CAPTION) + self._scale * height) / 2

    def box(self, centre: Point, width: float, height: float, colour: str) -> None:
        radius = int(self._scale * min(width, height) / 7)
        self._draw.rounded_rectangle(self._corners(centre, width, height), radius, colour)

    def disc(self, centre: Point, diameter: float, colour: str) -> None:
        self._draw.ellipse(self._corners(centre, diameter, diameter), colour)

    def line(self, start: Point, end: Point, width: float, colour: str) -> None:
        ends = [self._pixel(start), self._pixel(end)]
        self._draw.line(ends, colour, max(1, round(width * self._scale)))

    def label(self, centre: Point, text: str, height: float, colour: str = INK) -> None:
        """Left out if it would be too small to read."""
        if (size := round(height * self._scale)) >= _SMALLEST_TEXT * _FINE:
            self._draw.text(self._pixel(centre), text, colour, _font(size), "mm")

    def car(self, centre: Point, length: float, colour: str) -> None:
        x, y = centre
        self.box((x, y + 0.2 * length), 0.55 * length, 0.4 * length, colour)
        self.box(centre, length, 0.34 * length, colour)
        for side in (-0.28, 0.28):
            self.disc((x + side * length, y - 0.18 * length), 0.26 * length, INK)

    def page(self, text: str) -> None:
        """Fills the picture with text, as large as fits."""
        for size in (18, 14, 11, 9):
            columns, rows = int(WIDTH / (0.58 * size)), (HEIGHT - _CAPTION - _MARGIN) // (size + 4)
            lines = [part for line in text.splitlines() for part in textwrap.wrap(line, columns)]
            if len(lines) <= rows:
                break
        else:
            lines[rows - 1 :] = [f"... and {len(lines) - rows + 1:,} more lines"]
        for row, line in enumerate(lines):
            corner = _FINE * _MARGIN, _FINE * (_MARGIN + row * (size + 4))
            self._draw.text(corner, line, INK, _font(_FINE * size))

    def finished(self, caption: str) -> Image.Image:
        centre = _FINE * WIDTH / 2, _FINE * (HEIGHT - _CAPTION * 0.6)
        self._draw.text(centre, caption, INK, _font(_FINE * 16), "mm")
        return self._image.reduce(_FINE)

    def _pixel(self, point: Point) -> Point:
        return self._left + self._scale * point[0], self._bottom - self._scale * point[1]

    def _corners(self, centre: Point, width: float, height: float) -> tuple[int, int, int, int]:
        x, y = self._pixel(centre)
        across, up = self._scale * width / 2, self._scale * height / 2
        return round(x - across), round(y - up), round(x + across), round(y + up)


@lru_cache(32)
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
