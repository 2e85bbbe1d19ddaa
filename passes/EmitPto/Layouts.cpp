#include "passes/EmitPto/Layouts.h"

#include "dialects/PTO/Ops.h"
#include "passes/Emit/Prepare.h"
#include "passes/Utils/IndexBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

/// Whether ptoas may guess against a stated layout, which it then refuses. It guesses only if all is constant.
static bool invitesWrongGuess(MakeTensorViewOp tensor, Layout layout) {
  if (!llvm::all_of(tensor->getOperands().drop_front(), [](Value entry) { return getConstantIntValue(entry); }))
    return false;
  if (tensor.getShape().size() != 2)
    return true;
  bool byColumns = layout == Layout::DN;
  return !isOneInteger(tensor.getStrides()[!byColumns]) ||
         !isEqualConstantIntOrValue(tensor.getStrides()[byColumns], tensor.getShape()[!byColumns]);
}

static Value withLayout(MakeTensorViewOp tensor, Layout layout) {
  IndexBuilder builder(tensor);
  // The C++ has only the extents of windows, so it loses nothing if one of the tensor's is hidden. ptoas folds first,
  // but does not know that no block's number is negative.
  Value first = tensor.getShape().front();
  if (invitesWrongGuess(tensor, layout)) {
    Value zero = builder.create<arith::MinSIOp>(builder.position<GetBlockIdxOp>("block"),
                                                builder.create<arith::ConstantIndexOp>(0));
    first = IndexBuilder::withName(builder.add(first, zero), "extent");
  }
  auto copy = cast<MakeTensorViewOp>(builder.clone(*tensor));
  copy.getShapeMutable()[0].set(first);
  copy.setLayout(layout);
  return copy;
}

void sluice::stateLayouts(func::FuncOp function) {
  DenseMap<std::pair<Value, Layout>, Value> stated;
  function.walk([&](TileOp op) {
    for (OpOperand &operand : op->getOpOperands()) {
      auto window = operand.get().getDefiningOp<PartitionViewOp>();
      auto tensor = window ? window.getSource().getDefiningOp<MakeTensorViewOp>() : nullptr;
      if (!tensor)
        continue;
      Layout layout = getTransferLayout(op);
      if (layout == Layout::ND && tensor.getLayout() != Layout::DN && tensor.getShape().size() <= 2 &&
          !isOneInteger(tensor.getShape().back()))
        continue;
      Value &view = stated[{tensor, layout}];
      if (!view)
        view = withLayout(tensor, layout);
      auto copy = cast<PartitionViewOp>(OpBuilder(window).clone(*window));
      copy.getSourceMutable().assign(view);
      operand.set(copy);
    }
  });
  if (!stated.empty())
    eraseUnusedValues(function);
}
