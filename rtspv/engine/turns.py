"""Do two people take turns in an enrolment? Split its speech into the two most unlike parts, and compare them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rtspv.dsp.framing import HOP_SECONDS
from rtspv.dsp.front_end import FrontEnd
from rtspv.engine.listener import Segment
from rtspv.engine.matching import Matcher
from rtspv.models.calibration import Quality
from rtspv.models.noise_grid import CLEAN

_WINDOW_FRAMES = 72  # about a second: most fall within one person's turn
_LEAST_PART_WINDOWS, _LEAST_PART_SHARE = 3, 0.2


class Window(NamedTuple):
    sums: list[np.ndarray]  # for each scorer
    frames: int
    snr_db: float


def windows_of(matcher: Matcher, data: bytes, rate: int) -> list[Window]:
    front, evidence = FrontEnd(matcher.enhancer, rate), [scorer.listen() for scorer in matcher.scorers]
    windows, heard = [], 0
    for frames in front.all_frames(data):
        heard += len(frames)
        for each in evidence:
            each.accumulate(frames, front.samples())
        if heard >= _WINDOW_FRAMES:
            windows.append(Window([each.take() for each in evidence], heard, front.snr_db))
            heard = 0
    return windows


def compare_parts(matcher: Matcher, windows: Sequence[Window]) -> tuple[list[float], Quality] | None:
    """The smaller part's scores against the larger. None if there is too little speech to split."""
    least = max(_LEAST_PART_WINDOWS, int(_LEAST_PART_SHARE * len(windows)))
    if len(windows) < 2 * least:
        return None
    vectors = np.array([np.concatenate(_heard(matcher, [window]).vectors) for window in windows])
    vectors -= vectors.mean(axis=0)
    likeness = vectors @ vectors.T
    np.fill_diagonal(likeness, 0)
    along = np.linalg.eigh(likeness)[1][:, -1]
    ordered = [windows[number] for number in np.argsort(along)]
    cut = np.clip(np.count_nonzero(along < 0), least, len(windows) - least)
    smaller, larger = sorted([ordered[:cut], ordered[cut:]], key=len)
    voice = [scorer.prepare(sums, CLEAN, None) for scorer, sums in zip(matcher.scorers, _total(larger), strict=True)]
    call = _heard(matcher, smaller)
    return call.scores(voice), call.quality


def _total(windows: Sequence[Window]) -> list[np.ndarray]:
    return [np.sum(sums, axis=0) for sums in zip(*(window.sums for window in windows), strict=True)]


def _heard(matcher: Matcher, windows: Sequence[Window]) -> Segment:
    vectors = [scorer.embed(sums, CLEAN) for scorer, sums in zip(matcher.scorers, _total(windows), strict=True)]
    seconds = sum(window.frames for window in windows) * HOP_SECONDS
    return Segment(vectors, CLEAN, Quality(seconds, float(np.mean([window.snr_db for window in windows])), 0))
