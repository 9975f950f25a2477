"""After an accept: is the last few seconds' speaker still the enrolled voice, and the one heard so far?"""

import math
from typing import NamedTuple

from rtspv.dsp.framing import HOP_SECONDS
from rtspv.engine.listener import Listener, Segment
from rtspv.engine.matching import Prepared

RECENT_SECONDS, CALL_SECONDS = 1.5, 30.0  # of speech, in which each memory fades to 1/e
_EARLIER_WEIGHT = 0.7
_EARLIER_LOOKS = 6  # the earlier speech changes slowly, and its voice is costly to make


class Views(NamedTuple):
    recent: Segment
    earlier: Prepared

    def scores(self, voice: Prepared) -> list[float]:
        """The call's earlier speech shares the line and the room, so it shows a change that the enrolment misses."""
        pairs = zip(self.recent.scores(voice), self.recent.scores(self.earlier), strict=True)
        return [enrolled + _EARLIER_WEIGHT * (earlier - enrolled) for enrolled, earlier in pairs]


class Watch:
    """Keeps two fading memories of the statistics. The slow one less the fast one is the earlier speech."""

    def __init__(self, listener: Listener) -> None:
        listener.closes_segments = False  # else a takeover could hide behind a change of noise
        self._listener = listener
        self._call = [evidence.take() for evidence in listener.evidence]
        self._recent = [0 * sums for sums in self._call]
        self._frames_seen, self._recent_frames = listener.speech_frames, 0.0
        self._looks = 0
        self._earlier: Prepared = []

    def look(self) -> Views | None:
        """None while there is no new speech, or too little of it."""
        listener = self._listener
        frames, self._frames_seen = listener.speech_frames - self._frames_seen, listener.speech_frames
        if not frames:
            return None
        fast, slow = (math.exp(-frames * HOP_SECONDS / memory) for memory in (RECENT_SECONDS, CALL_SECONDS))
        self._recent_frames = fast * self._recent_frames + frames
        for evidence, recent, call in zip(listener.evidence, self._recent, self._call, strict=True):
            taken = evidence.take()
            for memory, kept in ((recent, fast), (call, slow)):
                memory *= kept
                memory += taken
        if self._recent_frames * HOP_SECONDS < RECENT_SECONDS * 0.75:
            return None
        if self._looks % _EARLIER_LOOKS == 0:
            self._earlier = listener.as_voice(
                [call - recent for call, recent in zip(self._call, self._recent, strict=True)]
            )
        self._looks += 1
        return Views(listener.summarise(self._recent, self._recent_frames), self._earlier)
