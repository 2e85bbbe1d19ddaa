#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"
#include "passes/ThreadCounters/Pass.h"
#include "passes/Utils/IndexBuilder.h"
#include "passes/Utils/Simplify.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

namespace sluice {
#define GEN_PASS_DEF_THREADCOUNTERS
#include "passes/ThreadCounters/Pass.h.inc"
} // namespace sluice

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

/// Whether the values of `counter` go anywhere but back into it.
bool isObserved(Value counter) {
  SmallVector<Operation *> pending(llvm::make_filter_range(counter.getUsers(), llvm::IsaPred<GetOp>));
  DenseSet<Operation *> seen;
  while (!pending.empty())
    for (Operation *user : pending.pop_back_val()->getUsers()) {
      if (auto set = dyn_cast<SetOp>(user); set && set.getCounter() == counter)
        continue;
      if (!isa<arith::ArithDialect>(user->getDialect()))
        return true;
      if (seen.insert(user).second)
        pending.push_back(user);
    }
  return false;
}

class Threader {
public:
  void run(Operation *section) {
    SmallVector<CounterOp> counters;
    DenseSet<Value> observed;
    // A counter comes before its uses.
    section->walk([&](Operation *op) {
      if (auto counter = dyn_cast<CounterOp>(op)) {
        counters.push_back(counter);
        current[counter] = IndexBuilder(counter).constant(0);
        if (isObserved(counter))
          observed.insert(counter);
      } else if (auto set = dyn_cast<SetOp>(op); set && !observed.contains(set.getCounter())) {
        set.erase();
      } else if (set) {
        for (op = op->getParentOp(); op != section && written[op].insert(set.getCounter());)
          op = op->getParentOp();
      }
    });
    visit(section->getRegion(0).front());
    for (CounterOp counter : counters)
      counter.erase();
  }

private:
  SmallVector<Value> read(ArrayRef<Value> counters) {
    return llvm::map_to_vector(counters, [&](Value counter) { return current[counter]; });
  }

  void write(ArrayRef<Value> counters, ValueRange values) {
    for (auto [counter, value] : llvm::zip(counters, values))
      current[counter] = value;
  }

  void visit(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (auto get = dyn_cast<GetOp>(op)) {
        get.replaceAllUsesWith(current[get.getCounter()]);
        op.erase();
      } else if (auto set = dyn_cast<SetOp>(op)) {
        current[set.getCounter()] = set.getValue();
        op.erase();
      } else if (op.getNumRegions()) {
        op.removeAttr(stageAttrName);
        // A later op may get this one's address.
        SmallVector<Value> counters = written[&op].takeVector();
        thread(&op, counters);
      }
    }
  }

  /// Visits the regions of a loop or branch, which gains a result for each of the counters that it writes.
  void thread(Operation *op, ArrayRef<Value> counters) {
    SmallVector<Value> before = read(counters);
    OpBuilder builder(op);
    bool isLoop = !isa<scf::IfOp>(op);
    for (Region &region : op->getRegions()) {
      if (region.empty() && counters.empty())
        continue;
      scf::IfOp::ensureTerminator(region, builder, op->getLoc());
      for (auto [counter, value] : llvm::zip(counters, before))
        current[counter] = isLoop ? region.addArgument(value.getType(), counter.getLoc()) : value;
      visit(region.front());
      Operation *terminator = region.front().getTerminator();
      terminator->insertOperands(terminator->getNumOperands(), read(counters));
    }
    if (counters.empty())
      return;

    SmallVector<StringRef> names = llvm::map_to_vector(op->getResults(), [](Value result) { return getName(result); });
    OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(), op->getAttrs());
    for (auto [counter, value] : llvm::zip(counters, before)) {
      names.push_back(getName(counter));
      state.addTypes(value.getType());
      if (isLoop)
        state.addOperands(value);
    }
    state.location = named(op->getLoc(), llvm::join(names, ","));
    for (Region &region : op->getRegions())
      state.addRegion()->takeBody(region);
    ResultRange results = builder.create(state)->getResults();
    op->replaceAllUsesWith(results.drop_back(counters.size()));
    op->erase();
    write(counters, results.take_back(counters.size()));
  }

  DenseMap<Value, Value> current;
  DenseMap<Operation *, llvm::SetVector<Value, SmallVector<Value>>> written;
};

struct ThreadCounters : sluice::impl::ThreadCountersBase<ThreadCounters> {
  void runOnOperation() override {
    func::FuncOp entry = pto::getEntry(getOperation());
    if (!entry)
      return;
    for (Operation *section : pto::getSections(entry))
      Threader().run(section);
    simplify(entry);
  }
};

} // namespace
