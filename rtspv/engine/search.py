"""One call's search among all stored voices."""

import math

import numpy as np

from rtspv.engine.call import Call
from rtspv.engine.listener import Segment
from rtspv.engine.result import Candidate, Reason, Verdict
from rtspv.engine.setup import Setup
from rtspv.engine.stored import Voices, keep_profiles
from rtspv.engine.voice import Voice
from rtspv.errors import UnknownSpeakerError

SHORTLIST = 5
_SETTLED_SECONDS = 5  # of speech; until then a true voice's ratio may still be low


class Search(Call):
    """Made by `Verifier.search`. Stored vectors pick the best few voices, and only those are matched."""

    def __init__(
        self, setup: Setup, store: Voices, false_accept: float, rate: int, encoding: str | None, max_seconds: float
    ) -> None:
        super().__init__(setup, rate, encoding, max_seconds)
        scorers = setup.matcher.scorers
        self._store = store
        self._screen = min(range(len(scorers)), key=lambda number: scorers[number].dimensions)
        self._shortlist: dict[str, Voice] = {}
        vectors = self._stored_vectors(setup.matcher.profile_keys[self._screen])
        self._names = list(vectors)
        self._matrix = np.array(list(vectors.values()), np.float32).reshape(-1, scorers[self._screen].dimensions)
        self._closed: list[Segment] = []
        self.thresholds = setup.thresholds(false_accept, len(self._names))
        self._too_many = setup.calibration is not None and math.isinf(self.thresholds[1])
        if self._too_many:
            self.thresholds = -math.inf, math.inf
        self._announce(0.0, (Verdict.UNDECIDED, Reason.NO_SPEECH), 0.0, None)

    def _stored_vectors(self, key: str) -> dict[str, np.ndarray]:
        """Voices stored under another model get their vectors now, once."""
        vectors = self._store.profiles(key)
        for name in self._store.names():
            if name not in vectors and (voice := self._load(name)):
                keep_profiles(self._setup, self._store, voice)
                vectors[name] = voice.profiles[key]
        return vectors

    def _load(self, name: str) -> Voice | None:
        try:
            return self._store.load(name)
        except UnknownSpeakerError:  # removed since the search began
            return None

    def _judge(self, closed: Segment | None, seconds: float) -> None:
        if closed:
            self._closed.append(closed)
        candidates = self._rank([*self._closed, self._listener.segment()]) if self._listener.speech_frames else ()
        llr = candidates[0].llr if candidates else 0.0
        reject, accept = self.thresholds
        if self._listener.speech_seconds >= _SETTLED_SECONDS:  # the ratio for "one of them" is the best's share
            reject = min(reject + math.log(max(len(self._names), 1)), accept)
        verdict, reason = self._verdict(llr, (reject, accept))
        if verdict is Verdict.REJECT or not self._names:
            verdict, reason = Verdict.REJECT, Reason.NOBODY
        elif self._too_many and candidates:
            reason = Reason.TOO_MANY_VOICES
        speaker = candidates[0].speaker if verdict is Verdict.ACCEPT else None
        if speaker and not self._still_stored(speaker):
            del self._shortlist[speaker]
            self._judge(None, seconds)
            return
        self._announce(seconds, (verdict, reason), llr, speaker, candidates=candidates)

    def _still_stored(self, name: str) -> bool:
        voice = self._load(name)
        return voice is not None and voice.digest == self._shortlist[name].digest

    def _rank(self, segments: list[Segment]) -> tuple[Candidate, ...]:
        heard = sum(each.vectors[self._screen] * np.float32(each.quality.speech_seconds) for each in segments)
        names = [self._names[row] for row in np.argsort(-(self._matrix @ heard))[:SHORTLIST]]
        self._shortlist = {name: voice for name in names if (voice := self._shortlist.get(name) or self._load(name))}
        candidates = [
            Candidate(name, self._setup.whole_llr(segments, voice)) for name, voice in self._shortlist.items()
        ]
        return tuple(sorted(candidates, key=lambda candidate: -candidate.llr))
