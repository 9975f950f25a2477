"""rtspv verify"""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

import rtspv
from rtspv.cli import meters, options
from rtspv.cli.output import Exit, emit, print_error, printable
from rtspv.cli.paths import expand
from rtspv.cli.results import describe, exit_code
from rtspv.cli.screen import Line, Screen
from rtspv.engine.stored import keep_profiles
from rtspv.lab.workers import in_parallel

_WORST_FIRST = (Exit.ERROR, Exit.REJECT, Exit.UNDECIDED, Exit.ACCEPT)


@click.command("verify")
@options.speaker_option
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--plot", type=options.OUTPUT_FILE, help="Draw one file's call in this .png, .svg or .pdf.")
@options.channel_option
@options.store_option
@options.verifier_options
@options.json_option
def command(
    speaker: str,
    files: tuple[str, ...],
    plot: Path | None,
    channel: int | None,
    location: str | None,
    settings: dict[str, Any],
) -> None:
    """Verify a speaker in each FILE. A folder stands for all files in it.

    Exits with 0 if all are accepted. Else with 2 for any error, 1 for any reject, or 3 for undecided.
    """
    paths = expand(files)
    if plot:
        from rtspv.lab import plots, replay

        plots.check_format(plot)
        if len(paths) > 1:
            raise click.UsageError("--plot takes one file")
    voice = (store := rtspv.Store(location)).load(speaker)
    verifier = rtspv.Verifier(**settings)
    keep_profiles(verifier.setup, store, voice)
    outcomes: Counter[Exit] = Counter()

    def draw(width: int) -> list[Line]:
        done = outcomes.total()
        tally = ", ".join(f"{outcomes[code]} {code.name.lower()}" for code in Exit if outcomes[code])
        return [meters.bar("files", done / len(paths), "cyan", f"{done} of {len(paths)}", width), meters.note(tally)]

    def try_to_verify(path: Path) -> rtspv.Result | rtspv.AudioError:
        try:
            return verifier.verify(voice, path, channel=channel)
        except rtspv.AudioError as error:
            return error

    with Screen(f"Verifying {voice.name}", draw, transient=len(paths) == 1) as screen:
        for path, result in zip(paths, in_parallel(try_to_verify, paths), strict=True):
            with screen.aside():
                outcomes[_report(path, result)] += 1
            screen.refresh()
    if plot and not outcomes[Exit.ERROR]:
        call = replay.replay(verifier, voice, paths[0], channel)
        title = f"{printable(paths[0].name)} as {printable(voice.name)}: {call.results[-1].verdict.value}"
        plots.draw_call(plot, title, call, verifier.thresholds)
    sys.exit(min(outcomes, key=_WORST_FIRST.index))


def _report(path: Path, result: rtspv.Result | rtspv.AudioError) -> Exit:
    if isinstance(result, rtspv.AudioError):
        named = repr(str(path)) in str(result)
        print_error(str(result) if named else f"{str(path)!r}: {result}", file=str(path))
        return Exit.ERROR
    emit(f"{printable(path)}: {describe(result)}", {"file": str(path), **result.as_dict()})
    return exit_code(result)
