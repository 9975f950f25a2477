"""CAM++ inside rtspv, beside the same file in sherpa-onnx: `python -m bench.pretrained [PART...]`."""

from pathlib import Path

import numpy as np

from bench.peers import Sherpa
from bench.protocols import CALL_PROTOCOL, eer_of, noise_conditions, print_table, run_parts
from rtspv.dsp.framing import RATE
from rtspv.lab.conditions import AS_RECORDED
from rtspv.lab.trials import Trials


def peer(corpus: Path, trials: Trials) -> None:
    sherpa, conditions = Sherpa(), [AS_RECORDED, *noise_conditions(corpus)]

    def row(name: str, cut: Trials) -> list[object]:
        voices = {name: sherpa.embed(np.concatenate(each.recordings), RATE) for name, each in cut.enrolments.items()}

        def cosines(names, samples):
            return np.array([voices[name] for name in names]) @ sherpa.embed(samples, RATE)

        rates = [eer_of(cosines, cut, condition) for condition in conditions]
        return [name, *rates, np.mean(rates[1:])]

    rows = map(row, ["call protocol", "paper protocol"], [trials.cut(*CALL_PROTOCOL), trials])
    print_table(f"{sherpa.name}. EER in %.", ["", *(each.name for each in conditions), "noisy mean"], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"peer": peer})
