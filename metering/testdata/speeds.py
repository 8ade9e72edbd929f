"""Runs the speedometer on a made-up host, and prints the last window's reading.

Its argument lists the windows. Each is a list of spells: so many seconds at an index, in which
probes are spoilt or not. The first window is that of setup().
"""

import json
import sys
from types import SimpleNamespace

from graderd_worker import probe, speed

host = SimpleNamespace(now=0.0, index=50.0, spoils=False, ru_nivcsw=0)


def run_probe():
    host.now += 0.005 / host.index
    host.ru_nivcsw += host.spoils
    return 1.0 if host.spoils else host.index


probe.speed_index = probe.varied_index = run_probe
speed.perf_counter = speed.thread_time = lambda: host.now
speed.getrusage = lambda _: host
speed._PACE = 1
speedometer = speed.Speedometer()
speedometer._random.seed(1)
for number, window in enumerate(json.loads(sys.argv[1])):
    speedometer.reset()
    start = end = host.now
    due = start + speedometer.next_in() / 2
    for spell in window:
        end += spell["Seconds"]
        host.index, host.spoils = spell["Index"], spell["Spoils"]
        while due < end:
            host.now = due
            speedometer.measure(in_turn=True)
            due = host.now + speedometer.next_in()
    host.now = end
    if number == 0:
        speedometer.forget()
print(json.dumps(speedometer.reading()))
