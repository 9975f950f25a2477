import sys
from pathlib import Path

EVERYTHING = """
import sys
import numpy as np
import rtspv
from rtspv.dsp.enhancers import ENHANCERS

voice = rtspv.Verifier().enroll("rtspv/cli/demo_clips/enrol.flac")
for name in ENHANCERS:
    verifier = rtspv.Verifier(enhancer=name)
    verifier.warm_up()
    print(verifier.verify(voice, "rtspv/cli/demo_clips/same.flac").llr)
    print(rtspv.denoise(np.arange(9000, dtype=np.int16), 44100, name).sum())
print("numba.np.arraymath" in sys.modules)
"""


def test_every_cached_kernel_runs_without_numbas_compiler(run):
    first, second = (run(sys.executable, "-c", EVERYTHING, cwd=Path(__file__).parents[2]).split() for _ in range(2))
    assert second == [*first[:-1], b"False"]
