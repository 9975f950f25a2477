"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rtspv.cli.output import JSON_FLAG
from rtspv.limits import FALSE_ACCEPT

Command = Callable[..., Any]

EXISTING = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


class Number(click.ParamType):
    """Unlike click's range, it refuses NaN."""

    def __init__(self, unit: str, least: float, most: float) -> None:
        self.name, self._least, self._most = unit, least, most

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = click.FLOAT.convert(value, param, ctx)
        if not self._least <= number <= self._most:
            self.fail(f"{value} is not from {self._least:g} to {self._most:g} {self.name}.", param, ctx)
        return number


class _OutputFile(click.Path):
    """Checked before the long work that fills it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not Path(value).parent.is_dir():
            self.fail(f"there is no folder {str(Path(value).parent)!r}.", param, ctx)
        return super().convert(value, param, ctx)


SECONDS = Number("seconds", 0.01, 1e6)
OUTPUT_FILE = _OutputFile(dir_okay=False, writable=True, path_type=Path)


def _remember_json(ctx: click.Context, _: click.Parameter, value: bool) -> None:
    ctx.meta[JSON_FLAG] = value


def split_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


json_option = click.option(
    "--json",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_remember_json,
    help="Print one JSON object a line.",
)
speaker_option = click.option("--speaker", required=True, metavar="NAME", help="The name in the store.")
store_option = click.option(
    "--store",
    "location",
    metavar="FOLDER|URL",
    help="Where voices are kept.  [default: $RTSPV_STORE, else your data folder]",
)
channel_option = click.option(
    "--channel", type=click.IntRange(min=0), metavar="N", help="The channel to read: 0 is left, 1 is right."
)
device_option = click.option("--device", metavar="NUMBER|NAME", help="The microphone, as `rtspv devices` lists it.")

encoding_option = click.option(
    "--encoding", type=click.Choice(["mulaw", "alaw", "s16le"]), help="The input is raw mono audio in this form."
)
rate_option = click.option("--rate", type=int, metavar="HZ", help="The rate of raw input.  [default: 8000]")
seed_option = click.option("--seed", type=click.IntRange(min=0), default=1, metavar="N", help="For all that is random.")
model_folder_option = click.option(
    "-o", "--output", required=True, type=Path, metavar="FOLDER", help="Where to write the model."
)

_VERIFIER_OPTIONS = {
    "false_accept": click.option(
        "--false-accept",
        type=float,
        metavar="SHARE",
        help=f"The share of impostors' calls that may be accepted.  [default: {FALSE_ACCEPT}]",
    ),
    "enhancer": click.option("--enhancer", metavar="NAME", help="The noise reduction, if not the model's own."),
    "scorers": click.option(
        "--scorers",
        metavar="NAME,...",
        type=split_list,
        help="Of gmm, network, campplus and FILE.onnx; else the model's own.",
    ),
    "match_noise": click.option(
        "--no-match-noise",
        "match_noise",
        flag_value=False,
        default=None,
        help="Do not match the enrolled voice to the call's noise.",
    ),
    "model": click.option("--model", metavar="PATH", help="A model other than the built-in one."),
}


def timeout_option(help_text: str, default: float | None) -> Callable[[Command], Command]:
    return click.option("--timeout", type=SECONDS, default=default, show_default=True, help=help_text)


def trials_arguments(command: Command) -> Command:
    audio_help = "Where a trial list's files are.  [default: beside it]"
    command = click.option("--audio", "audio_folder", type=FOLDER, help=audio_help)(command)
    return click.argument("source", metavar="RECORDINGS", type=EXISTING)(command)


def verifier_options(command: Command) -> Command:
    """Add the verifier's keywords as options. The command takes those given as one dict, `settings`."""

    @functools.wraps(command)
    def with_settings(**arguments: Any) -> Any:
        settings = {name: value for name in _VERIFIER_OPTIONS if (value := arguments.pop(name)) is not None}
        return command(settings=settings, **arguments)

    decorated: Command = with_settings
    for option in reversed(_VERIFIER_OPTIONS.values()):
        decorated = option(decorated)
    return decorated
