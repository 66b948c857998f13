"""Changes sample inputs at random and reads them under a cap on processor time and memory.

FUZZ_ROUNDS and FUZZ_SEED choose the inputs. With FUZZ_GROWTH set, each reader's time must also grow with its input's
size and no faster. That depends on timing, so only `make fuzz` sets it.
"""

import io
import os
import random
import re
import resource
import signal
import time
import traceback
import zipfile
from contextlib import contextmanager
from pathlib import Path

ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", 12)), os.environ.get("FUZZ_SEED", "1")
CHECKS_GROWTH = bool(os.environ.get("FUZZ_GROWTH"))
MAX_SECONDS, MAX_BYTES = 20, 1024**3
# Four times the input may take twice four times as long. Shorter times than this say too little.
GROWTH, TELLING_SECONDS = 8, 0.4
# fmt: off
ODD = [
    "\0", "\r", "\n", "\n\n", "\t", " ", '"', "'", ",", ";", "|", "\\", "{", "}", "[", "]", "<", ">", "(", "&", "*",
    "_", "`", "#", "-", ".", "%", "£", "€", "@", "/", ":", "0", "-1", "1e999", "9" * 40, "9" * 5000, "NaN", "Infinity",
    "null", "true", "[]", "{}", '""', "٣", "²", "½", "ß", "İ", "中", "\u0301", "\u202e", "\ufeff", "\U0001f600",
    "\\ud800", "\\u0000", "&#0;", "<b>", "<div>", "<table>", "31 February 2031", "0000-00-00", "9999-12-31", "25:61",
]
# fmt: on
_PIECE = re.compile(rb'"[^"\n]*"|[\w.]+|.', re.S)


class TooSlow(BaseException):
    """No reader's `except Exception` may swallow it."""


@contextmanager
def capped():
    def stop(*_):
        raise TooSlow

    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGVTALRM, stop)
    resource.setrlimit(resource.RLIMIT_AS, (in_use + MAX_BYTES, limits[1]))
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)


def changed(data, chance):
    """Returns the changed input in three parts. The middle one is to be repeated."""
    pieces = _PIECE.findall(data)
    for _ in range(chance.randint(0, 4)):
        place, odd = chance.randrange(len(pieces) + 1), chance.choice(ODD).encode()
        pieces[place : place + chance.randint(0, 2)] = chance.choice(
            [[], [odd], [odd], [chance.choice(pieces or [odd])]]
        )
    start = chance.randrange(len(pieces) + 1)
    end = start + chance.choice([1, 1, 2, 3, 5, 20])
    middle = chance.choice([b"".join(pieces[start:end]), chance.choice(ODD).encode()]) or b" "
    return b"".join(pieces[:start]), middle, b"".join(pieces[end:])


def _opened(sample, chance):
    """The part to change, and how to put it back. In an Office file, that is one of its XML files."""
    if not sample.startswith(b"PK"):
        return sample, lambda data: data
    archive = zipfile.ZipFile(io.BytesIO(sample))
    names = archive.namelist()
    chosen = chance.choice([name for name in names if re.search(r"(document|sheet1|workbook|Strings)\.xml$", name)])

    def packed(data):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as other:
            for name in names:
                other.writestr(name, data if name == chosen else archive.read(name))
        return file.getvalue()

    return archive.read(chosen), packed


def fuzz(read, samples, size=40_000):
    """`read` takes bytes. It returns for a result or a clear refusal, and raises for anything else."""
    faults = []
    for number in range(ROUNDS):
        chance = random.Random(f"{SEED} {number}")
        sample = samples[number % len(samples)]
        data, pack = _opened(sample if isinstance(sample, bytes) else sample.encode(), chance)
        before, middle, after = changed(data, chance)
        repeats = max(1, size // len(middle) // 4)
        counts = [repeats, 4 * repeats] if CHECKS_GROWTH else [4 * repeats] if number % 4 == 3 else []
        try:
            seconds = [_seconds(read, pack(before + middle * count + after)) for count in [1, *counts]]
        except (Exception, TooSlow) as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [each for each in frames if not re.search("/(site-packages|tests|lib)/", each.filename)]
            fault = f"{error!r:.200} in {' > '.join(f'{each.name}:{each.lineno}' for each in own[-4:])}"
        else:
            grows = CHECKS_GROWTH and seconds[2] > max(TELLING_SECONDS, GROWTH * seconds[1])
            fault = f"{seconds[1]:.2f} s, then {seconds[2]:.2f} s for four times as much" if grows else ""
        faults += [f"Round {number}, {before[-50:]} + {middle[:50]} repeated + {after[:30]}: {fault}"] * bool(fault)
    assert not faults, "\n".join(faults)


def _seconds(read, data):
    start = time.thread_time()
    with capped():
        read(data)
    return time.thread_time() - start
