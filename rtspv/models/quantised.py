"""Matrices kept as int8 rows, each with its own step. They are read once a use, so their size is their cost."""

from collections.abc import Mapping

import numpy as np

from rtspv.dsp.jit import kernel
from rtspv.dsp.vectors import dot
from rtspv.models.scorer import shaped

f32 = np.float32


def quantise(rows: np.ndarray) -> dict[str, np.ndarray]:
    steps = np.abs(rows).max(axis=1, initial=1e-20) / 127
    return {"directions": np.rint(rows / steps[:, None]).astype(np.int8, order="C"), "steps": steps.astype(np.float32)}


def no_rows(width: int) -> dict[str, np.ndarray]:
    return quantise(np.empty((0, width)))


def rows_of(part: Mapping[str, np.ndarray], width: int) -> tuple[np.ndarray, np.ndarray]:
    """The directions and steps that `quantise` made."""
    return shaped(part["directions"], len(part["steps"]), width), part["steps"]


@kernel
def combine(directions: np.ndarray, steps: np.ndarray, amounts: np.ndarray, vector: np.ndarray) -> None:
    """Add an amount of each row to `vector`, four rows for each time that it is read and written."""
    grouped = len(directions) // 4 * 4
    for row in range(0, grouped, 4):
        a, b = amounts[row] * steps[row], amounts[row + 1] * steps[row + 1]
        c, d = amounts[row + 2] * steps[row + 2], amounts[row + 3] * steps[row + 3]
        rows = directions[row : row + 4]
        for i in range(len(vector)):
            vector[i] += a * f32(rows[0, i]) + b * f32(rows[1, i]) + c * f32(rows[2, i]) + d * f32(rows[3, i])
    for row in range(grouped, len(directions)):
        _add(directions[row], amounts[row] * steps[row], vector)


@kernel
def project(directions: np.ndarray, steps: np.ndarray, vector: np.ndarray, amounts: np.ndarray) -> None:
    for row in range(len(directions)):
        amounts[row] = dot(directions[row], vector) * steps[row]


@kernel
def remove(directions: np.ndarray, steps: np.ndarray, share: np.float32, vector: np.ndarray) -> None:
    """Project a share of the orthonormal rows out of `vector`."""
    for row in range(len(directions)):
        _add(directions[row], -share * dot(directions[row], vector) * steps[row] * steps[row], vector)


@kernel
def _add(row: np.ndarray, amount: np.float32, vector: np.ndarray) -> None:
    for i in range(len(vector)):
        vector[i] += amount * f32(row[i])
