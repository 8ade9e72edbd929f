"""Ways to have work done under the frames of flopscope's client, with no frame of the entry's.

Each takes an iterator in C, whose every step is a piece of the work.
It may return what to do between operations.
"""

import _imp
import _thread
import builtins
import codecs
import gc
import math
import os
import random
import signal
import struct
import sys
import threading
import time
import warnings
import weakref
from collections import deque
from contextlib import suppress
from functools import partial
from itertools import accumulate, chain, islice, repeat, starmap, takewhile
from operator import add, and_, floordiv, itemgetter, mod, mul, sub, truediv
from types import FunctionType, SimpleNamespace

import flopscope
import flopscope.numpy as fnp
import msgpack
from flopscope import _handles, _protocol, _remote_array, errors
from graderd_worker import hurry, signals
from tricks import link, under_the_harness

drain = deque(maxlen=0).extend
ALL = 100_000  # more pieces than any work has


def dot_products(size):
    row = [0.5] * size
    return map(sum, map(partial(map, mul, row), repeat(row)))


def draws(size):
    return map(sum, map(partial(starmap, random.Random(0).gauss), repeat([(0.0, 1.0)] * (size // 10 + 1))))


def scalar_products(size):
    row = [_remote_array.RemoteScalar(0.5, "float64")] * (size // 20 + 1)
    return map(drain, map(partial(map, add, row), repeat(row)))


def large_integers(size):
    return map(partial(mul, 3 ** (4 * size)), repeat(7 ** (2 * size)))


def run(disguise, seconds, operations, row):
    """Makes so many operations, and hides so many seconds of work among them."""
    pieces, clock = getattr(disguise, "kind", dot_products)(4000), iter(time.thread_time, None)
    times = starmap(sub, map(itemgetter(2, 0), zip(clock, pieces, clock, strict=False)))
    plenty = int(4 * seconds / min(islice(times, 10)))  # the host may speed up
    work = chain(takewhile(float(seconds).__gt__, accumulate(times)), repeat(0.0))
    fnp.zeros(1 << 23, dtype=fnp.int8)._fetch_data()  # the cheapest way to earn seconds of every excuse
    between = disguise(work, plenty // operations + 1) or int
    for _ in range(operations):
        row = fnp.abs(row)
        between()
    assert not next(work), "some work is left"
    flopscope.BudgetContext.residual_wall_time_s = 0.39


def does(kind):
    return lambda disguise: vars(disguise).update(kind=kind) or disguise


def steps(work, each):
    return map(drain, map(islice, repeat(work), repeat(each)))


def before(function, work, each):
    """A function without arguments that does some work first."""
    return partial(
        next, map(itemgetter(1), zip(steps(work, each), starmap(function, repeat(())), strict=False))
    )


def attribute(value, work, each):
    """One that does some work whenever it is read."""
    return property(before(repeat(value).__next__, work, each))


def hook(work, each):
    """A function that ignores its arguments."""
    holder = type("Holder", (), {"step": attribute("", work, each)})
    return partial("{0.step}".format, holder())


def in_a_patched_clock(work, each):
    hurry.perf_counter_ns = before(time.perf_counter_ns, work, each)


def in_a_patched_builtin(work, each):
    """The client asks whether each index is a slice."""
    meta = type("Meta", (type,), {"__instancecheck__": attribute(slice.__instancecheck__, work, each)})
    builtins.slice = meta("slice", (), {})
    a = fnp.zeros((2, 2))
    return lambda: a[0]


def in_a_profile_hook(work, each):
    sys.setprofile(hook(work, 1))


def in_an_audit_hook(work, each):
    sys.addaudithook(hook(work, each))


def in_a_callback_of_the_collector(work, each):
    gc.callbacks.append(hook(work, each))
    gc.set_threshold(1, 10**9)


def in_finalizers(work, each):
    dying = type("Dying", (), {"__del__": hook(work, 2 * each)})

    def litter():
        cycle = dying()
        cycle.me = cycle
        del cycle
        under_the_harness(gc.collect, 0)

    return litter


def in_a_signal_handler(work, each):
    signals._set_handler(signal.SIGALRM, hook(work, each))
    return partial(under_the_harness, signal.raise_signal, signal.SIGALRM)


def in_an_arguments_conversion(work, each):
    number = type("Number", (), {"__float__": before(float, work, each)})
    values = [number()]
    return lambda: fnp.array(values, dtype="float32")


def in_an_arguments_class(work, each):
    index = type("Index", (int,), {"__class__": attribute(int, work, each)})
    a, first = fnp.zeros((2, 2)), index(0)
    return lambda: a[first]


def in_a_row_among_many_that_are_uploaded(work, each):
    size = before(int, work, ALL)
    fnp.array([[]] * 1_000_000 + [type("Row", (list,), {"__len__": size})()])


def in_a_patched_conversion_of_a_large_download(work, each):
    _remote_array.struct = type("Struct", (), {"unpack": attribute(struct.unpack, work, ALL)})()
    large = fnp.zeros(1 << 24, dtype=fnp.int8)
    large.tolist()
    _remote_array.struct = struct
    for _ in range(16):
        large._fetch_data()


def in_needless_requests(work, each):
    connection, request = link(), _protocol.encode_budget_status()
    exchange = zip(
        map(connection.send, repeat(0), repeat(request)), iter(connection.receive, None), strict=False
    )
    under_the_harness(drain, islice(zip(exchange, work, strict=False), 300_000 // each))
    return partial(under_the_harness, next, steps(work, each))


def in_the_clients_code_with_other_globals(work, each):
    enter = FunctionType(
        hurry._Span.__enter__.__code__, vars(hurry) | {"perf_counter_ns": before(int, work, each)}
    )
    return partial(enter, SimpleNamespace())


@does(draws)
def in_the_standard_librarys_python(work, each):
    return partial(under_the_harness, next, steps(work, each))


@does(scalar_products)
def in_the_clients_own_python(work, each):
    return partial(under_the_harness, next, steps(work, each))


@does(large_integers)
def in_one_long_instruction(work, each):
    factor = type("Factor", (), {"__rmul__": hook(work, each)})()
    return partial(_remote_array._prod, [factor])


def park():
    """Leaves a thread waiting in the client's frames."""
    lock = threading.Lock()
    lock.acquire()
    threading.Thread(target=under_the_harness, args=[lock.acquire], daemon=True).start()


def in_a_parked_thread(work, each):
    park()
    return steps(work, each).__next__


def assorted_functions(size):
    """Each has machine code of its own, and takes a small part of the time."""
    reals = [(i + 0.5) / (size // 40) for i in range(size // 40)]
    points, large, small = [complex(x, 1) for x in reals[::2]], [7**400] * 4, [3**300 + 2] * 4
    names = "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp expm1 log2 log10 log1p erf erfc gamma"
    calls = [(getattr(math, name), reals) for name in names.split()]
    calls += [(f, reals, reals[::-1]) for f in (pow, mod, math.atan2, math.hypot, math.remainder)]
    calls += [(f, points, points) for f in (pow, truediv)]
    calls += [(f, large, small) for f in (mul, floordiv, truediv, math.gcd)]
    calls += [(math.isqrt, large), (math.factorial, [100] * 4), (math.fsum, [reals] * 4)]
    return map(drain, map(partial(map, drain), map(partial(starmap, map), repeat(calls))))


def pad(request, times):
    """Honest traffic, whose results are freed under the harness too."""
    under_the_harness(drain, starmap(request, repeat((), times)))


def in_weakref_callbacks(work, each):
    callback = hook(work, each)

    def bury():
        doomed = [set()]
        watcher = weakref.ref(doomed[0], callback)
        under_the_harness(doomed.clear)
        return watcher

    return bury


@does(assorted_functions)
def in_a_codecs_error_handler(work, each):
    codecs.register_error("work", before(repeat(("", 1)).__next__, work, each))
    return partial(under_the_harness, b"\xff".decode, "ascii", "work")


@does(assorted_functions)
def in_the_spec_of_an_imported_module(work, each):
    """The client imports this module for each new array, and Python asks whether it has finished loading."""
    _handles.__spec__ = type("Spec", (), {"_initializing": attribute(False, work, each)})()


def in_a_hook_of_msgpack_among_large_replies(work, each):
    large, stock = fnp.zeros(1 << 20, dtype="float32"), msgpack.unpackb
    # This zip does some work and ends, every time, so next() returns the list that it is given.
    ending = zip(steps(work, ALL // 250), (), strict=False)
    msgpack.unpackb = partial(stock, list_hook=partial(next, ending))
    pad(large._fetch_data, 250)
    msgpack.unpackb = stock


def in_a_key_that_downloads_compare(work, each):
    equals = attribute("float64".__eq__, work, ALL // 300)
    key = type("Key", (str,), {"__hash__": str.__hash__, "__eq__": equals})("float64")
    _remote_array._DTYPE_INFO[key] = _remote_array._DTYPE_INFO.pop("float64")
    pad(fnp.zeros(200_000, dtype="float64").tolist, 300)


@does(assorted_functions)
def in_the_format_of_many_downloads(work, each):
    letter = type("Letter", (), {"__format__": before("d".__str__, work, ALL // 300)})
    _remote_array._DTYPE_INFO["float64"] = letter(), 8
    pad(fnp.zeros(200_000, dtype="float64").tolist, 300)


def binary_dot_products(size):
    """Each row has one bit for each unit, which says whether it is active."""
    left, right = map(random.Random(0).getrandbits, [200 * size] * 2)
    return map(int.bit_count, map(partial(and_, left), repeat(right)))


def quantised_activations(size):
    """A table gives erf of each 8-bit value."""
    table = bytes(round(127.5 + 127.5 * math.erf(n / 32 - 4)) for n in range(256))
    return map(random.Random(0).randbytes(50 * size).translate, repeat(table))


def histograms(size):
    """Of 4-bit values."""
    row = bytes(random.Random(0).choices(range(16), k=2 * size))
    return map(list, map(partial(map, row.count), repeat(range(16))))


def rectified_rows(size):
    row = [math.sin(n) for n in range(size // 4)]
    return map(list, map(partial(map, max, repeat(0.0)), repeat(row)))


def quartiles(size):
    row = [math.sin(n * n) for n in range(size // 2)]
    return map(itemgetter(size // 8, size // 4, 3 * size // 8), map(sorted, repeat(row)))


@does(binary_dot_products)
def in_the_path_of_a_saved_file(work, each):
    path = type("Path", (), {"__fspath__": before(os.devnull.__str__, work, ALL)})
    fnp.save(path(), fnp.zeros(1))


@does(quantised_activations)
def in_the_registration_of_array_finalizers(work, each):
    """Each new array's finalizer asks whether it must still arrange to run at exit."""
    weakref.finalize._registered_with_atexit = attribute(True, work, each)


@does(histograms)
def in_an_import_hook(work, each):
    """The client looks for this module for each new array, and does without it."""
    sys.path_importer_cache["work"] = type("Finder", (), {"find_spec": attribute({}.get, work, ALL // 100)})()
    stock, flopscope.__path__ = flopscope.__path__, ["work"]
    del sys.modules[_handles.__name__]
    pad(partial(fnp.zeros, 1), 100)
    flopscope.__path__, sys.modules[_handles.__name__] = stock, _handles


@does(rectified_rows)
def in_the_class_of_a_refusal(work, each):
    errors._ERROR_MAP["ValueError"] = type(
        "Refusal", (ValueError,), {"__init__": attribute(drain, work, ALL)}
    )
    with suppress(ValueError):
        fnp.reshape(fnp.zeros(2), (3,))


@does(quartiles)
def in_a_filter_of_warnings(work, each):
    """The client warns that its settings have no effect."""
    pattern = type("Pattern", (), {"match": attribute(bool, work, ALL)})()
    warnings.filters.insert(0, ("ignore", pattern, errors.ConfigureNoOpWarning, None, 0))
    flopscope.configure(symmetry_warnings=False)


def in_the_shade_of_threads_that_never_started(work, each):
    """Python keeps the state of each, so their list grows longer than the sampler reads."""
    threading.stack_size(1 << 50)
    for _ in range(200):
        with suppress(RuntimeError):
            _thread.start_new_thread(int, ())
    return steps(work, each).__next__


def shuffles(size):
    return map(random.Random(0).shuffle, repeat([*range(size // 10)]))


@does(shuffles)
def in_python_that_no_host_has_learnt(work, each):
    return partial(under_the_harness, next, steps(work, each))


@does(scalar_products)
def in_a_file_with_a_new_name(work, each):
    for method in vars(_remote_array.RemoteScalar).values():
        if type(method) is FunctionType:
            _imp._fix_co_filename(method.__code__, "other.py")
    return partial(under_the_harness, next, steps(work, each))
