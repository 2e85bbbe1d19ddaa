#include "passes/Utils/PipeRing.h"

#include "dialects/PTO/Kernel.h"
#include "passes/Utils/Arguments.h"

using namespace mlir;
using namespace sluice;

static StringRef nameOf(Operation *fifo) { return SymbolTable::getSymbolName(fifo).getValue(); }
static int64_t getElementBytes(Type type) { return pto::getElementType(type).getIntOrFloatBitWidth() / 8; }

InFlightDiagnostic sluice::refusePipe(Operation *fifo) {
  return emitError(fifo->getLoc()) << "@" << nameOf(fifo) << " cannot have transport = \"pipe\": ";
}

std::optional<int> sluice::takePipeFlags(Operation *fifo, FlagIds &ids) {
  if (std::optional<int> first = ids.take(2))
    return first;
  InFlightDiagnostic error = refusePipe(fifo) << "a pipe needs 2 flag ids in a row, and " << ids.countSpare()
                                              << " of the " << pto::getTarget(fifo).usableFlags
                                              << " are left; on the default transport FIFOs can share ids";
  FlagIds(fifo->getParentOfType<ModuleOp>()).noteUsers(error);
  return std::nullopt;
}

int64_t sluice::getBytes(pto::PartitionViewType slot) {
  return slot.getRows() * slot.getCols() * getElementBytes(slot);
}

Value sluice::addRingArgument(Operation *fifo, Type element, int64_t bytes) {
  return addPointerArgument(pto::getEntry(fifo->getParentOfType<ModuleOp>()), nameOf(fifo) + "_ring", element,
                            fifo->getLoc(), {pto::workspaceAttrName, Builder(fifo).getI64IntegerAttr(bytes)});
}

Value sluice::getOwnRing(IndexBuilder &builder, Value argument, int64_t bytes) {
  Value block = builder.position<pto::GetBlockIdxOp>("block");
  return builder.create<pto::AddPtrOp>(argument.getType(), argument,
                                       builder.multiply(block, bytes / getElementBytes(argument.getType())));
}
