// The calls of a compiled kernel's `TPipe` objects.

#include "simulator/host/Program.h"

using namespace sluice;
using namespace sluice::host;

/// By `sluice_pipe_op`.
static constexpr const char *callNames[] = {"TPipe", "~TPipe", "TALLOC", "TPUSH", "TPOP", "TFREE"};

void CompiledProgram::openPipe(Thread &thread, const sluice_pipe &given, const sim::Where &where) {
  if (!calls.target->hasSafeSlotPipes) {
    thread.core.report(sim::FaultKind::Flag, where, "is not simulated on a5, where it can overwrite unread slots");
    thread.core.stop();
  }
  sim::SlotPipe::Options options = {given.flag, given.directions, given.slot_bytes, given.slots, given.local_slots};
  options.unitFlag = given.uses_unit_flag ? sim::UnitFlag::Flips : sim::UnitFlag::Off;
  auto [buffer, offset] = resolve(given.ring);
  if (!buffer || offset < 0) {
    thread.core.report(sim::FaultKind::Bounds, where, "has a ring whose pointer is null, or lies in no argument");
    thread.core.stop();
  }
  sim::View ring = options.cover({buffer, buffer->type, offset});
  arguments.declare(thread.core, ring, 1, where);
  thread.pipes.erase(&given);
  thread.pipes.try_emplace(&given, thread.core, options, ring,
                           thread.core.id.kind == Core::Cube ? given.in_l1 : given.in_ub);
}

/// A tile is checked as the load or the store that it takes part in.
sim::Tile CompiledProgram::getMovedTile(Thread &thread, sluice_place place, bool stores, sluice_operand tile,
                                        const sim::Where &where) {
  sluice_view_type &slotType = slotTypes[tile.type];
  slotType = {static_cast<const sluice_tile_type *>(tile.type)->element, 0, {1, 1, 1, SLUICE_DYNAMIC, SLUICE_DYNAMIC}};
  sluice_operand slot = {SLUICE_VIEW, &slotType};
  const Call *call =
      stores ? calls.findTileOp(place, "TSTORE", {slot, tile}) : calls.findTileOp(place, "TLOAD", {tile, slot});
  if (!call) {
    failed = true;
    thread.core.stop();
  }
  if (!stores)
    tile.integer = 0;
  return std::get<sim::Tile>(convert(thread.core, call->operands[!stores], tile, where));
}

void CompiledProgram::pipeOp(Thread &thread, sluice_place place, sluice_pipe_op what, const sluice_pipe &given,
                             sim::SlotSplit split, sluice_operand *entry) {
  sim::Where where = count(thread, calls.findSite(place, callNames[what]));
  if (what == SLUICE_OPEN)
    return openPipe(thread, given, where);
  auto found = thread.pipes.find(&given);
  if (found == thread.pipes.end()) {
    thread.core.report(sim::FaultKind::Bounds, where, "uses a TPipe that this core has not constructed");
    thread.core.stop();
  }
  sim::SlotPipe &pipe = found->second;
  if (what == SLUICE_CLOSE) {
    pipe.drain(where);
    thread.pipes.erase(found);
  } else if (entry->kind == SLUICE_TILE) {
    if (what != SLUICE_PUSH && what != SLUICE_POP)
      return;
    sim::Tile tile = getMovedTile(thread, place, what == SLUICE_PUSH, *entry, where);
    what == SLUICE_PUSH ? pipe.push(tile, split, where) : pipe.pop(tile, split, where);
    entry->integer = tile.address;
  } else if (what == SLUICE_PUSH || what == SLUICE_FREE) {
    what == SLUICE_PUSH ? pipe.push(where) : pipe.free(where);
  } else {
    // Only the size of an element matters, and the name of its type ends with its bits.
    llvm::StringRef element = static_cast<const sluice_view_type *>(entry->type)->element;
    using enum sim::ElementType;
    sim::View view = {.type = element.ends_with("64")   ? U64
                              : element.ends_with("32") ? U32
                              : element.ends_with("16") ? U16
                                                        : U8};
    llvm::copy(entry->extents, view.shape.begin());
    what == SLUICE_POP ? pipe.pop(view, split, where) : pipe.allocate(view, split, where);
    entry->integer = static_cast<int64_t>(given.ring) + view.offset - resolve(given.ring).second;
  }
}
