"""Damage sample files at random, and check that reading ends in points or in InputError.

A longer run, under a cap on memory and on the time of each case:

    python -m tests.readers.fuzz SECONDS
"""

import random
import re
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np

import geogrid as gg
from tests.readers.formats.test_nmea import LOGS
from tests.readers.samples import FILES
from tests.readers.table.test_positions import LAYOUTS
from tests.readers.table.test_times import LOCAL, NAIVE, ZONED
from tests.readers.text.test_tables import WAYS

TIMES = [*ZONED.values(), *(LOCAL.dt.strftime(spelling) for spelling in NAIVE)]
SEEDS = [
    *FILES.items(),
    ("a.nmea", LOGS["GGA GSV RMC GLL"].encode()),
    ("a.nmea", LOGS["ZDA GNS"].encode()),
    ("a.csv", b"cell,pop\nCRS3035RES200mN2890000E3760000,5\nCRS3035RES1kmN2891000E3760000,6\n"),
    *(("a.csv", text.encode()) for text in LAYOUTS.values()),
    *(
        ("a.csv", (text.encode() if isinstance(text, str) else text)[:600])
        for text in WAYS.values()
    ),
    *(
        ("a.csv", b"lon;lat;time\n" + "".join(f"1,5;2,5;{t}\n" for t in times[:200:25]).encode())
        for times in TIMES
    ),
]
WORDS = (
    b'" , ; \t \n \r . - : / e999 1e308 -0 nan inf NULL null [] {} < > & \0 \xff lat lon time date'
    b" user wkt pop 99999999999999999999 N W %".split(b" ")
)


def damaged(seed):
    luck = random.Random(seed)
    name, data = luck.choice(SEEDS)
    pieces = re.findall(rb"\w+|.", data, re.S)
    for _ in range(luck.choice([1, 1, 2, 5, 20])):
        at = luck.randrange(len(pieces) + 1)
        new = luck.choice(
            [[], [luck.choice(WORDS)], [luck.randbytes(1)], pieces[at : at + 9] * 2, [b" "]]
        )
        pieces[at : at + luck.choice([0, 1, 1, 3])] = new
    return name, b"".join(pieces)


def check(seed, folder):
    """Return whether the case could be read."""
    name, data = damaged(seed)
    (path := Path(folder) / name).write_bytes(data)
    try:
        with warnings.catch_warnings(action="ignore", category=gg.GeogridWarning):
            points = gg.read_points(path).to_crs(4326)
    except gg.InputError as error:
        if isinstance(error.__cause__, TimeoutError):
            raise
        return False
    assert len(points) and (np.abs(points.total_bounds) <= [360, 90, 360, 90]).all()
    return True


def _too_slow(*_):
    raise TimeoutError


if __name__ == "__main__":
    import resource  # Only POSIX has it, and the tests import this file.

    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    signal.signal(signal.SIGALRM, _too_slow)
    warnings.simplefilter("error", RuntimeWarning)
    deadline, seed, read, faults = time.monotonic() + float(sys.argv[1]), 10_000, 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        while time.monotonic() < deadline:
            signal.alarm(5)
            try:
                read += check(seed, scratch)
            except Exception as fault:
                faults += 1
                print(
                    f"Seed {seed}:", *traceback.format_exception(fault.__cause__ or fault, limit=-3)
                )
            seed += 1
    signal.alarm(0)
    print(f"{seed - 10_000:,} cases: {read:,} read, {faults} faults, the rest refused.")
    sys.exit(bool(faults))
