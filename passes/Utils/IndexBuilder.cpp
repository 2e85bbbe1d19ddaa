#include "passes/Utils/IndexBuilder.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;

IndexBuilder::IndexBuilder(Operation *op) : ImplicitLocOpBuilder(unnamed(op->getLoc()), op) {}

IndexBuilder::IndexBuilder(Block *block)
    : ImplicitLocOpBuilder(unnamed(block->getParentOp()->getLoc()), block, block->begin()) {}

IndexBuilder::IndexBuilder(const OpBuilder &builder, Location loc) : ImplicitLocOpBuilder(unnamed(loc), builder) {}

/// Most of what the passes create is the same few constants. Those in loops and branches are shared at the start of the
/// section, which keeps the IR of a long kernel small.
Value IndexBuilder::constant(int64_t value) {
  constexpr int maxSearched = 48;
  Operation *outermost = nullptr;
  Block *block = getInsertionBlock();
  for (; block && block->getParentOp() && !pto::getDeclaredCore(block->getParentOp()); block = outermost->getBlock())
    outermost = block->getParentOp();
  if (!outermost || !block || !block->getParentOp())
    return create<arith::ConstantIndexOp>(value);
  int searched = 0;
  for (Operation *op = &block->front(); op != outermost && searched < maxSearched; op = op->getNextNode(), ++searched)
    if (auto known = dyn_cast<arith::ConstantIndexOp>(op); known && known.value() == value)
      return known;
  return IndexBuilder(block).create<arith::ConstantIndexOp>(value);
}

Value IndexBuilder::add(Value a, Value b) { return create<arith::AddIOp>(a, b); }

Value IndexBuilder::add(Value a, int64_t b) {
  int64_t sum = 0;
  if (std::optional<int64_t> known = getConstantIntValue(a); known && !llvm::AddOverflow(*known, b, sum))
    return constant(sum);
  return b ? add(a, constant(b)) : a;
}

Value IndexBuilder::multiply(Value a, int64_t b) { return b == 1 ? a : create<arith::MulIOp>(a, constant(b)); }

Value IndexBuilder::rotate(Value a, int64_t offset, int64_t divisor) {
  Value sum = add(a, llvm::mod(offset, divisor));
  return createOrFold<arith::RemUIOp>(sum, constant(divisor));
}

Value IndexBuilder::compare(arith::CmpIPredicate predicate, Value a, Value b) {
  return create<arith::CmpIOp>(predicate, a, b);
}

Value IndexBuilder::withName(Value value, const Twine &name) {
  if (getName(value).empty())
    value.setLoc(named(value.getLoc(), name));
  return value;
}

Value IndexBuilder::counter(const Twine &name) {
  Block *block = getInsertionBlock();
  while (!pto::getDeclaredCore(block->getParentOp()))
    block = block->getParentOp()->getBlock();
  return withName(IndexBuilder(block).create<objectfifo::CounterOp>(), name);
}

Value IndexBuilder::get(Value counter) { return create<objectfifo::GetOp>(getIndexType(), counter); }

void IndexBuilder::set(Value counter, Value value) { create<objectfifo::SetOp>(counter, value); }

Value sluice::getTripCounter(Operation *loop) {
  Block &body = loop->getRegion(0).front();
  for (Operation &op : llvm::reverse(body))
    if (auto set = dyn_cast<objectfifo::SetOp>(op); set && set.getTrips())
      return set.getCounter();
  IndexBuilder builder(body.getTerminator());
  StringRef variable = isa<scf::ForOp>(loop) ? getName(body.getArgument(0)) : "";
  Value counter = builder.counter(variable.empty() ? "trip" : variable + "_trip");
  builder.create<objectfifo::SetOp>(counter, builder.add(builder.get(counter), 1), /*trips=*/true);
  return counter;
}

void IndexBuilder::enterFirstCore() {
  Value isFirst = compare(arith::CmpIPredicate::eq, position<pto::GetSubblockIdxOp>("core"), constant(0));
  setInsertionPointToStart(create<scf::IfOp>(isFirst, /*withElseRegion=*/false).thenBlock());
}
