#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/PipeOps.h"
#include "passes/Analysis/FlagIds.h"
#include "passes/PairPipes/Numbered.h"
#include "passes/PairPipes/Pass.h"
#include "passes/Utils/CrossCoreUse.h"
#include "passes/Utils/IndexBuilder.h"
#include "passes/Utils/Reservations.h"

#include "llvm/ADT/MapVector.h"

namespace sluice {
#define GEN_PASS_DEF_PAIRPIPES
#include "passes/PairPipes/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// The reservation behind each `reserve_buffer` and `import_reserved_buffer`.
using Reservations = llvm::MapVector<Operation *, ReserveBufferOp>;

FailureOr<Reservations> findReservations(ModuleOp module) {
  Reservations found;
  DenseMap<std::pair<StringRef, StringRef>, ReserveBufferOp> byName;
  WalkResult result = module.walk([&](ReserveBufferOp buffer) -> WalkResult {
    found[buffer] = buffer;
    if (!byName.try_emplace({buffer->getParentOfType<func::FuncOp>().getName(), buffer.getBufferName()}, buffer).second)
      return buffer.emitError() << "this function already reserves a buffer called \"" << buffer.getBufferName()
                                << "\"";
    return success();
  });
  if (!result.wasInterrupted())
    result = module.walk([&](ImportReservedBufferOp import) -> WalkResult {
      if (!(found[import] = byName.lookup({import.getPeerFunc(), import.getBufferName()})))
        return import.emitError() << "the kernel has no function " << import.getPeerFuncAttr()
                                  << " that reserves a buffer called \"" << import.getBufferName() << "\"";
      return success();
    });
  return result.wasInterrupted() ? FailureOr<Reservations>() : found;
}

/// The ends of each pipe. An end that finds no partner by one clue tries the next.
SmallVector<SmallVector<InitializePipeOp, 2>> pairEnds(ModuleOp module, const Reservations &reservations,
                                                       const PipeNumbers &numbers) {
  enum Clue { Reservation, Flag, Id, Place };
  std::array<int64_t, 2> seenByCore = {};
  auto getKey = [&](InitializePipeOp end, Clue clue) -> std::optional<int64_t> {
    switch (clue) {
    case Reservation:
      for (Value address : end.getLocalAddresses())
        if (ReserveBufferOp buffer = reservations.lookup(address.getDefiningOp()))
          return reinterpret_cast<intptr_t>(buffer.getOperation());
      return std::nullopt;
    case Flag:
      return end.getFlagBase();
    case Id:
      return numbers.contains(end) ? std::optional(numbers.at(end)) : std::nullopt;
    case Place:
      // An end outside the sections runs on both cores, so it is its own partner.
      if (std::optional<Core> core = getEnclosingCore(end))
        return seenByCore[static_cast<int>(*core)]++;
    }
    return std::nullopt;
  };
  // Each end starts alone. The first of a pipe takes in the others, so the pipes keep the order of the text.
  SmallVector<SmallVector<InitializePipeOp, 2>> pipes;
  module.walk([&](InitializePipeOp end) { pipes.push_back({end}); });
  for (Clue clue : {Reservation, Flag, Id, Place}) {
    std::map<int64_t, size_t> firstByKey;
    for (auto [index, ends] : llvm::enumerate(pipes))
      if (std::optional<int64_t> key = ends.size() == 1 ? getKey(ends.front(), clue) : std::nullopt)
        if (auto [first, isNew] = firstByKey.try_emplace(*key, index); !isNew)
          pipes[first->second].push_back(ends.pop_back_val());
  }
  llvm::erase_if(pipes, [](ArrayRef<InitializePipeOp> ends) { return ends.empty(); });
  return pipes;
}

LogicalResult checkAgreement(InitializePipeOp first, InitializePipeOp second) {
  for (StringAttr name : {first.getDirMaskAttrName(), first.getSlotSizeAttrName(), first.getSlotNumAttrName(),
                          first.getFlagBaseAttrName()}) {
    auto there = first->getAttrOfType<IntegerAttr>(name), here = second->getAttrOfType<IntegerAttr>(name);
    if (!there || !here || there == here)
      continue;
    InFlightDiagnostic error = second.emitError() << "the two ends of a pipe must agree, but this one has "
                                                  << name.getValue() << " = " << here.getInt();
    error.attachNote(first.getLoc()) << "and this one has " << there.getInt();
    return error;
  }
  return success();
}

LogicalResult giveFlags(ModuleOp module, ArrayRef<SmallVector<InitializePipeOp, 2>> pipes) {
  FlagIds ids(module);
  for (ArrayRef<InitializePipeOp> ends : pipes) {
    InitializePipeOp first = ends.front();
    std::optional<int> base;
    for (InitializePipeOp end : ends) {
      if (failed(checkAgreement(first, end)))
        return failure();
      if (end.getFlagBase())
        base = end.getFlagBase();
    }
    if (!base && !(base = ids.take(first.getFlagCount()))) {
      InFlightDiagnostic error = first.emitError();
      error << "flag: this pipe needs " << first.getFlagCount() << " ids in a row, and " << ids.countSpare()
            << " of the " << getTarget(module).usableFlags << " are left; FIFOs can share ids, but pipes cannot";
      FlagIds(module).noteUsers(error);
      return error;
    }
    for (InitializePipeOp end : ends)
      end.setFlagBase(base);
  }
  return success();
}

/// A handle's scope decides when its pipe is drained, so it cannot flow out of it.
LogicalResult checkHandles(Operation *op) {
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<SlotPipeType>) && !isa<func::CallOp>(op) && !PipeAccess::of(op))
    return op->emitOpError("cannot take a pipe; only pipe ops and calls can");
  return success();
}

struct PairPipes : sluice::impl::PairPipesBase<PairPipes> {
  static LogicalResult run(ModuleOp module) {
    PipeNumbers numbers;
    for (auto function : module.getOps<func::FuncOp>())
      if (failed(expandNumberedPipes(function, numbers)))
        return failure();
    FailureOr<Reservations> reservations = findReservations(module);
    if (failed(reservations))
      return failure();
    SmallVector<SmallVector<InitializePipeOp, 2>> pipes = pairEnds(module, *reservations, numbers);
    if (failed(placeReservations(module)))
      return failure();
    for (auto [op, buffer] : *reservations) {
      if (op == buffer)
        continue;
      op->replaceAllUsesWith(IndexBuilder(op).create<arith::ConstantIntOp>(*buffer.getBase(), 32));
      op->erase();
    }
    return failure(!pipes.empty() &&
                   (module.walk([](Operation *op) -> WalkResult { return checkHandles(op); }).wasInterrupted() ||
                    failed(giveFlags(module, pipes))));
  }

  void runOnOperation() override {
    if (!getAnalysis<CrossCoreUse>().isPossible)
      return markAllAnalysesPreserved();
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace
