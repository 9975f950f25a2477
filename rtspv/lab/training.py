"""Makes a whole model, part by part. A run that was interrupted goes on from the parts that it finds."""

import dataclasses
import hashlib
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtspv.dsp.enhancers import find_enhancer
from rtspv.dsp.mfcc import cepstral_transform
from rtspv.engine.setup import Setup
from rtspv.errors import OptionError
from rtspv.lab import gmm_training
from rtspv.lab.calibration import calibrate
from rtspv.lab.calibration_plan import Group, plan
from rtspv.lab.material import Material
from rtspv.lab.projection import fit_projection, make_cohort
from rtspv.lab.trials import Trials, corpus_trials, impostor_trials
from rtspv.lab.workers import Report
from rtspv.models.bundle import MANIFEST, SCORERS, Bundle, Choice, Part, keep_pretrained, write_manifest, write_part
from rtspv.models.gmm import GmmScorer
from rtspv.models.noise_grid import NoiseGrid
from rtspv.models.onnx_model import OnnxModel
from rtspv.models.pretrained import PretrainedScorer
from rtspv.models.quantised import no_rows

_RUN_MARK, _CHECKPOINT = "run.txt", "network.checkpoint"


@dataclass(frozen=True)
class Recipe:
    """The first enhancer becomes the model's own. With a `base`, its parts are tuned and not made anew."""

    steps: int
    seed: int = 1
    enhancers: tuple[str, ...] = ("none",)
    scorers: tuple[str, ...] = SCORERS
    base: Bundle | None = None
    as_in_the_paper: bool = False  # 15 MFCCs, and no deltas, channel compensation or cohort


class Training:
    def __init__(self, folder: Path, recipe: Recipe, material: Material, report: Report) -> None:
        self._folder, self._recipe, self._material, self._report = folder, recipe, material, report
        for enhancer in recipe.enhancers:
            find_enhancer(enhancer)
        self._pretrained = [PretrainedScorer(OnnxModel(name)) for name in recipe.scorers if name not in SCORERS]
        self._scorers = tuple(sorted({*recipe.scorers} & {*SCORERS} | {scorer.name for scorer in self._pretrained}))
        self._claim_folder()

    def make_scorers(self) -> None:
        """After this the model gives scores, but no verdicts."""
        recipe, material, report = self._recipe, self._material, self._report
        noise = self._part("noise", lambda rng, base: base or gmm_training.fit_noise_grid(material, rng))
        if "gmm" in recipe.scorers:
            self._make_gmm(NoiseGrid(noise))
        if "network" in recipe.scorers:
            network = self._part("network", self._train_network)
            (self._folder / _CHECKPOINT).unlink(missing_ok=True)
            projection = self._part(
                "projection", lambda rng, _: fit_projection(material, network, rng, report), tuned=False
            )
            self._part(
                "network-cohort", lambda rng, _: make_cohort(material, network, projection, rng, report), tuned=False
            )
        if not (self._folder / MANIFEST).exists():
            keep_pretrained(self._folder, self._pretrained)
            write_manifest(self._folder, recipe.enhancers[0], self._scorers, {})

    def plan(self, calls: Trials | None) -> list[Group]:
        """Without `calls` from other sittings, the voices that training held out have to serve."""
        held_out, surroundings = self._material.held_out, self._material.surroundings
        if calls is None:
            return plan(corpus_trials(held_out), surroundings)
        return plan(calls, surroundings, impostor_trials(held_out))

    def calibrate(self, groups: list[Group]) -> None:
        """Each enhancer with matching, and the model's own also without."""
        enhancers, scorers = self._recipe.enhancers, self._scorers
        for choice in [*(Choice(name, scorers, True) for name in enhancers), Choice(enhancers[0], scorers, False)]:
            if str(choice) not in (bundle := Bundle(self._folder)).calibrations:
                fitted = calibrate(Setup(bundle, choice), groups, self._recipe.seed, self._report)
                write_manifest(self._folder, bundle.enhancer, bundle.scorers, bundle.calibrations | fitted)

    def _train_network(self, _: np.random.Generator, base: Part | None) -> Part:
        from rtspv.lab.network_training import train_network  # imports torch

        recipe, checkpoint = self._recipe, self._folder / _CHECKPOINT
        return train_network(self._material, recipe.steps, checkpoint, recipe.seed, self._report, base)

    def _make_gmm(self, grid: NoiseGrid) -> None:
        recipe, material, report = self._recipe, self._material, self._report
        transform = cepstral_transform(15, deltas=False) if recipe.as_in_the_paper else cepstral_transform()
        mixture = self._part(
            "mixture", lambda rng, base: gmm_training.fit_background_mixture(material, rng, report, transform, base)
        )

        def backgrounds(enhancer: str) -> Part:
            return self._part(
                f"backgrounds-{enhancer}",
                lambda rng, _: gmm_training.fit_backgrounds(material, mixture, grid, enhancer, rng, report),
                tuned=False,
            )

        def scorer(channels: Part) -> GmmScorer:
            return GmmScorer(mixture, backgrounds("none"), channels, nothing)

        nothing = no_rows(GmmScorer.dimensions)
        if not recipe.as_in_the_paper:
            channels = self._part(
                "channels",
                lambda rng, base: gmm_training.fit_channels(material, scorer(nothing), grid, rng, report, base),
            )
            self._part(
                "gmm-cohort",
                lambda rng, _: gmm_training.make_cohort(material, scorer(channels), grid, rng, report),
                tuned=False,
            )
        else:
            for name in ("channels", "gmm-cohort"):
                self._part(name, lambda *_: nothing)
        for enhancer in recipe.enhancers:
            backgrounds(enhancer)

    def _part(self, name: str, make: Callable[[np.random.Generator, Part | None], Part], tuned: bool = True) -> Part:
        path, base = self._folder / f"{name}.npz", self._recipe.base
        if not path.exists():
            rng = np.random.default_rng([self._recipe.seed, zlib.crc32(name.encode())])
            write_part(self._folder, name, make(rng, base.part(name) if base and tuned else None))
        with np.load(path) as part:
            return dict(part)

    def _claim_folder(self) -> None:
        """Parts from another corpus or recipe would not fit together."""
        recipe, material = self._recipe, self._material
        settings = dataclasses.replace(recipe, base=None), recipe.base and recipe.base.hash
        digest = hashlib.sha256(repr(settings).encode())
        for samples in (*material.voices, *material.surroundings.noises[:50], *material.surroundings.responses[:500]):
            digest.update(len(samples).to_bytes(8) + samples[:16].round(3).tobytes())
        mark = self._folder / _RUN_MARK
        self._folder.mkdir(parents=True, exist_ok=True)
        if not any(self._folder.iterdir()):
            mark.write_text(digest.hexdigest())
        elif not (mark.exists() and mark.read_text() == digest.hexdigest()):
            raise OptionError(
                f"{str(self._folder)!r} is not empty, and holds no run with this corpus and these options: "
                "choose another folder"
            )
