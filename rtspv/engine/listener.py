"""What is heard in a call, whoever claims to be speaking: the scorers' statistics and the noise to match."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rtspv.dsp.framing import HOP_SECONDS
from rtspv.dsp.front_end import FrontEnd
from rtspv.dsp.jit import boxed, new_state
from rtspv.dsp.vectors import dot
from rtspv.engine.matching import Matcher, Prepared
from rtspv.models.calibration import MIN_SPEECH_SECONDS, Quality
from rtspv.models.noise_grid import CLEAN, NOISE_READING, read_noise

MATCH_LOOKS = 2  # a match counts this long after it is asked for, however soon it is ready
_FIRST_MATCH_FRAMES = 40  # of speech; fewer say little of its level
_WORTH_MATCHING_DB = 1.5
_LEAST_WAIT_LOOKS, _MOST_WAIT_LOOKS = 4, 32  # between matches; it doubles while the noise stays the same


class Segment(NamedTuple):
    """The speech heard in one noise: a vector for each scorer, and the cell to match voices to."""

    vectors: list[np.ndarray]
    cell: int
    quality: Quality

    def scores(self, voice: Prepared) -> list[float]:
        return [float(dot(vector, other)) for vector, other in zip(self.vectors, voice, strict=True)]


class Listener:
    def __init__(self, matcher: Matcher, match_noise: bool, rate: int, encoding: int) -> None:
        self.front = FrontEnd(matcher.enhancer, rate, encoding)
        self.evidence = [scorer.listen() for scorer in matcher.scorers]
        self.looks = self.speech_frames = 0
        self.snr_db = 0.0
        self.cell = self.wanted = CLEAN  # the one that counts now, and the one that will
        self.closes_segments = True
        self._scorers, self._grid, self._match_noise = matcher.scorers, matcher.grid, match_noise
        reading = new_state(NOISE_READING)
        self._reading = boxed(reading), boxed(self.front.state), self._grid.signatures, self._grid.floor
        self._distances, self._gate = reading["distances"], self.front.state["gate"]
        self._segment_frames = self._due_look = self._next_request_look = 0
        self._wait_looks, self._ended = _LEAST_WAIT_LOOKS, False

    @property
    def speech_seconds(self) -> float:
        return self.speech_frames * HOP_SECONDS

    @property
    def may_decide(self) -> bool:
        """Not on a moment of speech, nor on what slips through the gate amid music or birdsong."""
        return self.speech_seconds >= MIN_SPEECH_SECONDS and not self._gate["wary"]

    def look(self, last: bool = False) -> Segment | None:
        """Take in the frames up to a look, or to the call's end. If the noise has changed, close a segment."""
        frames = self.front.flush() if last else self.front.released()
        self.looks += 1
        if last or self.looks == self._due_look:
            self.cell = self.wanted
        count, samples, self._ended = len(frames), self.front.samples(), last
        self.speech_frames += count
        self._segment_frames += count
        for evidence in self.evidence:
            evidence.accumulate(frames, samples)
        if self.speech_frames == 0 or not (count or last):
            return None

        closed = None
        nearest, snr_db, changed = read_noise(*self._reading)
        if changed and not last:
            closed = self._close()
        self.snr_db = snr_db
        if self._match_noise and (last or self._may_request()):
            self._request(nearest)
            if last:
                self.cell = self.wanted
        return closed

    def hear_all(self, chunks: Iterable[bytes]) -> list[Segment]:
        """Take a whole call, and give all its segments."""
        closed = [segment for data in chunks for _ in self.front.looks(data) if (segment := self.look())]
        self.look(last=True)
        return [*closed, self.segment()]

    def segment(self, closing: bool = False) -> Segment:
        """The open segment."""
        sums = [evidence.sums(closing or self._ended) for evidence in self.evidence]
        return self.summarise(sums, self._segment_frames)

    def summarise(self, sums: Sequence[np.ndarray], frames: float) -> Segment:
        vectors = [scorer.embed(each, self.cell) for scorer, each in zip(self._scorers, sums, strict=True)]
        return Segment(vectors, self.cell, Quality(frames * HOP_SECONDS, self.snr_db, self._distances.item(self.cell)))

    def as_voice(self, sums: Sequence[np.ndarray]) -> Prepared:
        """Speech of this call, made ready to score other speech against."""
        return [scorer.prepare(each, self.cell, None) for scorer, each in zip(self._scorers, sums, strict=True)]

    def _close(self) -> Segment | None:
        self._wait_looks, self._next_request_look = _LEAST_WAIT_LOOKS, self._due_look
        if not self.closes_segments:
            return None
        closed = self.segment(closing=True)
        self.evidence = [scorer.listen() for scorer in self._scorers]
        self._segment_frames = 0
        self.front.forget_speech()
        return closed

    def _may_request(self) -> bool:
        return self.looks >= self._next_request_look and self.speech_frames >= _FIRST_MATCH_FRAMES

    def _request(self, cell: int) -> None:
        if self._distances.item(self.wanted) - self._distances.item(cell) > _WORTH_MATCHING_DB:
            self.wanted, self._due_look = cell, self.looks + MATCH_LOOKS
            self._next_request_look = self.looks + self._wait_looks
            self._wait_looks = min(2 * self._wait_looks, _MOST_WAIT_LOOKS)
