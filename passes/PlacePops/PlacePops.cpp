#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/Origins.h"
#include "passes/PlacePops/Checks.h"
#include "passes/PlacePops/Pass.h"
#include "passes/Utils/CrossCoreUse.h"
#include "passes/Utils/IndexBuilder.h"
#include "passes/Utils/OpKinds.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace sluice {
#define GEN_PASS_DEF_PLACEPOPS
#include "passes/PlacePops/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// Whether trip k of a loop, counted over all its runs, is the only one to use the pipe's tile k.
bool rotatesWithLoop(InitializePipeOp pipe, ArrayRef<TPopOp> pops) {
  TPopOp pop = pops.front();
  Block *body = pop->getBlock();
  auto comesAfter = [&](Operation *user) {
    Operation *statement = body->findAncestorOpInBlock(*user);
    return statement && !statement->isBeforeInBlock(pop);
  };
  return pops.size() == 1 && isa<scf::ForOp>(body->getParentOp()) && !getEnclosingLoop(pipe) &&
         llvm::all_of(pop.getEntry().getUsers(), comesAfter) &&
         llvm::none_of(body->getTerminator()->getOperandTypes(), llvm::IsaPred<TileType>);
}

/// A tile in the place of a `declare_tile`, which is wholly valid, or of an `alloc_tile`, which keeps its extents.
AllocTileOp allocateLike(IndexBuilder &builder, Operation *declaration, Value address) {
  auto type = cast<TileType>(declaration->getResult(0).getType());
  auto stated = dyn_cast<AllocTileOp>(declaration);
  auto whole = [&](int64_t valid, int64_t extent) {
    return ShapedType::isDynamic(valid) ? builder.constant(extent) : nullptr;
  };
  Value rows = stated ? stated.getValidRows() : whole(type.getValidRows(), type.getRows());
  Value cols = stated ? stated.getValidCols() : whole(type.getValidCols(), type.getCols());
  builder.setLoc(declaration->getLoc());
  return builder.create<AllocTileOp>(type, address, rows, cols);
}

class Placer {
public:
  explicit Placer(Operation *section) : section(section), core(*getDeclaredCore(section)) {}

  LogicalResult run() {
    SmallVector<InitializePipeOp> pipes;
    OpKinds kinds;
    WalkResult result = section->walk([&](Operation *op) -> WalkResult {
      kinds.add(op);
      if (auto pipe = dyn_cast<InitializePipeOp>(op))
        pipes.push_back(pipe);
      return PipeAccess::of(op) ? verifyPipeAccess(op) : success();
    });
    if (result.wasInterrupted() || llvm::any_of(pipes, [&](InitializePipeOp pipe) { return failed(place(pipe)); }))
      return failure();
    if (!kinds.hasAny<ReserveBufferOp, DeclareTileOp, DeclareGlobalOp>())
      return success();
    result = section->walk([&](Operation *op) -> WalkResult {
      if (auto buffer = dyn_cast<ReserveBufferOp>(op)) {
        buffer->replaceAllUsesWith(IndexBuilder(op).create<arith::ConstantIntOp>(buffer.getBase().value_or(0), 32));
        if (coreOf(buffer.getLocation()) != core)
          buffer.erase();
      } else if (isa<DeclareTileOp>(op) && llvm::any_of(op->getUsers(), llvm::IsaPred<AssignOp>)) {
        IndexBuilder builder(op);
        op->replaceAllUsesWith(allocateLike(builder, op, nullptr));
        op->erase();
      } else if (isa<DeclareTileOp, DeclareGlobalOp>(op) && !op->use_empty() && !owners.contains(op)) {
        return op->emitError() << describe(op->getResult(0), "this entry") << " is used, but no pipe gives it a slot";
      }
      return success();
    });
    return failure(result.wasInterrupted());
  }

private:
  LogicalResult place(InitializePipeOp pipe) {
    if (failed(checkCredits(pipe)))
      return failure();
    SmallVector<TPopOp> pops;
    for (Operation *user : pipe->getUsers()) {
      PipeAccess access = *PipeAccess::of(user);
      if (access.entry && isa<TensorViewType>(access.entry.getType())) {
        if (failed(checkView(access, pipe)))
          return failure();
        if (access.rebinds())
          owners[access.entry.getDefiningOp()] = pipe;
      } else if (auto pop = dyn_cast<TPopOp>(user)) {
        pops.push_back(pop);
      }
    }
    bool rotates = !pops.empty() && rotatesWithLoop(pipe, pops);
    Value address = pipe.getLocalAddress(core);
    for (TPopOp pop : pops) {
      if (failed(checkLocalSlots(pipe, address, pop)))
        return failure();
      Operation *declaration = pop.getEntry().getDefiningOp();
      if (!isa_and_present<DeclareTileOp, AllocTileOp>(declaration))
        return pop.emitOpError("needs a tile that comes straight from pto.declare_tile or pto.alloc_tile");
      if (Operation *owner = owners.lookup(declaration); owner && owner != pipe)
        return pop.emitOpError() << "pops into " << describe(pop.getEntry()) << ", which another pipe pops into too; "
                                 << "declare a tile for each";
      if (!owners.contains(declaration) && failed(pin(declaration, pipe, address, rotates ? pop : nullptr)))
        return failure();
    }
    if (pipe->use_empty())
      pipe.erase();
    return success();
  }

  /// Replaces `declaration` by a tile at the first local slot. With `onlyPop`, that stands there and rotates.
  LogicalResult pin(Operation *declaration, InitializePipeOp pipe, Value address, TPopOp onlyPop) {
    IndexBuilder builder(onlyPop ? onlyPop : declaration);
    if (auto buffer = address.getDefiningOp<ReserveBufferOp>()) {
      address = builder.create<arith::ConstantIntOp>(buffer.getBase().value_or(0), 64);
    } else {
      // A tile declared ahead of its pipe is of no use until then.
      if (!onlyPop && declaration->getBlock() == pipe->getBlock() && declaration->isBeforeInBlock(pipe))
        builder.setInsertionPointAfter(pipe);
      else if (!onlyPop && !pipe->getParentRegion()->isAncestor(declaration->getParentRegion()))
        return declaration->emitError("a popped tile must be declared in the region of its pipe");
      address = builder.createOrFold<arith::ExtSIOp>(builder.getI64Type(), address);
    }
    AllocTileOp tile = allocateLike(builder, declaration, address);
    for (Operation *user : declaration->getUsers())
      if (Operation *statement = tile->getBlock()->findAncestorOpInBlock(*user); statement->isBeforeInBlock(tile))
        return user->emitOpError() << "uses " << describe(tile) << " before its pipe exists";
    if (onlyPop && pipe.getLocalSlots() > 1) {
      objectfifo::setCopies(tile, pipe.getLocalSlots());
      tile->setAttr(objectfifo::fixedAttrName, builder.getUnitAttr());
    }
    declaration->replaceAllUsesWith(tile);
    declaration->erase();
    owners[tile] = pipe;
    return success();
  }

  Operation *section;
  Core core;
  /// The pipe that gives each declaration its bytes.
  DenseMap<Operation *, Operation *> owners;
};

struct PlacePops : sluice::impl::PlacePopsBase<PlacePops> {
  void runOnOperation() override {
    if (!getAnalysis<CrossCoreUse>().isPossible)
      return markAllAnalysesPreserved();
    for (Operation *section : getSections(getEntry(getOperation())))
      if (failed(Placer(section).run()))
        return signalPassFailure();
    if (failed(checkFlagUsers(getOperation())))
      signalPassFailure();
  }
};

} // namespace
