#include "dialects/Source/Names.h"
#include "passes/ExpandFifos/Expansions.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::expand;
using namespace sluice::objectfifo;

void expand::expandRepeats(CreateOp fifo, Accesses accesses, int repeats) {
  if (accesses.empty())
    return;
  // How many copies of the oldest object have been released.
  Value counter = CopyBuilder(accesses.front()).counter(fifo.getSymName() + "_copy");
  for (Operation *access : accesses) {
    CopyBuilder builder(access);
    Value phase = builder.get(counter);
    // Whether the copy `distance` after the oldest belongs to a later object than `distance` alone would reach.
    auto spills = [&](int distance) {
      return builder.compare(arith::CmpIPredicate::sge, phase, builder.constant(repeats - distance % repeats));
    };
    if (auto release = dyn_cast<ReleaseOp>(access)) {
      int count = release.getCount();
      if (count / repeats)
        builder.release(fifo, Port::Consume, count / repeats);
      if (count % repeats) {
        builder.when(spills(count), [&] { builder.release(fifo, Port::Consume); });
        builder.set(counter, builder.rotate(phase, count, repeats));
      }
      release.erase();
      continue;
    }

    auto op = cast<AcquireOp>(access);
    int last = op.getCount() - 1;
    Type type = fifo.getObjectType(Port::Consume);
    auto acquire = [&](int count) {
      return builder
          .create<AcquireOp>(SmallVector<Type>(count, type), op.getFifo(), Port::Consume, count, op.getValid())
          .getObjects();
    };
    SmallVector<Value> objects = acquire(last / repeats + 1);
    if (last % repeats) {
      OpBuilder::InsertionGuard guard(builder);
      auto branch = builder.create<scf::IfOp>(type, spills(last), /*withElseRegion=*/true);
      builder.setInsertionPointToStart(branch.thenBlock());
      builder.create<scf::YieldOp>(acquire(objects.size() + 1).back());
      builder.setInsertionPointToStart(branch.elseBlock());
      builder.create<scf::YieldOp>(objects.back());
      objects.push_back(branch.getResult(0));
    }
    for (auto [position, result] : llvm::enumerate(op.getObjects())) {
      Value object = objects[position / repeats];
      if (position % repeats)
        object = builder.create<arith::SelectOp>(spills(position), objects[position / repeats + 1], object);
      result.replaceAllUsesWith(IndexBuilder::withName(object, getName(result)));
    }
    op.erase();
  }
}
