"""rtspv listen"""

import math
import sys
from typing import Any

import click

import rtspv
from rtspv.cli import options
from rtspv.cli.feeds import open_feed
from rtspv.cli.live import follow
from rtspv.cli.output import emit
from rtspv.cli.results import describe, exit_code
from rtspv.engine.stored import keep_profiles
from rtspv.limits import CALL_SECONDS


@click.command("listen")
@options.speaker_option
@click.option("--input", "path", metavar="FILE|-", help="Read this file or pipe, not the microphone.")
@options.encoding_option
@options.rate_option
@options.device_option
@options.channel_option
@click.option("--continuous", is_flag=True, help="Go on after accepting, and reject if the speaker changes.")
@options.timeout_option(f"Stop after this long.  [default: {CALL_SECONDS}; none if continuous]", None)
@options.store_option
@options.verifier_options
@options.json_option
def command(
    speaker: str, continuous: bool, timeout: float | None, location: str | None, settings: dict[str, Any], **source: Any
) -> None:
    """Verify a speaker while they talk, and stop as soon as the evidence is enough.

    Exits with 0 for accept, 1 for reject, 2 for an error and 3 for undecided.
    """
    if timeout is None and not continuous:
        timeout = CALL_SECONDS
    voice = (store := rtspv.Store(location)).load(speaker)
    with open_feed(timeout_seconds=timeout or math.inf, **source) as feed:
        verifier = rtspv.Verifier(**settings)
        keep_profiles(verifier.setup, store, voice)
        stream = verifier.stream(voice, rate=feed.rate, max_seconds=timeout, continuous=continuous)
        result = follow(f"Listening for {voice.name} on {feed.name}", stream, feed, verifier.thresholds)
    emit(describe(result), result.as_dict())
    sys.exit(exit_code(result))
