import numpy as np
import pytest
import soundfile

import rtspv
from rtspv.lab.trial_lists import read_trials

FILES = ["José/1 a.wav", "José/2.wav", "bob/1.wav", "bob/2.wav"]
PAIRS = [(0, 1, True), (2, 1, False), (0, 3, False), (2, 3, True)]
INDEX = "path\tspeaker\trole\n" + "".join(
    f"{file}\t{file.split('/')[0]}\t{role}\n" for file, role in zip(FILES, ["enrol", "test"] * 2, strict=True)
)
VOXCELEB = "".join(f'{int(true)} "{FILES[enrolment]}" {FILES[test]}\n' for enrolment, test, true in PAIRS)
KALDI = "".join(f"s{enrolment} u{test} {'target' if true else 'nontarget'}\n" for enrolment, test, true in PAIRS)


@pytest.fixture
def folder(tmp_path):
    """A file's length tells which it is."""
    for number, name in enumerate(FILES):
        (tmp_path / "audio" / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / "audio" / name, np.ones(1600 + 2 * number) / 2, 16000)
    return tmp_path / "audio"


def pairs_of(trials):
    return sorted(
        (len(trials.enrolments[name].recordings[0]) - 800, len(test.samples) - 800, true)
        for test in trials.tests
        for name, true in test.claims.items()
    )


def test_a_folder_for_each_speaker(folder):
    (folder / "bob" / ".DS_Store").write_text("not audio")
    assert pairs_of(read_trials(folder)) == sorted(PAIRS)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("/", "\\"),
        lambda text: text.replace("\t", ",").rstrip(),
        lambda text: text.replace("\t", ";").replace("\n", ";;\n") + ";;;;\n\n",
    ],
    ids=["clean", "windows", "commas", "spreadsheet"],
)
@pytest.mark.parametrize("text", [INDEX, VOXCELEB.replace(' "', "\t").replace('" ', "\t")], ids=["index", "list"])
def test_listings_as_people_save_them(text, save, folder):
    (folder / "trials.txt").write_bytes(save(text).encode())
    assert pairs_of(read_trials(folder / "trials.txt")) == sorted(PAIRS)


def test_a_voxceleb_list_with_its_audio_elsewhere_knows_its_speakers(folder, tmp_path):
    (tmp_path / "list.txt").write_text(VOXCELEB)
    trials = read_trials(tmp_path / "list.txt", folder)
    assert (pairs_of(trials), len(trials.speakers())) == (sorted(PAIRS), 2)


def test_a_kaldi_list_is_read_through_its_tables_and_its_commands_are_never_run(folder):
    (folder / "trials").write_text(KALDI)
    (folder / "spk2utt").write_text("s0 u0\ns2 u2\n")
    (folder / "wav.scp").write_text("".join(f"u{number} {file}\n" for number, file in enumerate(FILES)))
    assert pairs_of(read_trials(folder / "trials")) == sorted(PAIRS)
    (folder / "wav.scp").write_text("u0 sox a.wav -t wav - |\n")
    with pytest.raises(rtspv.OptionError, match="never runs"):
        read_trials(folder / "trials")


def test_files_that_cannot_be_read_are_counted(folder):
    (folder / FILES[1]).write_text("not audio")
    (folder / "index.tsv").write_text(INDEX + "gone.wav\tbob\ttest\n")
    trials = read_trials(folder)
    assert (pairs_of(trials), len(trials.left_out)) == ([(0, 3, False), (2, 3, True)], 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (VOXCELEB.encode() + b"maybe a b\n", "line 5"),
        (VOXCELEB.encode() + VOXCELEB.replace("1 ", "0 ", 1).encode(), "both one speaker and two"),
        (INDEX.encode("utf-16"), "save it as UTF-8"),
        (INDEX.replace("\ttest", "\ttrain").encode(), "line 3: the role"),
        (b"\n", "no trials"),
    ],
)
def test_a_bad_listing_says_where_and_why(content, cause, folder):
    (folder / "trials.txt").write_bytes(content)
    with pytest.raises(rtspv.OptionError, match=cause):
        read_trials(folder / "trials.txt")


def test_a_speakers_folder_may_be_a_link(folder, tmp_path):
    (folder / "bob").rename(tmp_path / "elsewhere")
    (folder / "bob").symlink_to(tmp_path / "elsewhere")
    (folder / "bob" / "back").symlink_to(folder)
    assert pairs_of(read_trials(folder, None)) == sorted(PAIRS)
