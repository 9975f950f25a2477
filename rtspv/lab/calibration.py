"""Fits the ratio and its thresholds to whole calls."""

import dataclasses
import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from rtspv.engine.enrollment import LEAST_SNR_DB
from rtspv.engine.setup import Setup
from rtspv.errors import OptionError
from rtspv.lab.calibration_plan import LEAST_TRUE_CALLS, Group
from rtspv.lab.traces import Trace, Tracer
from rtspv.lab.workers import Report
from rtspv.limits import FALSE_ACCEPT
from rtspv.models.calibration import MIN_SPEECH_SECONDS, Calibration

RATES = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
# Thresholds aim below the promise, because other voices and lines will differ from these.
OVERALL_SHARE, WORST_SHARE = 0.7, 1.5  # of the false-accept rate: over all conditions, and in any one
FALSE_REJECT = 0.025  # in any one condition: on 200 calls, 5% is the top of its confidence interval
TAKEOVER_ALARMS_PER_SECOND = 0.8 / 600
HONEST_ENROLMENTS_REFUSED = 0.015
SEARCH_VOICES = 20  # at the lowest false-accept rate
_LEAST_EXCEEDING = 10  # a condition's own tail counts where this many trials lie in it
_LOOKS_FITTED = 4  # of each call
_TRUE_SHARE, _RIDGE = 0.05, 2e-7

Stratum = list[Trace]  # one group of voices under one condition


def calibrate(setup: Setup, groups: list[Group], seed: int, report: Report) -> dict[str, Calibration]:
    """For the setup's choice, and for each choice that has only some of its scorers."""
    strata, choice, calibrations = list(run(setup, groups, seed, report)), setup.choice, {}
    pairs = len(set().union(*(group.trials.impostor_pairs() for group in groups)))
    for size in range(1, len(choice.scorers) + 1):
        for names in itertools.combinations(choice.scorers, size):
            numbers = list(map(choice.scorers.index, names))
            calibrations[str(choice._replace(scorers=names))] = fit(strata, numbers, pairs)
    return calibrations


def run(setup: Setup, groups: list[Group], seed: int, report: Report) -> Iterator[Stratum]:
    for trials, conditions, watched in groups:
        tracer = Tracer(setup.matcher, setup.choice.match_noise, trials, seed, report)
        for condition in conditions:
            yield list(tracer.traces(condition, watched))


def fit(strata: list[Stratum], scorers: list[int], pairs: int) -> Calibration:
    calibration = Calibration(_fit_weights(strata, scorers).tolist(), [], [], 0, 0, 0, 0)
    peaks, troughs = [], []
    for stratum in strata:
        courses = [trace.ratios(calibration, scorers) for trace in stratum]
        true = np.concatenate([trace.true for trace in stratum])
        llrs = [course.llrs[course.deciding] for course in courses]
        peaks.append(np.concatenate([each.max(axis=0, initial=-1e3) for each in llrs])[~true])
        troughs.append(np.concatenate([each.min(axis=0, initial=1e3) for each in llrs])[true])

    rates = [rate for rate in RATES if rate * pairs >= 3]  # the rule of three
    accepts = np.maximum.accumulate([_accept_threshold(peaks, rate) for rate in reversed(rates)])[::-1]
    # Under a true ratio, impostors pass a threshold higher by t at most e^-t times as often.
    rarest = rates[0] / SEARCH_VOICES, accepts[0] + math.log(SEARCH_VOICES)
    return dataclasses.replace(
        calibration,
        rates=[rarest[0], *rates],
        accepts=np.maximum([rarest[1], *accepts], 0.1).round(3).tolist(),
        reject=round(min(-0.1, *(float(np.quantile(each, FALSE_REJECT)) for each in troughs if len(each))), 3),
        takeover=round(_takeover_threshold(strata, calibration, scorers, accepts[rates.index(FALSE_ACCEPT)]), 3),
        two_voices=round(_two_voices_threshold(strata, calibration, scorers), 3),
        lowest_false_accept=rates[0],
    )


def _accept_threshold(peaks: list[np.ndarray], rate: float) -> float:
    """A condition with too few trials to show its own tail keeps its lead over the rest from a higher rate."""
    pooled = np.concatenate(peaks)
    thresholds = [np.quantile(pooled, 1 - OVERALL_SHARE * rate)]
    for stratum in filter(len, peaks):
        seen = min(max(WORST_SHARE * rate, _LEAST_EXCEEDING / len(stratum)), 0.5)
        lead = np.quantile(stratum, 1 - seen) - np.quantile(pooled, 1 - seen)
        thresholds.append(np.quantile(pooled, 1 - WORST_SHARE * rate) + lead)
    return float(max(thresholds))


def _takeover_threshold(strata: list[Stratum], calibration: Calibration, scorers: list[int], accept: float) -> float:
    """Only an accepted call is watched, and only once its recent speech is all from after the accept."""
    watched = []
    for trace in (trace for stratum in strata for trace in stratum if trace.watched):
        verdicts, times = trace.ratios(calibration, scorers).verdicts((-math.inf, accept))
        claim = trace.true.argmax()
        if verdicts[claim] and (looks := [look for look in trace.watched if look.seconds > times[claim] + 2]):
            watched.append(looks)
    lows = sorted(min(calibration.llr(look.scores[scorers], look.quality) for look in looks) for looks in watched)
    seconds = sum(looks[-1].seconds - looks[0].seconds for looks in watched)
    return float(lows[int(seconds * TAKEOVER_ALARMS_PER_SECOND)]) - 0.01 if lows else 0.0


def _two_voices_threshold(strata: list[Stratum], calibration: Calibration, scorers: list[int]) -> float:
    parts = [trace.parts for stratum in strata for trace in stratum if trace.parts]
    llrs = [
        calibration.llr(np.array(scores)[scorers], quality)
        for scores, quality in parts
        if quality.snr_db >= LEAST_SNR_DB
    ]
    return float(np.quantile(llrs, HONEST_ENROLMENTS_REFUSED)) if len(llrs) >= LEAST_TRUE_CALLS else -10.0


def _fitted_rows(stratum: Stratum, scorers: list[int], rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
    """At a few looks of each call: each score times each quality term, and which claims are true."""
    for trace in stratum:
        if looks := [look for look in trace.looks if look.quality.speech_seconds >= MIN_SPEECH_SECONDS]:
            chances = np.array([look.seconds for look in looks]) ** -0.5  # early looks decide most calls
            for number in rng.choice(len(looks), _LOOKS_FITTED, p=chances / chances.sum()):
                scores = np.vstack([looks[number].scores[scorers], np.ones(len(trace.true))])
                products = np.einsum("sv,t->vst", scores, looks[number].quality.terms())
                yield products.reshape(len(products), -1), trace.true


def _fit_weights(strata: list[Stratum], scorers: list[int]) -> np.ndarray:
    """Logistic regression, in which all strata weigh alike. True claims weigh less, to fit best where accepts are."""
    rng, parts = np.random.default_rng(0), []
    for stratum in strata:
        if fitted := list(_fitted_rows(stratum, scorers, rng)):
            inputs, true = map(np.concatenate, zip(*fitted, strict=True))
            parts.append((inputs, true, 1 / np.where(true, true.sum(), (~true).sum())))
    if len({bool(each) for _, true, _ in parts for each in np.unique(true)}) < 2:
        raise OptionError("the calls hold too little speech to calibrate on")
    inputs, true, shares = map(np.concatenate, zip(*parts, strict=True))
    shares /= np.where(true, shares[true].sum() / _TRUE_SHARE, shares[~true].sum() / (1 - _TRUE_SHARE))
    ridge = np.diag(_RIDGE * np.mean(inputs**2, axis=0) + 1e-9)
    weights = np.zeros(inputs.shape[1])
    for _ in range(20):  # Newton's method
        chances = expit(inputs @ weights)
        curvature = (inputs.T * (shares * chances * (1 - chances))) @ inputs + ridge
        weights += np.linalg.solve(curvature, inputs.T @ (shares * (true - chances)) - ridge @ weights)
    rows = weights.reshape(len(scorers) + 1, -1)
    rows[-1, 0] -= logit(_TRUE_SHARE)  # from odds to a ratio
    return rows.round(4)
