import asyncio
import runpy
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("pipecat")

from pipecat.frames.frames import InputAudioRawFrame, UserAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.tests.utils import SleepFrame, run_test
from scipy import signal

from rtspv import Store, Verdict, Verifier
from rtspv.integrations.pipecat import SpeakerVerdictFrame, SpeakerVerifier


@pytest.fixture
def frames_of(speech):
    def frames(clip, kind=InputAudioRawFrame, **fields):
        data = (signal.resample_poly(speech[clip], 2, 1) * 16000).astype(np.int16).tobytes()
        return [
            kind(audio=data[i : i + 640], sample_rate=16000, num_channels=1, **fields) for i in range(0, len(data), 640)
        ]

    return frames


def passed(processor, frames):
    return asyncio.run(
        run_test(processor, frames_to_send=[*frames, SleepFrame(1)], start_timeout=30, expected_down_frames=None)
    )[0]


def results_in(frames):
    return [frame.result for frame in frames if isinstance(frame, SpeakerVerdictFrame)]


@pytest.mark.parametrize("heavy", [False, True])
def test_audio_passes_through_with_the_accept_and_its_withdrawal(heavy, fused_model, demo_voice, frames_of):
    verifier = Verifier(model=fused_model if heavy else None)
    sent = frames_of("same") + frames_of("other")
    frames = passed(SpeakerVerifier(verifier, demo_voice), sent)
    assert [frame for frame in frames if isinstance(frame, InputAudioRawFrame)] == sent
    assert [result.reason for result in results_in(frames)] == ["same_speaker", "speaker_changed"]


def test_only_the_named_participant_is_heard(verifier, demo_voice, frames_of):
    sent = frames_of("same", UserAudioRawFrame, user_id="a") + frames_of("other", UserAudioRawFrame, user_id="b")
    processor = SpeakerVerifier(verifier, demo_voice, user_id="b")
    assert [result.reason for result in results_in(passed(processor, sent))] == ["other_speaker"]


def test_audio_that_it_cannot_follow_withdraws_the_accept(verifier, demo_voice, frames_of):
    processor = SpeakerVerifier(verifier, demo_voice)
    frames = passed(processor, [*frames_of("same"), InputAudioRawFrame(bytes(640), 16000, 2)])
    assert [result.verdict for result in results_in(frames)] == [Verdict.ACCEPT, processor.verdict]
    assert processor.verdict is Verdict.UNDECIDED


def test_the_example(demo_voice, frames_of):
    Store().save("alice", demo_voice)
    example = runpy.run_path(Path(__file__).parents[2] / "docs" / "examples" / "pipecat_gate.py")
    processors = example["verifying"]("alice")
    passed(Pipeline(processors), frames_of("same"))
    assert processors[1].trusted
