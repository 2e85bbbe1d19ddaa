// The pto dialect's events, barriers and cross-core signals.

#include "simulator/interpreter/Translator.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sim;

namespace {

/// Reads an id that is either a literal or the op's only operand.
std::function<int64_t(Thread &)> idOf(Translator &translator, Operation *op, int64_t literal) {
  if (op->getNumOperands() == 0)
    return [literal](Thread &) { return literal; };
  return [slot = translator.use(op->getOperand(0))](Thread &thread) { return thread.integer(slot); };
}

template <typename EventOp>
Step eventStep(Translator &translator, EventOp op) {
  constexpr bool sets = llvm::is_one_of<EventOp, pto::SetFlagOp, pto::SetFlagDynOp>::value;
  int64_t literal = 0;
  if constexpr (std::is_enum_v<decltype(op.getEvent())>)
    literal = static_cast<int64_t>(op.getEvent());
  return [site = translator.addSite(op), from = op.getFrom(), to = op.getTo(),
          id = idOf(translator, op, literal)](Thread &thread) {
    (thread.core.*(sets ? &Processor::setEvent : &Processor::waitEvent))(from, to, id(thread), thread.at(site));
  };
}

Step fftsStep(Translator &translator, pto::SetFftsOp op) {
  return [site = translator.addSite(op), base = translator.use(op.getBase())](Thread &thread) {
    const View &pointer = thread.get<View>(base);
    const auto &buffer = static_cast<const Buffer &>(*pointer.buffer);
    std::string_view problem = buffer.isNull                           ? "is null"
                               : buffer.isWorkspace || buffer.hasViews ? "is a buffer"
                               : pointer.offset != 0                   ? "has been advanced"
                                                                       : "";
    thread.core.setFftsBase(
        problem.empty() ? "" : text("needs the address that the runtime gives, but ", buffer.name, " ", problem),
        thread.at(site));
  };
}

} // namespace

Step sim::translateSync(Translator &translator, Operation *op) {
  return llvm::TypeSwitch<Operation *, Step>(op)
      .Case<pto::SetFlagOp, pto::WaitFlagOp, pto::SetFlagDynOp, pto::WaitFlagDynOp>(
          [&](auto event) { return eventStep(translator, event); })
      .Case([&](pto::BarrierOp barrier) -> Step {
        return [site = translator.addSite(op), pipe = barrier.getPipe()](Thread &thread) {
          thread.core.barrier(pipe, thread.at(site));
        };
      })
      .Case([&](pto::SetFftsOp setup) { return fftsStep(translator, setup); })
      .Case([&](pto::SyncSetOp set) -> Step {
        return [site = translator.addSite(op), pipe = set.getPipe(), mode = static_cast<SignalMode>(set.getFftsMode()),
                id = idOf(translator, op, set.getStaticId().value_or(0))](Thread &thread) {
          thread.core.signal(pipe, id(thread), mode, thread.at(site));
        };
      })
      .Case([&](pto::SyncWaitOp wait) -> Step {
        return [site = translator.addSite(op), id = idOf(translator, op, wait.getStaticId().value_or(0))](
                   Thread &thread) { thread.core.awaitSignal(id(thread), thread.at(site)); };
      })
      .Case<pto::SetIntraBlockOp, pto::WaitIntraBlockOp>([&](auto sync) -> Step {
        auto act = isa<pto::SetIntraBlockOp>(op) ? &Processor::setIntraBlock : &Processor::waitIntraBlock;
        return [act, site = translator.addSite(op), pipe = sync.getPipe(),
                id = idOf(translator, op, sync.getStaticId().value_or(0))](Thread &thread) {
          (thread.core.*act)(pipe, id(thread), thread.at(site));
        };
      })
      .Default([](Operation *) { return Step(); });
}
