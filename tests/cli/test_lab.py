"""evaluate, calibrate and train, on a part of the corpus."""

import csv

import pytest

from rtspv import Store, Verifier
from tests import tiny_onnx


@pytest.fixture
def index(corpus, tmp_path):
    """Write an index of the first speakers in dev/, cut short, and with no word of their sex."""

    def write(speakers, tests_each=2):
        with (corpus / "dev" / "index.tsv").open() as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        lines = ["path\tspeaker\trole\tstop"]
        for speaker in [row["speaker"] for row in rows if row["role"] == "enrol"][:speakers]:
            for row in [row for row in rows if row["speaker"] == speaker][: 1 + tests_each]:
                seconds = 14 if row["role"] == "enrol" else 6
                lines.append(f"{corpus / 'dev' / row['path']}\t={speaker}\t{row['role']}\t{seconds * 8000}")
        (tmp_path / "index.tsv").write_text("\n".join(lines) + "\n")
        return tmp_path / "index.tsv"

    return write


def test_evaluate_gives_rates_scores_and_a_plot(rtspv, index, corpus, tmp_path):
    listing = index(8)
    listing.write_text(listing.read_text() + "gone.wav\tnobody\ttest\t\n")
    noise = "--noise", "white", "--noise", corpus / "noise" / "train" / "city.ogg", "--snr", 20, "--snr", -5
    done = rtspv("evaluate", listing, *noise, "--json", "--scores", tmp_path / "s.tsv", "--det", tmp_path / "det.png")
    quiet, loud, *_, left_out = done.objects
    assert (done.exit_code, len(done.objects), len(left_out["left_out"])) == (0, 5, 1)
    assert quiet["cllr"] < loud["cllr"] < 1.1
    assert loud["eer_interval"][0] <= loud["eer"] <= loud["eer_interval"][1]
    assert sum(quiet["impostors"].values()) == pytest.approx(1)
    with (tmp_path / "s.tsv").open() as file:
        scores = list(csv.DictReader(file, delimiter="\t"))
    assert len(scores) == 4 * (quiet["true_trials"] + quiet["impostor_trials"])
    assert scores[0]["enrolment"].startswith("'=")
    assert (tmp_path / "det.png").read_bytes().startswith(b"\x89PNG")
    assert rtspv("evaluate", listing, *noise, "--json").objects == done.objects
    assert "white at -5 dB" in rtspv("evaluate", listing, "--snr", -5, "--enrol-snr", 5).stdout


def test_calibrate_says_when_there_are_too_few(rtspv, index, tmp_path):
    done = rtspv("calibrate", index(8), "--output", tmp_path / "model")
    assert (done.exit_code, "too few" in done.stderr, (tmp_path / "model").exists()) == (2, True, False)


def test_calibrate_makes_a_model_that_keeps_its_promise_on_other_speakers(rtspv, index, alice, clips, tmp_path):
    command = "calibrate", index(36), "--output", tmp_path / "model", "--scorers", "gmm", "--no-match-noise"
    before, after, _, made = rtspv(*command, "--false-accept", 0.05, "--json").objects
    assert (before["condition"], made["held_out_speakers"], made["lowest_false_accept"]) == ("before", 12, 0.01)
    assert after["impostors"]["accept"] <= 0.05 < 0.3 < after["true_speakers"]["accept"]
    verify = "verify", *alice, "--model", tmp_path / "model", "--no-match-noise", clips / "same.flac"
    assert rtspv(*verify).exit_code == 0
    assert "from 0.01" in rtspv(*verify, "--false-accept", 0.005).stderr
    assert "not an empty folder" in rtspv(*command).stderr


def test_calibrate_gives_an_onnx_file_verdicts_and_takes_it_along(rtspv, index, alice, clips, tmp_path):
    file = tiny_onnx.build(tmp_path / "my model.onnx")
    verify = "verify", *alice, "--no-match-noise", "--false-accept", 0.05, clips / "same.flac", "--json"
    assert rtspv(*verify, "--scorers", f"{file},gmm").objects[0]["reason"] == "uncalibrated"
    assert any("onnx-" in key for key in Store().load("alice").profiles)
    options = "--output", tmp_path / "model", "--scorers", f"{file},gmm", "--no-match-noise"
    assert rtspv("calibrate", index(36), *options).exit_code == 0
    assert rtspv(*verify, "--model", tmp_path / "model", "--scorers", file).objects[0]["reason"] != "uncalibrated"
    file.unlink()
    assert rtspv(*verify, "--model", tmp_path / "model").exit_code == 0


@pytest.mark.parametrize("options", [["--fine-tune"], ["--scorers", "gmm,tiny.onnx"]], ids=["tuned", "new"])
def test_train_makes_a_model_that_old_voices_work_with(
    options, rtspv, index, demo_voice, speech, tmp_path, monkeypatch
):
    pytest.importorskip("torch")
    monkeypatch.setattr("rtspv.lab.pieces._POOL_CALLS", 128)
    monkeypatch.chdir(tiny_onnx.build(tmp_path / "tiny.onnx").parent)
    command = "train", index(14), "--output", tmp_path / "model", "--steps", 2, *options
    done = rtspv(*command)
    assert (done.exit_code, "no verdicts until `rtspv calibrate`" in done.stdout) == (0, True)
    verifier = Verifier(model=tmp_path / "model")
    same, other = (verifier.score([demo_voice], speech[clip], 8000)[0] for clip in ("same", "other"))
    assert same > other

    parts = {file: file.read_bytes() for file in (tmp_path / "model").iterdir()}
    (tmp_path / "model" / "channels.npz").unlink()
    assert rtspv(*command).exit_code == 0
    assert {file: file.read_bytes() for file in (tmp_path / "model").iterdir()} == parts
    assert "choose another folder" in rtspv(*command, "--seed", 2).stderr
