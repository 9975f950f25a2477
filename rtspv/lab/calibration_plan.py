"""The calls that a calibration is fitted to, under conditions that make impostors look their best."""

import dataclasses
from typing import NamedTuple

import numpy as np

from rtspv.errors import OptionError
from rtspv.lab.codecs import through
from rtspv.lab.conditions import AS_RECORDED, Condition, noisy, on_the_line, then, white
from rtspv.lab.degrade import Surroundings, telephone
from rtspv.lab.trials import Trials

LEAST_PAIRS, LEAST_TRUE_CALLS = 300, 30
_CALL_SECONDS, _LONG_CALL_SECONDS, _ENROL_SECONDS = 12, 80, 30


class Group(NamedTuple):
    """Trials, and the conditions to run them in."""

    trials: Trials
    conditions: list[Condition]
    watched: bool = False  # also as continuous calls


def plan(calls: Trials, surroundings: Surroundings, impostors: Trials | None = None) -> list[Group]:
    """`impostors` have only false claims, among people who shared a microphone."""
    sharing = [impostors] if impostors else []
    check_enough(calls, *sharing)

    def in_room(number: int) -> Condition:
        def room(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            return surroundings.channel(samples, number)

        treatment = then(room, noisy(lambda length, rng: surroundings.noise(length, rng, number), 20))
        return Condition(f"all in room {number}", treatment, treatment)

    one_line = Condition("all on one line", on_the_line, on_the_line)
    shared = [AS_RECORDED, one_line, Condition("noise at 5 dB", noisy(surroundings.noise, 5))]
    varied = [
        Condition("on the line", on_the_line),
        Condition("white noise at 5 dB", noisy(white, 5)),
        Condition("another line and room", lambda samples, rng: surroundings.degrade(samples, rng, 0)),
        Condition("noise at -5 dB", noisy(surroundings.noise, -5)),
        Condition("noise at 15 dB", noisy(surroundings.noise, 15)),
        Condition("babble at -5 dB", noisy(surroundings.babble, -5)),
        Condition("babble at 5 dB", noisy(surroundings.babble, 5)),
        in_room(1),
        second_room := in_room(2),
        Condition("all in room 2, in noise", then(second_room.test, noisy(white, 5)), second_room.enrolment),
    ]
    short = calls.cut(_ENROL_SECONDS, _CALL_SECONDS)
    mobile = short.treated(lambda samples: through("celp", telephone(samples)))
    return [
        Group(short, shared + varied),
        Group(calls.joined().cut(None, _LONG_CALL_SECONDS), [AS_RECORDED, one_line]),
        Group(calls.cut(_ENROL_SECONDS, _LONG_CALL_SECONDS), [AS_RECORDED, *varied[:2]], watched=True),
        Group(short.treated(lambda samples: through("opus", samples)), [Condition("all on one new codec")]),
        *(Group(trials.cut(_ENROL_SECONDS, 30), shared) for trials in sharing),
        Group(mobile, [Condition("all on a mobile line")]),
        Group(dataclasses.replace(mobile, enrolments=short.enrolments), [Condition("on a mobile line")]),
        # Else only babble has much speech at a low SNR, and the fit learns that such calls tell nothing.
        Group(calls.cut(_ENROL_SECONDS, _LONG_CALL_SECONDS), [Condition("white noise at -5 dB", noisy(white, -5))]),
    ]


def check_enough(calls: Trials, *impostors: Trials) -> None:
    pairs = sum(len(trials.impostor_pairs()) for trials in (calls, *impostors))
    true_calls = sum(any(test.claims.values()) for test in calls.tests)
    if pairs < LEAST_PAIRS or true_calls < LEAST_TRUE_CALLS:
        raise OptionError(
            f"too few to calibrate on: {pairs} pairs of speakers and {true_calls} true calls, where {LEAST_PAIRS} and "
            f"{LEAST_TRUE_CALLS} are needed; give about 40 speakers with three recordings each"
        )
