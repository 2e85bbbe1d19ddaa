#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"
#include "passes/Analysis/FlagIds.h"
#include "passes/Analysis/Origins.h"
#include "passes/PlacePops/Pass.h"
#include "passes/Utils/IndexBuilder.h"
#include "passes/Utils/OpKinds.h"
#include "target/SlotCredits.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace sluice {
#define GEN_PASS_DEF_PLACEPOPS
#include "passes/PlacePops/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// A pipe or a barrier counts on having its ids to itself.
LogicalResult checkFlagUsers(ModuleOp module) {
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

LogicalResult checkCredits(InitializePipeOp pipe) {
  SlotCredits credits = {static_cast<int>(pipe.getSlotNum())};
  if (!credits.areExact())
    return pipe.emitError() << "race: with slot_num = " << credits.slots << " a credit stands for " << credits.period()
                            << " slots, so object " << credits.slots
                            << " can overwrite object 0; use 1, 3 or an even number";
  if (int limit = getTarget(pipe).maxPendingSignals; credits.slots > limit)
    return pipe.emitError() << "flag: with slot_num = " << credits.slots
                            << " as many signals can be pending, but a flag counts "
                            << "at most " << limit;
  return success();
}

/// The emitters need to see a view's declaration from each of its transfers.
LogicalResult checkView(const PipeAccess &access, InitializePipeOp pipe) {
  auto view = access.entry.getDefiningOp<DeclareGlobalOp>();
  if (!view)
    return access.op->emitOpError("needs a view that comes straight from pto.declare_global");
  if (pipe.getRings() > 1)
    return access.op->emitError(
        "race: in TPipe's view form the two rings of a two-way pipe overlap; use a pipe each way");
  return success();
}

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

LogicalResult checkLocalSlots(InitializePipeOp pipe, Value address, TPopOp pop) {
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
        auto type = cast<TileType>(op->getResult(0).getType());
        auto extent = [&](int64_t valid, int64_t whole) {
          return ShapedType::isDynamic(valid) ? builder.constant(whole) : Value();
        };
        Value rows = extent(type.getValidRows(), type.getRows()), cols = extent(type.getValidCols(), type.getCols());
        Operation *tile = builder.create<AllocTileOp>(type, Value(), rows, cols);
        tile->setLoc(op->getLoc());
        op->replaceAllUsesWith(tile);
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
    auto type = cast<TileType>(declaration->getResult(0).getType());
    auto stated = dyn_cast<AllocTileOp>(declaration);
    auto whole = [&](int64_t valid, int64_t extent) {
      return ShapedType::isDynamic(valid) ? builder.constant(extent) : nullptr;
    };
    Value rows = stated ? stated.getValidRows() : whole(type.getValidRows(), type.getRows());
    Value cols = stated ? stated.getValidCols() : whole(type.getValidCols(), type.getCols());
    builder.setLoc(declaration->getLoc());
    auto tile = builder.create<AllocTileOp>(type, address, rows, cols);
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
    for (Operation *section : getSections(getEntry(getOperation())))
      if (failed(Placer(section).run()))
        return signalPassFailure();
    if (failed(checkFlagUsers(getOperation())))
      signalPassFailure();
  }
};

} // namespace
