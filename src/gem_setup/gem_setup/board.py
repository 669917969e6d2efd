"""The printed ChArUco board, and finding it in a picture."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from gem_core.values import Array

SQUARES = (7, 5)
SQUARE = 0.038  # As printed at full size. It fits A4 and US Letter.
LEAST_CORNERS = 8
_BOARD = cv2.aruco.CharucoBoard(SQUARES, 1.0, 0.75, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))


def corners(square: float) -> Array:
    """(N, 3) inner corners by their ids, about the board's middle, with z out of its face."""
    placed: Array = (
        np.array(_BOARD.getChessboardCorners(), float).reshape(-1, 3) - np.array([*SQUARES, 0]) / 2
    ) * (square, -square, 0)
    return placed


def picture(pixels_a_square: int) -> Array:
    """The pattern, with no margin."""
    return np.array(_BOARD.generateImage((SQUARES[0] * pixels_a_square, SQUARES[1] * pixels_a_square)))


def write(path: Path) -> None:
    """An A4 page, which must be printed without scaling."""
    pattern, page = Image.fromarray(picture(round(SQUARE * 1e4))), Image.new("L", (2970, 2100), 255)
    page.paste(pattern, ((page.width - pattern.width) // 2, (page.height - pattern.height) // 2))
    page.convert("1").save(path, "PDF", resolution=254)


def find(color: Array) -> dict[int, tuple[float, float]]:
    """The pixel of each corner that is seen, by its id. It is empty if too few are."""
    pixels, ids, *_ = cv2.aruco.CharucoDetector(_BOARD).detectBoard(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY))
    if ids is None or len(ids) < LEAST_CORNERS:
        return {}
    return {
        key: (u, v) for key, (u, v) in zip(ids.ravel().tolist(), pixels.reshape(-1, 2).tolist(), strict=True)
    }
