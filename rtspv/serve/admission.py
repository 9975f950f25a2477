"""Admits calls by the CPU that is left, so that those already in keep their latency."""

import time

TICK_SECONDS = 0.1
MOST_LOAD = 0.85  # of one core
MOST_LAG_SECONDS = 0.05
_LEAST_CALL_LOAD, _LEAST_HEAVY_CALL_LOAD = 0.001, 0.05
_ALWAYS_ADMITTED, _ALWAYS_ADMITTED_HEAVY = 20, 4
_SETTLING_TICKS = 10  # until a new call's cost shows in the load


class Admission:
    def __init__(self, max_calls: int, is_heavy: bool) -> None:
        self._least_call_load = _LEAST_HEAVY_CALL_LOAD if is_heavy else _LEAST_CALL_LOAD
        self._always_admitted = _ALWAYS_ADMITTED_HEAVY if is_heavy else _ALWAYS_ADMITTED
        self.load = 0.0
        self._max_calls, self._lag_seconds, self._unsettled_calls = max_calls, 0.0, 0.0
        self._ticked_at, self._cpu_seconds = time.monotonic(), time.process_time()

    def tick(self) -> None:
        """To be called every TICK_SECONDS. Lateness shows an overload that others on the core are causing."""
        now, cpu_seconds = time.monotonic(), time.process_time()
        self.load += ((cpu_seconds - self._cpu_seconds) / (now - self._ticked_at) - self.load) / _SETTLING_TICKS
        lag_seconds = min(now - self._ticked_at - TICK_SECONDS, 4 * MOST_LAG_SECONDS)  # one stall is no overload
        self._lag_seconds += (lag_seconds - self._lag_seconds) / _SETTLING_TICKS
        self._unsettled_calls *= 1 - 1 / _SETTLING_TICKS
        self._ticked_at, self._cpu_seconds = now, cpu_seconds

    def has_room(self, live_calls: int) -> bool:
        """A few calls are always let in: load without them is short work, such as an upload."""
        call_load = max(self._least_call_load, self.load / max(live_calls, 500))
        expected = self.load + (self._unsettled_calls + 1) * call_load
        calm = expected < MOST_LOAD and self._lag_seconds < MOST_LAG_SECONDS
        return live_calls < self._max_calls and (calm or live_calls < self._always_admitted)

    def admit(self) -> None:
        self._unsettled_calls += 1
