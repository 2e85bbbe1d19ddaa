#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"
#include "passes/PlanWorkspace/Pass.h"
#include "passes/Utils/PipeRing.h"

namespace sluice {
#define GEN_PASS_DEF_PLANWORKSPACE
#include "passes/PlanWorkspace/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

/// Where one core finds its part of slot 0.
struct RingView {
  Value view;
  Value row;
  Value col;
};

RingView viewRing(Operation *section, Value pointer, PoolOp pool, EndpointOp endpoint) {
  IndexBuilder builder(&section->getRegion(0).front());
  builder.setLoc(unnamed(pool.getLoc()));
  auto slot = cast<pto::PartitionViewType>(pool.getType());
  int64_t blockRows = pool.getDepth() * slot.getRows();
  Value rows = builder.multiply(builder.position<pto::GetBlockNumOp>("blocks"), blockRows);
  Value cols = builder.constant(slot.getCols());
  auto type = pto::TensorViewType::get(builder.getContext(), {ShapedType::kDynamic, ShapedType::kDynamic},
                                       slot.getElementType());
  RingView ring;
  ring.view = builder.create<pto::MakeTensorViewOp>(type, pointer, ValueRange{rows, cols},
                                                    ValueRange{cols, builder.constant(1)},
                                                    pto::LayoutAttr::get(builder.getContext(), pto::Layout::ND));
  ring.row = builder.multiply(builder.position<pto::GetBlockIdxOp>("block"), blockRows);
  ring.col = builder.constant(0);
  if (std::optional<Split> split = endpoint.getSplit()) {
    Value core = builder.position<pto::GetSubblockIdxOp>("core");
    if (split == Split::Rows)
      ring.row = builder.add(ring.row, builder.multiply(core, slot.getRows() / vectorCoresPerBlock));
    else
      ring.col = builder.multiply(core, slot.getCols() / vectorCoresPerBlock);
  }
  IndexBuilder::withName(ring.view, pool.getSymName() + "_slots");
  IndexBuilder::withName(ring.row, pool.getSymName() + "_first_row");
  return ring;
}

struct PlanWorkspace : sluice::impl::PlanWorkspaceBase<PlanWorkspace> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp entry = pto::getEntry(module);
    if (!entry)
      return;
    SymbolTable symbols(module);
    DenseMap<Operation *, Value> pointers;
    for (PoolOp pool : module.getOps<PoolOp>()) {
      auto slot = dyn_cast<pto::PartitionViewType>(pool.getType());
      if (!slot)
        continue;
      pointers[pool] = addRingArgument(pool, slot.getElementType(), pool.getDepth() * getBytes(slot));
    }
    if (pointers.empty())
      return markAllAnalysesPreserved();

    for (Operation *section : pto::getSections(entry)) {
      DenseMap<Operation *, RingView> rings;
      section->walk([&](SlotOp slot) {
        auto endpoint = symbols.lookup<EndpointOp>(slot.getEndpoint());
        auto pool = symbols.lookup<PoolOp>(endpoint.getPool());
        if (!pool.isGlobal())
          return;
        RingView &ring = rings[endpoint];
        if (!ring.view)
          ring = viewRing(section, pointers.at(pool), pool, endpoint);
        IndexBuilder builder(slot);
        auto part = cast<pto::PartitionViewType>(slot.getType());
        Value row = builder.add(ring.row, builder.multiply(builder.rotate(slot.getNumber(), 0, pool.getDepth()),
                                                           cast<pto::PartitionViewType>(pool.getType()).getRows()));
        Value rows = builder.constant(part.getRows()), cols = builder.constant(part.getCols());
        builder.setLoc(slot.getLoc());
        Value view =
            builder.create<pto::PartitionViewOp>(part, ring.view, ValueRange{row, ring.col}, ValueRange{rows, cols});
        slot.replaceAllUsesWith(IndexBuilder::withName(view, pool.getSymName() + "_slot"));
        slot.erase();
      });
    }

    for (EndpointOp endpoint : llvm::make_early_inc_range(module.getOps<EndpointOp>()))
      if (pointers.contains(symbols.lookup(endpoint.getPool())))
        endpoint.erase();
    for (Operation *pool : llvm::make_first_range(pointers))
      pool->erase();
  }
};

} // namespace
