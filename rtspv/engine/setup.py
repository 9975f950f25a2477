"""A model, loaded for one choice of enhancer, scorers and matching."""

import math
import os
from collections.abc import Iterable
from typing import Any

from rtspv.dsp.decode import FLOAT32
from rtspv.dsp.enhancers import find_enhancer
from rtspv.engine.listener import Listener, Segment
from rtspv.engine.matching import Matcher, Prepared
from rtspv.engine.voice import Voice
from rtspv.errors import ModelError
from rtspv.models.bundle import Bundle, Choice
from rtspv.models.calibration import Calibration, Quality
from rtspv.models.noise_grid import NoiseGrid


class Setup:
    def __init__(self, bundle: Bundle, choice: Choice) -> None:
        find_enhancer(choice.enhancer)
        try:
            # A file's name is known only once it is loaded, and a calibration's rows are in the names' order.
            loaded = {
                scorer.name: scorer for scorer in (bundle.scorer(name, choice.enhancer) for name in choice.scorers)
            }
            scorers = [loaded[name] for name in sorted(loaded)]
            self.matcher = Matcher(bundle.hash, choice.enhancer, scorers, NoiseGrid(bundle.part("noise")))
        except (KeyError, ValueError, TypeError) as error:
            raise ModelError(f"{bundle} is damaged: {error!r}") from error
        self.model, self.choice = bundle.hash, choice._replace(scorers=tuple(sorted(loaded)))
        self.calibration = bundle.calibrations.get(str(self.choice))
        self.is_heavy = any(scorer.is_heavy for scorer in scorers)

    def thresholds(self, false_accept: float, voices: int = 1) -> tuple[float, float]:
        return self.calibration.thresholds(false_accept, voices) if self.calibration else (-math.inf, math.inf)

    def llr(self, segment: Segment, voice: Prepared) -> float:
        return ratio(self.calibration, segment.scores(voice), segment.quality)

    def score(self, voices: Iterable[Voice], chunks: Iterable[bytes], rate: int) -> list[float]:
        """Each voice's ratio over a whole call, given as float32 samples."""
        segments = Listener(self.matcher, self.choice.match_noise, rate, FLOAT32).hear_all(chunks)
        return [self.whole_llr(segments, voice) for voice in voices]

    def whole_llr(self, segments: list[Segment], voice: Voice) -> float:
        """The ratio of a call's segments together, each against the voice in its own noise."""
        tally = Tally()
        for segment in segments:
            tally.add(self.llr(segment, self.matcher.matched(voice, segment.cell)), segment.quality.speech_seconds)
        return tally.with_open(0.0, 0.0)


def load_setup(model: str | os.PathLike[str] | None = None, **choices: Any) -> Setup:
    bundle = Bundle(model)
    return Setup(bundle, bundle.choose(**choices))


def ratio(calibration: Calibration | None, scores: Iterable[Any], quality: Quality) -> Any:
    """From a number or an array for each scorer. Uncalibrated it is their sum, which only ranks voices."""
    return calibration.llr(scores, quality) if calibration else sum(scores)


class Tally:
    """A call's ratio is the mean of its segments', by their speech. They share a voice, so a sum would overstate."""

    def __init__(self) -> None:
        self._weighted = self._seconds = 0.0

    def add(self, llr: float, seconds: float) -> None:
        self._weighted += llr * seconds
        self._seconds += seconds

    def with_open(self, llr: float, seconds: float) -> float:
        return (self._weighted + llr * seconds) / (self._seconds + seconds) if self._seconds + seconds else 0.0
