#include "simulator/interpreter/Translator.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sim;

/// Whether something in `op` takes a scalar from memory.
static bool readsScalars(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        bool reads = llvm::is_contained({"pto", "ascendc"}, inner->getName().getDialectNamespace()) &&
                     inner->getNumResults() == 1 && inner->getResult(0).getType().isIntOrIndexOrFloat() &&
                     !isPure(inner);
        // So does a gather, as its indices.
        reads |= inner->getName().getStringRef() == "pto.tgather";
        return reads ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

Translator::Translator(ModuleOp module, bool sequential)
    : symbols(module), sequential(sequential), dependsOnData(readsScalars(module)) {}

Slots Translator::define(ValueRange values) {
  return Slots(llvm::map_to_vector<4>(values, [&](Value value) { return define(value); }));
}

Slots Translator::use(ValueRange values) const {
  return Slots(llvm::map_to_vector<4>(values, [&](Value value) { return use(value); }));
}

uint32_t Translator::addSite(Operation *op) {
  auto attribute = [&](StringRef name) {
    auto value = dyn_cast_or_null<StringAttr>(op->getDiscardableAttr(name));
    return value ? value.getValue() : StringRef();
  };
  sites.push_back({unnamed(op->getLoc()), op->getName().getStringRef(), attribute(pto::guardsAttrName),
                   attribute("pto.fifo"), attribute("pto.signal")});
  loopOf.push_back(currentLoop);
  return sites.size() - 1;
}

std::string Translator::describeIteration(const Where &where) const {
  SmallVector<const Loop *> around;
  for (int loop = loopOf[where.site]; loop >= 0 && around.size() < where.iterations.size(); loop = loops[loop].outer)
    around.push_back(&loops[loop]);
  std::string joined;
  for (auto [loop, counter] : llvm::zip(llvm::reverse(around), where.iterations))
    joined += text(joined.empty() ? "" : ", ", loop->counter, " ", counter);
  return joined;
}

LogicalResult Translator::translate(Block &block, Steps &steps) {
  for (Operation &op : block) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      continue;
    StringRef dialect = op.getName().getDialectNamespace();
    FailureOr<Step> step = Step();
    if (dialect == "arith")
      step = translateArith(*this, &op);
    else if (dialect == "pto" && op.getNumRegions() == 0)
      step = translatePto(*this, &op);
    else if (dialect == "ascendc")
      step = translateAscendC(*this, &op);
    else if (dialect == "objectfifo" && sequential)
      step = translateFifoAccess(*this, &op);
    else if (dialect == "objectfifo")
      return op.emitOpError("has to be lowered, so this kernel cannot run --as-written; use --unlowered, or neither");
    else
      step = translateControl(&op);
    if (failed(step))
      return failure();
    if (!*step)
      return op.emitOpError("cannot be simulated");
    steps.push_back(std::move(*step));
  }
  closePipes(*this, block, steps);
  return success();
}
