"""The sizes that every stage shares."""

RATE = 8000
FRAME_SAMPLES = 256  # 32 ms
HOP_SAMPLES = FRAME_SAMPLES // 2
HOP_SECONDS = HOP_SAMPLES / RATE
BINS = FRAME_SAMPLES // 2  # from 0 Hz up to, but without, the bin at 4 kHz
LOOK_FRAMES = 32  # the evidence is weighed after this many frames
LOOK_SAMPLES = LOOK_FRAMES * HOP_SAMPLES
LOOK_SECONDS = LOOK_FRAMES * HOP_SECONDS
