"""Hand-written slot pipes, in every spelling."""

from dataclasses import dataclass

from . import control, fifos, ops
from .builder import statement
from .tiles import AXES, CUBE, VECTOR

#: Safe slot counts, and how far each lets the producer be ahead.
WINDOWS = {2: 1, 1: 1, 3: 3, 4: 3, 6: 4, 8: 5}
OTHER = {CUBE: VECTOR, VECTOR: CUBE}
SHORT = {CUBE: "aic", VECTOR: "aiv"}
#: The tiles that each pipe of a block has in the ring's buffer, and how many pipes there can be.
ROOM, MAX_PIPES = 16, 5


@dataclass(eq=False)
class Pipe:
    number: int
    producers: tuple
    split: str
    slots: int
    local_slots: int
    #: Whether it has the `aic_` and `aiv_` ops, which name it by its number.
    is_numbered: bool
    #: Whether its entries are views, which the cores load and store themselves.
    has_views: bool

    @property
    def handle(self):
        return f"%pipe{self.number}"

    def type_at(self, b, core, producer):
        if core == CUBE:
            return b.cube_type("acc" if producer == CUBE else "mat")
        return b.vector_type(self.split, "f32" if producer == CUBE else "f16")

    def slot_bytes(self, b):
        return max(self.type_at(b, CUBE, producer).bytes for producer in self.producers)


def _create(b):
    producers = b.choose.pick([(CUBE,), (VECTOR,), (CUBE, VECTOR)])
    if b.flags + 2 * len(producers) > fifos.MAX_FLAGS:
        return None
    b.flags += 2 * len(producers)
    has_views = len(producers) == 1 and b.choose.chance(0.3)
    # Without a split, both vector cores would write one slot.
    splits = ["rows"] + ["cols"] * (b.size > 16 or producers == (CUBE,)) + [""] * (producers == (CUBE,))
    slots = b.choose.pick(list(WINDOWS))
    local_slots = 1 + b.choose.below(min(slots, 3))
    b.pipes.append(
        Pipe(len(b.pipes), producers, b.choose.pick(splits), slots, local_slots, b.choose.chance(0.4), has_views)
    )
    return b.pipes[-1]


def _entry_type(type):
    return f"!pto.tensor_view<{type.rows}x{type.cols}x{type.element}>"


def declare(b, pipe, core):
    """The lines that open a core's end. `@OWNER_core` stands for the function that has that core's code."""
    name, size, lines = pipe.handle, pipe.slot_bytes(b), []
    type = pipe.type_at(b, core, pipe.producers[0])
    pointer = f"!pto.ptr<{type.element}>"
    stride = ROOM * b.size**2 * (2 if type.element == "f16" else 1)
    offset = b.scalar(core, f"(block * {MAX_PIPES} + {pipe.number}) * {stride}", lines)
    lines.append(f"{name}_start = pto.addptr %ring_{type.element}, {offset} : {pointer} -> {pointer}")
    options = f"dir_mask = {(CUBE in pipe.producers) + 2 * (VECTOR in pipe.producers)}"
    options += f", slot_size = {size}, slot_num = {pipe.slots}"
    operands = {"gm_slot_buffer": f"{name}_start : {pointer}"}
    if pipe.has_views:
        layout = f"shape = [%c{type.rows}, %c{type.cols}], strides = [%c{b.size}, %c1]"
        lines.append(f"{name}_slot = pto.make_tensor_view {name}_start, {layout} : {_entry_type(type)}")
        operands = {"gm_slot_tensor": f"{name}_slot : {_entry_type(type)}"}
    for producer in () if pipe.has_views else pipe.producers:
        consumer, buffer = OTHER[producer], f"{name}_{producer[0]}2{OTHER[producer][0]}"
        memory, label = pipe.type_at(b, consumer, producer).memory, f'name = "{buffer[1:]}"'
        if core == consumer:
            b.allocated[memory] += size * pipe.local_slots
            place = f"size = {size * pipe.local_slots}, location = #pto.address_space<{memory}>, auto = true"
            lines.append(f"{buffer} = pto.reserve_buffer {{{label}, {place}}} -> i32")
        else:
            lines.append(f"{buffer} = pto.import_reserved_buffer {{{label}, peer_func = @OWNER_{consumer}}} -> i32")
        operands[f"{buffer[-3:]}_consumer_buf"] = f"{buffer} : i32"
    options += f", local_slot_num = {pipe.local_slots}" * (not pipe.has_views)
    if pipe.is_numbered:
        named = ", ".join(f"{key} = {value}" for key, value in operands.items())
        return [*lines, f"pto.{SHORT[core]}_initialize_pipe {{id = {pipe.number}, {options}}}({named})"]
    return [*lines, f"{name} = pto.initialize_l2g2l_pipe {{{options}}}({', '.join(operands.values())}) -> !pto.pipe"]


def _access(b, pipe, core, op, entry=None, type=None):
    """`talloc` and `tpop` define `entry`."""
    split = f"split = {AXES.index(pipe.split) + 1 if pipe.split else 0}"
    if pipe.is_numbered:
        name = f"pto.{op}_{'to' if op in ('talloc', 'tpush') else 'from'}_{SHORT[OTHER[core]]}"
        options = f"{{id = {pipe.number}, {split}}}"
        if op in ("talloc", "tpop"):
            return b.emit(core, f"{entry} = {name} {options} -> {type}")
        return b.emit(core, f"{name}({entry} : {type}) {options}" if entry else f"{name} {options}")
    if op in ("talloc", "tpop"):
        strides = f" {{__pto.globaltensor_strides = array<i64: {b.size}, 1>}}"
        b.emit(core, f"{entry} = pto.declare_{'global' + strides if pipe.has_views else 'tile'} -> {type}")
    operands = f"{entry}, {pipe.handle} : {type}, !pto.pipe" if entry else f"{pipe.handle} : !pto.pipe"
    b.emit(core, f"pto.{op}({operands}) {{{split}}}")


def _open_view(b, pipe, op, type):
    """Returns the entry, and a window on all of it."""
    entry, window = b.name("%e"), b.name("%w")
    _access(b, pipe, type.core, op, entry, _entry_type(type))
    place = f"offsets = [%c0, %c0], sizes = [%c{type.rows}, %c{type.cols}]"
    b.emit(type.core, f"{window} = pto.partition_view {entry}, {place} : {_entry_type(type)} -> {type.view}")
    return entry, f"{window} : {type.view}"


def _push(b, pipe, producer):
    type = pipe.type_at(b, producer, producer)
    tile = ops.source(b, type)
    if not tile.is_whole:
        tile = ops.write(b, b.allocate(type))
    if pipe.has_views:
        entry, window = _open_view(b, pipe, "talloc", type)
        b.emit(producer, f"pto.tstore ins({tile.name} : {type}) outs({window})")
        _access(b, pipe, producer, "tpush", entry, _entry_type(type))
    else:
        _access(b, pipe, producer, "tpush", tile.name, type)
    b.mark_read(tile)


def _pop(b, pipe, producer):
    core = OTHER[producer]
    type = pipe.type_at(b, core, producer)
    if pipe.has_views:
        tile, (entry, window) = b.allocate(type), _open_view(b, pipe, "tpop", type)
        b.emit(core, f"pto.tload ins({window}) outs({tile.name} : {type})")
        _access(b, pipe, core, "tfree", entry, _entry_type(type))
        return b.mark_written(tile)
    tile = b.name_tile("%p", type)
    _access(b, pipe, core, "tpop", tile.name, type)
    b.scope.tiles.append(tile)
    b.aside()
    ops.use(b, tile)
    b.forget(tile.roots.__contains__)
    _access(b, pipe, core, "tfree")


def _burst(b, pipe):
    producer, count = b.choose.pick(pipe.producers), min(b.choose.weighted({1: 4, 2: 1, 5: 1}), WINDOWS[pipe.slots])
    for _ in range(count):
        _push(b, pipe, producer)
    b.aside()
    for _ in range(count):
        _pop(b, pipe, producer)


@statement(2)
def through_a_pipe(b):
    if not b.has_pipes or len(b.scope.lines) < 2 or b.scope.diverges:
        return
    known = [pipe for pipe in b.pipes if pipe not in b.scope.locked]
    pipe = b.choose.pick(known) if not b.choose.chance(0.3) and known else _create(b)
    if not pipe or (pipe.is_numbered and b.scope.is_called):
        return
    b.scope.locked |= {pipe}
    if b.choose.chance(0.5) and b.can_nest():
        with control.loop(b):
            _burst(b, pipe)
    else:
        _burst(b, pipe)
    b.scope.locked -= {pipe}
