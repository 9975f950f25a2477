"""The command line: one command a file, each loaded only when it runs."""

import gc
import importlib
import os
import signal
import sys
from typing import Any, NoReturn

import click

from rtspv import __version__
from rtspv.cli.output import Exit, print_error
from rtspv.errors import Error

# The module rtspv.cli.NAME holds each, as `command`.
COMMANDS = {
    "demo": "See it work, with no microphone and no network.",
    "enroll": "Record a voice, or take it from files, and store it.",
    "listen": "Verify a speaker live, from the microphone or a pipe.",
    "verify": "Verify a speaker in audio files.",
    "identify": "Find who of the stored voices is speaking.",
    "denoise": "Reduce the noise in an audio file.",
    "speakers": "List, remove, export and import stored voices.",
    "devices": "List the microphones.",
    "serve": "Verify calls from telephones, browsers and other programs.",
    "evaluate": "Measure error rates on labelled recordings.",
    "calibrate": "Fit the decision to your own labelled calls.",
    "train": "Make or fine-tune a model from your own corpus.",
}
_YOUNG_OBJECTS = 20_000  # between collections: at Python's default, importing Numba sets off hundreds


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"rtspv.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(COMMANDS.items())

    def invoke(self, ctx: click.Context) -> Any:
        """Run a command. Left to Python and click, most failures would exit with 1, which means reject."""
        try:
            return super().invoke(ctx)
        except (click.exceptions.Exit, click.exceptions.NoArgsIsHelpError):
            raise
        except (KeyboardInterrupt, click.Abort):
            _fail("interrupted", Exit.INTERRUPTED)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit
            sys.exit(Exit.ERROR)
        except click.ClickException as error:
            _fail(error.format_message())
        except (Error, OSError) as error:
            _fail(str(error))
        except Exception as error:
            if os.environ.get("RTSPV_DEBUG"):
                sys.excepthook(type(error), error, error.__traceback__)
            _fail(f"unexpected {error!r}; set RTSPV_DEBUG=1 to see where")


def _fail(message: str, code: Exit = Exit.ERROR) -> NoReturn:
    print_error(message)
    sys.exit(code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="rtspv")
def cli() -> None:
    """Is this the person they claim to be? Real-time speaker verification for noisy 8 kHz speech."""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Ctrl-C, which restores the terminal
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        cli(prog_name="rtspv")
    finally:
        gc.freeze()  # or Python walks all of Numba as it exits
