#include "passes/PlacePops/Checks.h"

#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/FlagIds.h"
#include "passes/Analysis/Origins.h"
#include "target/SlotCredits.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

LogicalResult sluice::checkFlagUsers(ModuleOp module) {
  FlagIds ids(module);
  std::map<std::tuple<int64_t, std::optional<Core>>, Operation *> owners;
  for (bool isOwner : {true, false})
    for (auto [op, used] : ids.getUsers()) {
      if (isOwner != isa<InitializePipeOp, SyncAllOp>(op) || (!isOwner && used.least != used.most))
        continue;
      for (int64_t id = used.least; id <= used.most; ++id) {
        Operation *&owner = owners[{id, getEnclosingCore(op)}];
        if (owner && !(isa<SyncAllOp>(owner) && isa<SyncAllOp>(op))) {
          InFlightDiagnostic error = op->emitError()
                                     << "flag: cross-core id " << id << " has two users; choose another";
          error.attachNote(owner->getLoc()) << "the other is this " << owner->getName().getStringRef();
          return error;
        }
        if (isOwner)
          owner = op;
        if (id == used.most)
          break;
      }
    }
  return success();
}

LogicalResult sluice::checkCredits(InitializePipeOp pipe) {
  SlotCredits credits = {static_cast<int>(pipe.getSlotNum())};
  if (!credits.areExact())
    return pipe.emitError() << "race: with slot_num = " << credits.slots << " a credit stands for " << credits.period()
                            << " slots, so object " << credits.slots
                            << " can overwrite object 0; use 1, 3 or an even number";
  if (int limit = getTarget(pipe).maxPendingSignals; credits.slots > limit)
    return pipe.emitError() << "flag: with slot_num = " << credits.slots
                            << " as many signals can be pending, but a flag counts "
                            << "at most " << limit;
  if (credits.period() > 1 && getEnclosingLoop(pipe))
    pipe.emitWarning() << "this pipe is opened in a loop, and closing it waits only for whole batches of "
                       << credits.period()
                       << " objects; unless each trip sends a multiple of that, the next can overwrite an unread slot";
  return success();
}

LogicalResult sluice::checkView(const PipeAccess &access, InitializePipeOp pipe) {
  auto view = access.entry.getDefiningOp<DeclareGlobalOp>();
  if (!view)
    return access.op->emitOpError("needs a view that comes straight from pto.declare_global");
  if (pipe.getRings() > 1)
    return access.op->emitError(
        "race: in TPipe's view form the two rings of a two-way pipe overlap; use a pipe each way");
  return success();
}

LogicalResult sluice::checkLocalSlots(InitializePipeOp pipe, Value address, TPopOp pop) {
  auto tile = cast<TileType>(pop.getEntry().getType());
  int64_t slots = pipe.getLocalSlots(), stride = pipe.getSlotSize(), needed = (slots - 1) * stride + tile.getBytes();
  const MemorySpec &memory = getTarget(pipe).memory(tile.getMemory());
  if (slots > 1 && (tile.getBytes() > stride || stride % memory.alignment))
    return pop.emitOpError() << "pops a tile of " << tile.getBytes()
                             << " bytes into local slots that are slot_size = " << stride
                             << " apart; that must be no less, and a multiple of " << memory.alignment;
  auto buffer = address.getDefiningOp<ReserveBufferOp>();
  if (buffer && buffer.getLocation() != tile.getMemory())
    return buffer.emitError() << "\"" << buffer.getBufferName() << "\" is in " << spelling(buffer.getLocation())
                              << ", but the tiles that are popped into it are in " << spelling(tile.getMemory());
  int64_t available = buffer ? buffer.getSize() : memory.bytes - std::max<int64_t>(Bounds().of(address).least, 0);
  if (needed <= available)
    return success();
  InFlightDiagnostic error = (buffer ? buffer.getOperation() : pipe)->emitError("bounds: ");
  if (buffer)
    error << "\"" << buffer.getBufferName() << "\" reserves " << available << " bytes";
  else
    error << shortName(tile.getMemory()) << " has " << available << " bytes from the pipe's local address";
  error << ", but " << slots << " local slots need " << needed << "; reserve more, or lower local_slot_num";
  error.attachNote(pop.getLoc()) << "this tile of " << tile.getBytes() << " bytes is popped into slots " << stride
                                 << " bytes apart";
  return error;
}
