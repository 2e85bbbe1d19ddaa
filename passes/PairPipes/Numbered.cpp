#include "passes/PairPipes/Numbered.h"

#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

class Expander {
public:
  explicit Expander(PipeNumbers &numbers) : numbers(numbers) {}

  LogicalResult expand(Operation *op) {
    // An op is named after the other core.
    Core core = isa<CubePipeOp, AllocToVectorOp, PushToVectorOp, PopFromVectorOp, FreeFromVectorOp>(op) ? Core::Cube
                                                                                                        : Core::Vector;
    return llvm::TypeSwitch<Operation *, LogicalResult>(op)
        .Case<CubePipeOp, VectorPipeOp>([&](auto pipe) { return expandPipe(pipe, core); })
        .Case<AllocToVectorOp, AllocToCubeOp>([&](auto access) { return expandAccess<TAllocOp>(access, core); })
        .Case<PushToVectorOp, PushToCubeOp>([&](auto access) { return expandAccess<TPushOp>(access, core); })
        .Case<PopFromVectorOp, PopFromCubeOp>([&](auto access) { return expandAccess<TPopOp>(access, core); })
        .Case<FreeFromVectorOp, FreeFromCubeOp>([&](auto access) { return expandAccess<TFreeOp>(access, core); })
        .Default([](Operation *) { return success(); });
  }

private:
  static LogicalResult checkCore(Operation *op, Core core) {
    if (std::optional<Core> actual = getEnclosingCore(op); actual && actual != core)
      return op->emitOpError() << "is for the " << spelling(core) << " core, but stands in " << spelling(*actual)
                               << " code";
    return success();
  }

  template <typename NumberedPipe>
  LogicalResult expandPipe(NumberedPipe op, Core core) {
    if (failed(checkCore(op, core)))
      return failure();
    llvm::StringMap<Value> byKey;
    for (auto [key, value] : llvm::zip(op.getKeys().template getAsValueRange<StringAttr>(), op.getBuffers()))
      byKey[key] = value;
    SmallVector<Value, 2> addresses;
    for (auto [bit, key] : {std::pair(1, "c2v_consumer_buf"), std::pair(2, "v2c_consumer_buf")})
      if (Value address = byKey.lookup(key); address && op.getDirMask() & bit)
        addresses.push_back(address);

    OpBuilder builder(op);
    int slots = static_cast<int>(op.getSlotNum().value_or(op.getDirMask() == 3 ? 4 : 8));
    IntegerAttr localSlots = builder.getI32IntegerAttr(static_cast<int>(op.getLocalSlotNum().value_or(slots)));
    auto pipe = builder.create<InitializePipeOp>(
        named(op.getLoc(), "pipe" + Twine(op.getId())), builder.getType<SlotPipeType>(), op.getDirMask(),
        op.getSlotSize(), slots, addresses.empty() ? nullptr : localSlots, nullptr, op.getNosplitAttr(),
        byKey.contains("gm_slot_buffer") ? byKey["gm_slot_buffer"] : byKey["gm_slot_tensor"], addresses);
    int64_t id = static_cast<int64_t>(op.getId());
    numbers[pipe] = id;
    op.erase();
    auto [earlier, isNew] = pipes.try_emplace({core, id}, pipe);
    if (isNew)
      return pipe.verify();
    InFlightDiagnostic error = pipe.emitError() << "this function already has a pipe with id " << id;
    error.attachNote(earlier->second.getLoc()) << "it is here";
    return error;
  }

  template <typename AccessOp, typename Numbered>
  LogicalResult expandAccess(Numbered op, Core core) {
    if (failed(checkCore(op, core)))
      return failure();
    auto found = pipes.find({core, op.getId()});
    if (found == pipes.end() || !dominance.properlyDominates(found->second.getResult(), op))
      return op.emitOpError() << "needs an earlier " << (core == Core::Cube ? "aic" : "aiv")
                              << "_initialize_pipe with id " << op.getId() << ", in this region or one around it";
    Value entry = op.getEntry();
    if (op->getNumResults()) {
      if (!(entry = declare(op, found->second)))
        return failure();
      op->replaceAllUsesWith(ValueRange(entry));
    }
    auto access = IndexBuilder(op).create<AccessOp>(entry, found->second.getResult(), op.getSplit());
    op.erase();
    return access.verify();
  }

  /// The tile or view that `op` returns.
  static Value declare(Operation *op, InitializePipeOp pipe) {
    IndexBuilder builder(op);
    auto ifValid = [](auto declaration) { return succeeded(declaration.verify()) ? Value(declaration) : Value(); };
    auto tile = dyn_cast<TileType>(op->getResult(0).getType());
    bool isRagged = tile && ShapedType::isDynamicShape({tile.getValidRows(), tile.getValidCols()});
    if (op->getNumOperands() && (op->getNumOperands() != 2 || !isRagged)) {
      op->emitOpError("takes the valid rows and columns, and only for a tile whose type has '?' for them");
      return {};
    }
    if (isRagged) {
      auto valid = [&](unsigned axis, int64_t stated, int64_t whole) {
        return !ShapedType::isDynamic(stated) ? Value()
               : op->getNumOperands()         ? op->getOperand(axis)
                                              : builder.constant(whole);
      };
      Value rows = valid(0, tile.getValidRows(), tile.getRows()), cols = valid(1, tile.getValidCols(), tile.getCols());
      builder.setLoc(op->getLoc());
      return ifValid(builder.create<AllocTileOp>(tile, Value(), rows, cols));
    }
    builder.setLoc(op->getLoc());
    if (tile)
      return ifValid(builder.create<DeclareTileOp>(tile));
    auto view = builder.create<DeclareGlobalOp>(op->getResult(0).getType());
    if (auto slot = pipe.getRing().getDefiningOp<MakeTensorViewOp>())
      if (std::optional<SmallVector<int64_t>> strides = getConstantIntValues(getAsOpFoldResult(slot.getStrides())))
        view->setAttr(DeclareGlobalOp::stridesAttrName, builder.getDenseI64ArrayAttr(*strides));
    return ifValid(view);
  }

  PipeNumbers &numbers;
  std::map<std::pair<Core, int64_t>, InitializePipeOp> pipes;
  DominanceInfo dominance;
};

} // namespace

LogicalResult sluice::expandNumberedPipes(func::FuncOp function, PipeNumbers &numbers) {
  Expander expander(numbers);
  return failure(function.walk([&](Operation *op) -> WalkResult { return expander.expand(op); }).wasInterrupted());
}
