"""Loops, branches and calls. A loop or a branch leaves as many objects queued as it found."""

import re
from contextlib import contextmanager

from . import fifos, ops
from .builder import statement
from .fifos import CONSUME, PRODUCE, End
from .text import ARGUMENTS, call_op
from .tiles import VECTOR


def pick_condition(b):
    options = ["n > 2", "m == 0", "block == 0", "n != m"]
    if b.scope.indices and not b.choose.chance(0.25):
        i = b.choose.pick(b.scope.indices[::-1])
        options = [f"{i} == 0", f"{i} % 2 == 0", f"{i} % 3 == 2", f"{i} + 1 < n", f"{i} > 0", f"{i} == 1 or {i} == m"]
    return b.choose.pick(options)


def pick_range(b):
    options = [(0, 2, 1), (0, "n", 1), (0, "n", 1), (0, "m", 1), (0, 3, 1), (0, 0, 1), (0, 1, 1), (1, "n", 1)]
    options += [("block", "n", "blocks"), (0, "n + 2", 2), (0, "min(m, 2)", 1)]
    if b.scope.indices:
        i = b.scope.indices[-1]
        options += [(0, f"min({i} + 1, 3)", 1), (i, "m", 1), (0, f"{i} % 2", 1)]
    else:
        options += [(0, 7, 1), (0, "2 * n", 1)]
    return b.choose.pick(options)


def _for(b, core, index, bounds, suffix=""):
    lower, upper, step = (b.scalar(core, bound) for bound in bounds)
    return f"scf.for %{index} = {lower} to {upper} step {step}{suffix} {{"


def plain_loop(b, core, index, bounds, body):
    b.scope.lines[core] += [_for(b, core, index, bounds), *body, "}"]


def while_loop(b, core, index, bounds, body):
    lower, upper, step = bounds
    test = b.name("k")
    b.emit(core, f"scf.while (%{test} = {b.scalar(core, lower)}) : (index) -> index {{")
    b.emit(core, f"scf.condition({b.scalar(core, f'{test} < {upper}')}) %{test} : index")
    b.scope.lines[core] += ["} do {", f"^bb0(%{index}: index):", *body]
    b.emit(core, f"scf.yield {b.scalar(core, f'{index} + {step}')} : index")
    b.emit(core, "}")


def counted_loop(b, core, index, bounds, body):
    lower, upper, step = bounds
    trip = b.name("k")
    b.emit(core, _for(b, core, trip, (0, f"ceildiv({upper} - {lower}, {step})", 1)))
    b.emit(core, f"%{index} = arith.addi {b.scalar(core, f'{trip} * {step}')}, {b.scalar(core, lower)} : index")
    b.scope.lines[core] += [*body, "}"]


def guarded_loop(b, core, index, bounds, body):
    lower, upper, step = bounds
    b.emit(core, _for(b, core, index, (lower, f"{upper} + 1", step)))
    b.emit(core, f"scf.if {b.scalar(core, f'{index} < {upper}')} {{")
    b.scope.lines[core] += [*body, "}", "}"]


def tiled_loop(b, core, index, bounds, body):
    lower, upper, step = bounds
    start = b.name("k")
    b.emit(core, _for(b, core, start, (lower, upper, f"2 * {step}")))
    plain_loop(b, core, index, (start, f"min({start} + 2 * {step}, {upper})", step), body)
    b.emit(core, "}")


#: Ways to write one loop. Each core chooses for itself.
SPELLINGS = {plain_loop: 30, while_loop: 4, counted_loop: 2, guarded_loop: 1, tiled_loop: 1}


def _leave(b, outer, arms):
    """Goes back to the `outer` scope, from regions of which any or none may have run."""
    b.scope = outer
    for fifo in b.fifos:
        before = fifos.counts(b, fifo)
        after = [arm.counts.get(fifo, before) for arm in arms]
        if any(each is not before for each in after):
            fifos.update(b, fifo, reserved=max(each.reserved for each in [before, *after]))
        for port in (PRODUCE, CONSUME):
            released = max(getattr(each, port).released for each in after)
            if released != getattr(before, port).released:
                fifos.drop_objects(b, fifo, port)
                fifos.update(b, fifo, **{port: End(0, released)})


def _finish(b, entry, repeats):
    for fifo in list(b.fifos):
        start = entry.get(fifo, fifos.Counts())
        if fifos.is_free(b, fifo) and fifos.counts(b, fifo) != start:
            fifos.settle(b, fifo, start.queued, *[start.reserved] * repeats)
    ops.flush(b)


def _enter(b, cores):
    b.scope = b.scope.enter(cores)
    b.scope.frozen |= {fifo for fifo in b.fifos if not set(fifo.cores) <= set(cores)}


@contextmanager
def loop(b, cores=None, bounds=None, releases=(), carried=None):
    """Opens a loop and gives its variable. The FIFOs in `releases` stay free for that; others may be frozen instead,
    so that their objects can be used inside. `carried` is a `Carried` or None."""
    outer, index, bounds = b.scope, b.name("i"), bounds or pick_range(b)
    _enter(b, cores or outer.lines)
    b.scope.indices += (index,)
    for fifo, now in list(b.scope.counts.items()):
        if not fifos.is_free(b, fifo):
            continue
        if (now.Produce.held or now.Consume.held) and fifo not in releases and b.choose.chance(0.6):
            b.scope.frozen |= {fifo}
        else:
            fifos.drop_objects(b, fifo)
            fifos.update(b, fifo, Produce=now.Produce._replace(held=0), Consume=now.Consume._replace(held=0))
    entry = dict(b.scope.counts)
    yield index
    _finish(b, entry, repeats=True)
    inner = b.scope
    _leave(b, outer, [inner])
    for core, body in inner.lines.items():
        if carried and carried.core == core:
            header = _for(b, core, index, bounds, carried.clause())
            outer.lines[core] += [carried.results() + header, *body, carried.terminator(), "}"]
        elif body:
            b.choose.weighted(SPELLINGS)(b, core, index, bounds, body)


def branch(b, condition, *arms, cores=None, settles=True):
    """Each of the one or two `arms` is a function that fills it."""
    outer, scopes = b.scope, []
    for arm in arms:
        b.scope = outer
        _enter(b, cores or outer.lines)
        b.scope.diverges |= "subblock" in condition
        arm()
        if settles:
            _finish(b, outer.counts, repeats=False)
        scopes.append(b.scope)
    _leave(b, outer, scopes)
    for core in scopes[0].lines:
        then, *otherwise = (scope.lines[core] for scope in scopes)
        if then or any(otherwise):
            b.emit(core, f"scf.if {b.scalar(core, condition)} {{")
            outer.lines[core] += [*then, *(["} else {", *otherwise[0]] if any(otherwise) else []), "}"]


def _pick_cores(b):
    return [b.pick_core()] if b.choose.chance(0.25) else None


@statement(7)
def any_loop(b):
    if b.can_nest():
        with loop(b, _pick_cores(b)):
            b.block()


@statement(4)
def any_branch(b):
    if b.can_nest():
        branch(b, pick_condition(b), *[lambda: b.block(1, 2)] * (1 + b.choose.below(2)), cores=_pick_cores(b))


@statement(0.7)
def one_vector_core(b):
    if b.can_nest() and b.has_subblocks and VECTOR in b.scope.lines:
        branch(b, f"subblock == {b.choose.below(2)}", lambda: b.block(1, 2), cores=[VECTOR])


@statement(1.5)
def call(b):
    """Objects may be acquired inside and released outside, and the other way round."""
    if not b.can_nest():
        return
    outer, visible = b.scope, list(b.scope.tiles)
    b.scope = inner = outer.enter(outer.lines)
    inner.is_called = True
    b.block()
    ops.flush(b)
    b.scope, outer.counts = outer, inner.counts
    for group in (outer.tiles, outer.unread):
        group[:] = [tile for tile in group if tile in inner.tiles]
    known = visible + [tile for tiles in b.hoisted.values() for tile in tiles]
    types = {tile.name: str(tile.type) for tile in known} | {f"%{index}": "index" for index in outer.indices}
    types |= {pipe.handle: "!pto.pipe" for pipe in b.pipes}
    for core, body in inner.lines.items():
        if body:
            name, used = b.name("@part"), set(re.findall(r"%\w+", "\n".join(body)))
            parameters = ARGUMENTS | {value: type for value, type in types.items() if value in used}
            b.functions.append((name, core, body, parameters))
            b.emit(core, call_op(name, parameters))
