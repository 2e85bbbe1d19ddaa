#include "passes/Analysis/Estimates.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/TileRules.h"
#include "target/Costs.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

using namespace mlir;
using namespace sluice;

double sluice::estimateCycles(pto::TileOp op) {
  if (op.getFamily() == pto::Family::GetElement || op.getFamily() == pto::Family::SetElement)
    return static_cast<double>(Costs().cycles(findOpCost("tsetval"), {.rows = 1, .cols = 1}));
  OpCost cost = findOpCost(op->getName().stripDialect());
  auto memoryOf = [](Value value) {
    auto tile = dyn_cast<pto::TileType>(value.getType());
    return tile ? tile.getMemory() : Memory::Global;
  };
  Work work = {.elementBytes = 1, .from = memoryOf(op->getOperand(0)), .to = memoryOf(op.getDst())};
  for (OpOperand &operand : op->getOpOperands()) {
    auto tile = dyn_cast<pto::TileType>(operand.get().getType());
    if (!tile || &operand == op.getScratch())
      continue;
    auto [rows, cols] = pto::getMostValid(tile);
    bool isMatmul = cost.form == OpCost::Form::Matmul, isDst = &operand == &op->getOpOperands().back();
    if (tile.getMemory() == Memory::Left)
      work.inner = cols;
    if (!isMatmul || tile.getMemory() == Memory::Left)
      work.elementBytes = std::max(work.elementBytes, tile.getElementBytes());
    // These copy their source, whatever the size of the tile that it goes to.
    if (isDst && (op.getFamily() == pto::Family::Insert || (work.from == Memory::Acc && work.to == Memory::Vec)))
      continue;
    // A vector op works through its largest operand; a transfer or a matmul through its result.
    if ((isDst && op.getPipe() != Pipe::V) || rows * cols > work.rows * work.cols)
      std::tie(work.rows, work.cols) = std::pair(rows, cols);
  }
  return static_cast<double>(Costs().cycles(cost, work));
}

double sluice::estimateRuns(Operation *op, Operation *ancestor, int unknownTrips) {
  double runs = 1;
  for (op = op->getParentOp(); op != ancestor; op = op->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(op);
    // Such a loop takes the objects that a window lacks, and a window mostly moves on by one.
    if (loop && loop.getLowerBound().getDefiningOp<objectfifo::GetOp>())
      continue;
    if (loop)
      runs *= static_cast<double>(std::max<int64_t>(
          constantTripCount(loop.getLowerBound(), loop.getUpperBound(), loop.getStep()).value_or(unknownTrips), 1));
    else if (isa<scf::WhileOp>(op))
      runs *= unknownTrips;
    else if (auto branch = dyn_cast<scf::IfOp>(op); branch && branch.elseBlock())
      runs /= 2;
  }
  return runs;
}

PipeCycles::PipeCycles(Operation *loop, int unknownTrips) {
  loop->walk([&](pto::TileOp op) {
    cycles[static_cast<int>(op.getPipe())] += estimateCycles(op) * estimateRuns(op, loop, unknownTrips);
  });
}

double PipeCycles::total() const { return std::accumulate(cycles.begin(), cycles.end(), 0.0); }
