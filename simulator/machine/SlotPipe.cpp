#include "simulator/machine/SlotPipe.h"

#include "simulator/machine/Machine.h"

namespace sluice::sim {
namespace {

/// The ids of the all-core barriers.
enum BarrierFlag { CubesMeet = 11, VectorsArrive = 12, VectorsLeave = 13, VectorsMeet = 14 };

void transfer(Processor &core, const Opcode &opcode, const Operand &from, const Operand &to, const Where &where) {
  core.execute(opcode, std::array{&from, &to}, where);
}

} // namespace

View SlotPipe::Options::cover(View start) const {
  int64_t bytes = slotBytes * slots * (isTwoWay() ? 2 : 1);
  start.shape = {1, 1, 1, 1, (bytes + bytesOf(start.type) - 1) / bytesOf(start.type)};
  start.strides = {0, 0, 0, 0, 1};
  return start;
}

void SlotPipe::awaitRoom(const Where &where) {
  if (pushed < options.slots || pushed % period())
    return;
  core.awaitSignal(readyFlag(/*fills=*/true) + 1, where);
  ++creditsTaken;
}

/// A slot is packed by the valid extents, and each vector core finds its half from its own.
View SlotPipe::getPart(const Tile &tile, int64_t number, bool fills, SlotSplit split) const {
  int64_t lane = core.id.subblock, rows = tile.validRows, cols = tile.validCols, first = 0, pitch = cols;
  switch (isCube() ? SlotSplit::None : split) {
  case SlotSplit::None:
    break;
  case SlotSplit::Rows:
    first = lane * rows * cols;
    break;
  case SlotSplit::OddRows:
    first = lane * (rows + 1) * cols;
    break;
  case SlotSplit::Cols:
    first = lane * cols;
    pitch = 2 * cols;
    break;
  case SlotSplit::OddCols:
    first = lane * (cols + 1);
    pitch = 2 * cols + 2 * lane - 1;
    break;
  }
  int64_t slot = number % options.slots + (isSecondRing(fills) ? options.slots : 0);
  return {ring.buffer,
          tile.type,
          ring.offset + slot * options.slotBytes + first * bytesOf(tile.type),
          {1, 1, 1, rows, cols},
          {0, 0, 0, pitch, 1}};
}

void SlotPipe::push(const Tile &tile, SlotSplit split, const Where &where) {
  static const Opcode plainStore = *findOpcode("tstore");
  Opcode store = plainStore;
  store.unitFlag = options.unitFlag;
  awaitRoom(where);
  transfer(core, store, tile, getPart(tile, pushed++, /*fills=*/true, split), where);
  push(where);
}

void SlotPipe::pop(Tile &tile, SlotSplit split, const Where &where) {
  static const Opcode load = *findOpcode("tload");
  core.awaitSignal(readyFlag(/*fills=*/false), where);
  tile.storage = nullptr;
  tile.address = localAddress + popped % options.localSlots * options.slotBytes;
  transfer(core, load, getPart(tile, popped++, /*fills=*/false, split), tile, where);
  free(where);
}

/// Unlike the tile form, this one does not keep the two rings of a two-way pipe apart.
void SlotPipe::point(View &view, int64_t number, SlotSplit split) const {
  int64_t half = split == SlotSplit::None ? 0 : view.cols() * (split == SlotSplit::Rows ? view.shape[3] : 1);
  view.buffer = ring.buffer;
  view.offset = ring.offset + number % options.slots * options.slotBytes +
                (isCube() ? 0 : core.id.subblock * half * bytesOf(view.type));
}

void SlotPipe::allocate(View &view, SlotSplit split, const Where &where) {
  awaitRoom(where);
  point(view, pushed++, split);
}

void SlotPipe::push(const Where &where) {
  core.signal(isCube() ? Pipe::FIX : Pipe::MTE3, readyFlag(/*fills=*/true), SignalMode::OtherKind, where);
}

void SlotPipe::pop(View &view, SlotSplit split, const Where &where) {
  core.awaitSignal(readyFlag(/*fills=*/false), where);
  point(view, popped++, split);
}

/// It is the number of pops that decides, and not that of frees.
void SlotPipe::free(const Where &where) {
  if (popped % period() == 0)
    core.signal(Pipe::MTE2, readyFlag(/*fills=*/false) + 1, SignalMode::OtherKind, where);
}

void SlotPipe::drain(const Where &where) {
  for (; creditsTaken < pushed / period(); ++creditsTaken)
    core.awaitSignal(readyFlag(/*fills=*/true) + 1, where);
}

void syncAll(Processor &core, BarrierCores cores, const Where &where) {
  auto meet = [&](Pipe pipe, int flag) {
    core.signal(pipe, flag, SignalMode::AllOfKind, where);
    core.awaitSignal(flag, where);
  };
  auto tellOtherKind = [&](int flag) {
    bool hasMte3 = core.machine.launch.target->hasPipe(core.id.kind, Pipe::MTE3);
    core.signal(hasMte3 ? Pipe::MTE3 : Pipe::FIX, flag, SignalMode::OtherKind, where, /*isBarrier=*/true);
  };
  core.barrier(Pipe::All, where);
  bool isCube = core.id.kind == Core::Cube;
  if (cores != BarrierCores::Both) {
    if (isCube == (cores == BarrierCores::Cube))
      meet(isCube ? Pipe::FIX : Pipe::MTE3, isCube ? CubesMeet : VectorsMeet);
  } else if (isCube) {
    core.awaitSignal(VectorsArrive, where);
    meet(Pipe::FIX, CubesMeet);
    tellOtherKind(VectorsLeave);
  } else {
    tellOtherKind(VectorsArrive);
    core.awaitSignal(VectorsLeave, where);
  }
}

} // namespace sluice::sim
