"""Times every feature through every interface, beside the peers: `python -m bench.speed [PART...]`.

It takes about a quarter of an hour on an idle machine with two cores, and redraws docs/speed.svg.
"""

import torch
from threadpoolctl import threadpool_limits

from bench.protocols import run_parts
from bench.speed import commands, jobs, kernels, server, streams

PARTS = [
    jobs.peers,
    streams.packets,
    streams.latency,
    streams.forms,
    streams.threads,
    streams.denoisers,
    streams.memory,
    streams.pipecat,
    streams.microphone,
    jobs.features,
    jobs.search,
    jobs.many_calls,
    kernels.libraries,
    kernels.limits,
    commands.short_commands,
    commands.long_commands,
    commands.lab_commands,
    server.files,
    server.wires,
    server.heavy_wire,
    server.churn,
]

torch.set_num_threads(1)
with threadpool_limits(1):
    run_parts(__doc__, {part.__name__: part for part in PARTS})
