"""rtspv enroll"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

import rtspv
from rtspv.cli import options
from rtspv.cli.feeds import open_feed
from rtspv.cli.live import record
from rtspv.cli.output import Exit, emit, print_error, printable
from rtspv.cli.paths import expand, speakers_in
from rtspv.lab.workers import in_parallel
from rtspv.store.names import canonical_name


@click.command("enroll")
@click.option("--speaker", metavar="NAME", help="The name in the store.")
@click.option(
    "--speakers",
    "folder",
    type=options.FOLDER,
    help="Enrol each folder and each file in this folder, under its name.",
)
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--replace", is_flag=True, help="Overwrite a voice of that name.")
@click.option("--add", is_flag=True, help="Add a sitting to the voice. The audio must match it.")
@options.device_option
@options.channel_option
@options.timeout_option("Stop recording after this long.", 120)
@options.store_option
@options.verifier_options
@options.json_option
def command(
    speaker: str | None,
    folder: Path | None,
    files: tuple[str, ...],
    replace: bool,
    add: bool,
    device: str | None,
    channel: int | None,
    timeout: float,
    location: str | None,
    settings: dict[str, Any],
) -> None:
    """Store a voice from each FILE or folder, or else from the microphone.

    Give about 30 s of one person's speech. Any words will do.
    """
    if add and replace:
        raise click.UsageError("give either --add or --replace, not both")
    if files and device is not None:
        raise click.UsageError("give either --device or files, not both")
    if (speaker is None) == (folder is None) or (folder and (files or device)):
        raise click.UsageError("give --speaker NAME, or --speakers FOLDER and no files")
    store, verifier = rtspv.Store(location), rtspv.Verifier(**settings)

    def from_files(paths: list[Path], old: rtspv.Voice | None) -> rtspv.Voice:
        return verifier.extend(old, paths, channel=channel) if old else verifier.enroll(paths, channel=channel)

    def from_microphone(old: rtspv.Voice | None) -> rtspv.Voice:
        with open_feed(None, device, channel, timeout) as feed:
            title = f"Enrolling {speaker} on {feed.name}: talk about your day, or read aloud"
            enrollment = verifier.enrollment(rate=feed.rate)
            record(title, enrollment, feed, timeout)
        return enrollment.extend(old) if old else enrollment.finish()

    def enrol(name: str, make: Callable[[rtspv.Voice | None], rtspv.Voice]) -> rtspv.Voice:
        old = store.load(name) if add else None
        if not (add or replace) and name in store:  # said now, before anyone has talked in vain
            raise rtspv.SpeakerExistsError(f"{name!r} is already enrolled: give --replace or --add")
        voice = make(old)
        if old:
            store.update(name, old, voice)
        else:
            store.save(name, voice, replace=replace)
        return voice

    def try_to_enrol(job: tuple[str, list[Path]]) -> rtspv.Voice | rtspv.Error:
        try:
            return enrol(job[0], lambda old: from_files(expand(map(str, job[1])), old))
        except rtspv.Error as error:
            return error

    if speaker is not None:
        _report(speaker, enrol(speaker, partial(from_files, expand(files)) if files else from_microphone))
    elif folder:
        speakers, failed = speakers_in(folder), False
        for name, outcome in zip(speakers, in_parallel(try_to_enrol, speakers.items()), strict=True):
            if isinstance(outcome, rtspv.Error):
                print_error(f"{name!r}: {outcome}", speaker=name)
                failed = True
            else:
                _report(name, outcome)
        sys.exit(Exit.ERROR if failed else 0)


def _report(name: str, voice: rtspv.Voice) -> None:
    name = canonical_name(name)
    emit(
        f"{'extended' if voice.revision > 1 else 'enrolled'} {printable(name)}: {voice.seconds:.1f} s of audio",
        {"speaker": name, "seconds": voice.seconds, "revision": voice.revision},
    )
