"""The ways in which real kernels use FIFOs, which single random accesses would seldom add up to."""

from . import control, fifos, ops
from .builder import statement
from .fifos import CONSUME, PRODUCE
from .tiles import CUBE, VECTOR


def _pick_for_loop(b, least_room=1):
    fifo = fifos.pick(b) if b.can_nest() else None
    return fifo if fifo and fifos.room(b, fifo) >= least_room else None


@statement(3)
def stream(b):
    """One object for each trip, with the producer perhaps a few ahead."""
    if fifo := _pick_for_loop(b):
        for _ in range(min(b.choose.weighted({0: 2, 1: 2, 2: 1}), fifos.room(b, fifo) - 1)):
            fifos.release(b, fifo, PRODUCE)
        with control.loop(b, releases=[fifo]):
            fifos.release(b, fifo, PRODUCE)
            fifos.acquire(b, fifo, CONSUME)
            b.block(0, 2)


@statement(2)
def window(b):
    if not (fifo := _pick_for_loop(b, 3)):
        return
    width, stride = b.choose.pick([(2, 1), (3, 1), (3, 2)])
    fifos.settle(b, fifo, width - stride)
    with control.loop(b, releases=[fifo]):
        for _ in range(stride):
            fifos.release(b, fifo, PRODUCE)
        for tile in fifos.acquire(b, fifo, CONSUME, width):
            ops.use(b, tile)
        fifos.release(b, fifo, CONSUME, stride)
        b.aside()


@statement(2)
def conditional_release(b):
    """One end keeps its object for as many trips as a condition says."""
    if not (fifo := _pick_for_loop(b)):
        return
    port = b.choose.pick([CONSUME, PRODUCE])
    if port == CONSUME:
        fifos.release(b, fifo, PRODUCE)
    else:
        fifos.update(b, fifo, reserved=max(fifos.counts(b, fifo).reserved, 1))
    with control.loop(b, releases=[fifo]):
        (tile,) = fifos.acquire(b, fifo, port)
        if port == CONSUME:
            ops.use(b, tile)
        control.branch(b, control.pick_condition(b), lambda: fifos.release(b, fifo, port))
        b.aside()


@statement(1.5)
def lagged(b):
    """A loop pipelined by hand: it runs longer, and each of its two stages is guarded."""
    if not (fifo := _pick_for_loop(b, 3)) or fifo.repeat > 1:
        return
    lag, trips = 1 + b.choose.below(2), b.choose.pick(["n", "m", 3])
    fifos.settle(b, fifo, 0, 0)

    def stage(port):
        fifos.release(b, fifo, port)
        b.scope.locked |= {fifo}
        b.aside()

    # The count of queued objects is only an upper bound here, so nothing else may touch the FIFO.
    fifos.update(b, fifo, queued=lag)
    with control.loop(b, bounds=(0, f"{trips} + {lag}", 1), releases=[fifo]) as trip:
        control.branch(b, f"{trip} < {trips}", lambda: stage(PRODUCE))
        control.branch(b, f"{trip} >= {lag}", lambda: stage(CONSUME))
    fifos.update(b, fifo, queued=0)


def _exchange(b, legs, ends):
    """Each leg's object is computed from the one before. A leg may instead be a loop with many."""
    held = None
    for _ in range(legs):
        if not (fifo := fifos.pick(b, ends)):
            break
        if b.can_nest() and fifos.room(b, fifo) and b.choose.chance(0.2):
            with control.loop(b, releases=[fifo]):
                fifos.release(b, fifo, PRODUCE)
                ops.use(b, *fifos.acquire(b, fifo, CONSUME))
            held, ends = None, ends[::-1]
            continue
        fifos.acquire(b, fifo, PRODUCE)
        if held and fifos.counts(b, held).queued:
            fifos.release(b, held, CONSUME)
        fifos.release(b, fifo, PRODUCE)
        (tile,) = fifos.acquire(b, fifo, CONSUME)
        if not b.choose.chance(0.3):
            ops.advance(b, tile)
        b.aside()
        held, ends = fifo, ends[::-1]


@statement(4)
def round_trips(b):
    if len(b.scope.lines) == 2 and b.can_nest():
        ends = b.choose.pick([(CUBE, VECTOR), (CUBE, VECTOR), (VECTOR, CUBE)])
        with control.loop(b, releases=b.fifos):
            _exchange(b, b.choose.pick([2, 3, 3, 4, 5]), ends)


@statement(1.5)
def more_fifos_than_flags(b):
    """Each is used once in each trip, in one order. Some objects are computed from the one before."""
    if len(b.scope.lines) < 2 or b.scope.nesting or b.size > 32 or b.flags > 2:
        return
    directions = [(CUBE, VECTOR), (VECTOR, CUBE)][:: b.choose.pick([1, -1])][: b.choose.pick([2, 1])]
    depth = b.choose.pick([0, 4, 5])
    many = [fifos.create_sharing(b, b.choose.pick(directions), depth) for _ in range(6 + b.choose.below(11))]
    with control.loop(b, releases=many):
        for fifo in many:
            fifos.release(b, fifo, PRODUCE)
            (tile,) = fifos.acquire(b, fifo, CONSUME)
            (ops.advance if b.choose.chance(0.5) else ops.use)(b, tile)
            fifos.release(b, fifo, CONSUME)


@statement(0.7)
def partial_writes(b):
    """A tile whose type is open is written whole, and then in part by ops that follow a smaller input."""
    if VECTOR not in b.scope.lines or not b.can_nest():
        return
    type, target = b.vector_type("rows", "f32"), b.name("%t")
    b.allocated["vec"] += type.bytes
    b.emit(VECTOR, f"{target} = pto.alloc_tile valid_row = %c{type.rows} valid_col = %c{type.cols} : {type.open}")

    def write(op, rows):
        part = ops.open_window(b, ops.source(b, type), [f"min({rows}, {type.rows})", type.cols])
        b.emit(VECTOR, f"pto.{op} ins({part} : {type.open}) outs({target} : {type.open})")

    write("tmov", type.rows)
    with control.loop(b, [VECTOR]) as trip:
        write(b.choose.pick(["tmov", "tcolmax", "trowmax"]), b.choose.pick([type.rows, "n + 1", f"9 - {trip} % 8"]))
        result = b.allocate(type)
        b.emit(VECTOR, f"pto.tmov ins({target} : {type.open}) outs({result.name} : {type})")
        b.mark_written(result)


@statement(0.5)
def all_core_barrier(b):
    if len(b.scope.lines) == 2 and not b.scope.nesting:
        cores = b.choose.pick(["mix", "aiv_only", "aic_only"])
        for core in b.scope.lines:
            b.emit(core, f"pto.syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<{cores}>")
