"""What the operator chooses, and the limits that nobody can."""

from dataclasses import dataclass, field
from typing import Any

from rtspv.store.ledger import Rules

MAX_MESSAGE_BYTES = 1 << 20
MAX_JSON_BYTES = 16 << 10
MAX_UPLOAD_BYTES = 64 << 20
UPLOAD_SECONDS = 60
MAX_FILE_SECONDS = 600
MAX_CALL_SECONDS = 4 * 3600
ENROL_SECONDS = 120
IDLE_SECONDS = 10
FIRST_AUDIO_SECONDS = 60
OVERTIME_SECONDS = 60  # on the clock, beyond a call's limit of audio
BURST_SECONDS, MOST_SPEED = (60, 2)  # audio may run ahead of the clock by the first, and the second times as fast
MOST_BEHIND_SECONDS = 2 * BURST_SECONDS  # of audio that waits for a heavy scorer
LEAST_PACKET_SECONDS = 0.002  # what any message counts for
MAX_GAP_SECONDS = 10
MAX_WAIT_SECONDS = 120
DRAIN_SECONDS = 60


@dataclass(frozen=True)
class Settings:
    token: str = field(repr=False)
    host: str = "127.0.0.1"
    rtp_ports: range | None = None
    rtp_host: str | None = None  # as senders reach this machine
    public_url: str | None = None
    twilio_token: str | None = field(default=None, repr=False)
    webhook_url: str | None = field(default=None, repr=False)
    webhook_secret: str = field(default="", repr=False)
    store: str | None = field(default=None, repr=False)
    verifier: dict[str, Any] = field(default_factory=dict)
    rules: Rules = field(default_factory=Rules)
    max_calls: int = 2000
