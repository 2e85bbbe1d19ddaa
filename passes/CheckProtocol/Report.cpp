#include "passes/CheckProtocol/Report.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::protocol;
using llvm::formatv;
using objectfifo::CreateOp;
using Kind = Instruction::Kind;

static std::string nameOf(const Fifo &fifo) { return ("@" + cast<CreateOp>(fifo.op).getSymName()).str(); }

static std::string counted(int64_t count, StringRef noun = "object") {
  return formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

/// "a", "a and b", "a, b and c".
static std::string listed(ArrayRef<std::string> items) {
  return items.size() == 1 ? items.front() : llvm::join(items.drop_back(), ", ") + " and " + items.back();
}

static std::string explainUnits(const Fifo &fifo) {
  if (fifo.units == 1)
    return fifo.initial ? ", counting the initial objects" : "";
  return formatv(", where each object counts {0} times for its {1}", fifo.units, fifo.linkSlack ? "pieces" : "repeats");
}

namespace {

class FaultReport {
public:
  FaultReport(Operation *entry, Checker &checker, const Network &network, const Witness &witness)
      : entry(entry), checker(checker), network(network), witness(witness), tokens(witness.tokens) {
    for (int core = 0; core < static_cast<int>(network.cores.size()); ++core) {
      totals.push_back(countAccesses(network, core, witness.inputs));
      if (!witness.culprit && tokens.next(core).kind != Kind::End)
        waiting.push_back(core);
    }
  }

  void emit() {
    if (witness.culprit)
      reportIllegalStep(*witness.culprit);
    else if (!reportImbalance())
      reportCycle();
    if (!hasFix)
      suggestPrecondition();
    auto file = entry->getLoc()->findInstanceOf<FileLineColLoc>();
    note(entry) << "to reproduce: sluice check " << (file ? file.getFilename().getValue() : "FILE") << " --blocks "
                << witness.inputs.blockCount << listArguments(" ", /*all=*/true);
  }

private:
  std::string nameOfCore(int core) const {
    const Program &program = network.cores[core];
    if (program.subblock)
      return formatv("vector core {0}", *program.subblock);
    return program.isCube ? "the cube core" : "the vector core";
  }

  std::string nameOfArgument(int position) const {
    StringRef name = getName(entry->getRegion(0).getArgument(position));
    return name.empty() ? formatv("arg{0}", position).str() : name.str();
  }

  /// `name=value` for each scalar argument, or for those that steer the network, each after `separator`.
  std::string listArguments(StringRef separator, bool all) const {
    std::string text;
    for (BlockArgument argument : entry->getRegion(0).getArguments()) {
      int position = static_cast<int>(argument.getArgNumber());
      if (argument.getType().isIntOrIndexOrFloat() && (all || llvm::is_contained(network.arguments, position)))
        text +=
            formatv("{0}{1}={2}", separator, nameOfArgument(position), witness.inputs.arguments[position].value_or(1));
    }
    return text;
  }

  void fail(Operation *at, const std::string &message) {
    std::string launch = listArguments(", ", /*all=*/false);
    if (witness.inputs.blockCount > 1)
      launch += formatv(", block {0} of {1}", witness.inputs.blockIndex, witness.inputs.blockCount);
    error.emplace(emitError(at->getLoc()));
    *error << (waiting.empty() ? "" : "deadlock: ") << message << (launch.empty() ? "" : " (" + launch.substr(2) + ")");
  }

  Diagnostic &note(Operation *at) { return error->attachNote(at->getLoc()); }

  /// The core at one end of a lane.
  int findCore(int fifo, int lane, bool produces) const {
    auto port = produces ? objectfifo::Port::Produce : objectfifo::Port::Consume;
    bool isCube = cast<CreateOp>(network.fifos[fifo].op).getCore(port) == Core::Cube;
    return isCube ? 0 : lane + network.cores.front().isCube;
  }

  /// Says how the loops and branches around a core's accesses to a FIFO went.
  void notePath(int core, int fifo) {
    constexpr int maxNotes = 4;
    if (!totals[core])
      return;
    const std::vector<Instruction> &code = network.cores[core].code;
    DenseSet<Operation *> around;
    for (const Instruction &instruction : code)
      if ((instruction.kind == Kind::Acquire || instruction.kind == Kind::Release) && instruction.fifo == fifo)
        for (Operation *op = instruction.op; op && around.insert(op).second;)
          op = op->getParentOp();
    int notes = 0;
    for (auto [instruction, count] : llvm::zip(code, totals[core]->history)) {
      bool isLoop = instruction.kind == Kind::EnterLoop;
      bool wasFalse = instruction.kind == Kind::Branch && count && isa<scf::IfOp>(instruction.op);
      if (!(isLoop || wasFalse) || !around.contains(instruction.op) || ++notes > maxNotes)
        continue;
      if (isLoop)
        note(instruction.op) << nameOfCore(core) << " makes " << counted(count, "trip") << " of this loop";
      else
        note(instruction.op) << nameOfCore(core) << " finds this condition false " << counted(count, "time");
    }
  }

  void noteWaits() {
    for (int core : waiting) {
      const Instruction &acquire = tokens.next(core);
      if (acquire.kind == Kind::Meet) {
        note(acquire.op) << nameOfCore(core) << " waits here for the other cores";
        continue;
      }
      const Fifo &fifo = witness.fifos[acquire.fifo];
      int lane = tokens.findBlockingLane(core, witness.fifos).value_or(0);
      const Lane &state = tokens.getLane(acquire.fifo, lane);
      int peer = findCore(acquire.fifo, lane, !acquire.produces);
      Diagnostic &wait = note(acquire.op) << nameOfCore(core) << " waits here for ";
      if (acquire.produces)
        wait << "room in " << nameOf(fifo) << ", which has " << counted(state.occupied(fifo)) << " and depth "
             << fifo.depth;
      else
        wait << counted(acquire.immediate) << " of " << nameOf(fifo) << ", and has " << state.ready + state.consuming;
      if (peer == core)
        wait << "; only this core can end the wait";
      else
        wait << "; " << nameOfCore(peer) << (tokens.next(peer).kind == Kind::End ? " has finished" : " is waiting too");
    }
  }

  void reportIllegalStep(int core) {
    const Instruction &step = tokens.next(core);
    if (step.kind == Kind::Release) {
      int held = tokens.getLane(step.fifo, network.cores[core].firstLane).held(step.produces);
      fail(step.op, formatv("{0} releases {1} of {2}, but holds {3}", nameOfCore(core), counted(step.immediate),
                            nameOf(witness.fifos[step.fifo]), held));
      return notePath(core, step.fifo);
    }
    if (step.kind == Kind::Balance) {
      Operation *at = (witness.supply ? witness.supply : &step)->op;
      const Fifo &fifo = witness.fifos.front();
      fail(at, formatv("{0} gives {1} of {2}, but {3} uses {4}{5}", at->getName().getStringRef(),
                       counted(witness.supplied), nameOf(fifo), nameOfCore(core), witness.used, explainUnits(fifo)));
      return notePath(core, 0);
    }
    const Instruction *release = tokens.findRelease(core, step.operands[0]);
    fail(step.op, formatv("{0} uses an object of {1} after its release", nameOfCore(core),
                          nameOf(witness.fifos[release->fifo])));
    note(release->op) << "it was released here; release it after its last use";
    notePath(core, release->fifo);
  }

  /// Reports a FIFO whose ends would not agree even if nothing ever had to wait.
  bool reportImbalance(int fifo, int lane, Operation *at) {
    int producer = findCore(fifo, lane, true), consumer = findCore(fifo, lane, false);
    if (!totals[producer] || !totals[consumer])
      return false;
    Totals::End in = totals[producer]->ends[fifo][true], out = totals[consumer]->ends[fifo][false];
    const Fifo &counts = witness.fifos[fifo];
    int64_t sent = counts.hasGmEnd ? out.acquired : (in.released + counts.initial) * counts.units;
    if (in.acquired <= in.released && sent == out.acquired && out.acquired <= out.released)
      return false;
    std::string name = nameOf(counts), message;
    if (counts.hasGmEnd && out.acquired)
      in = out;
    if (in.acquired > in.released)
      message = formatv("{0} acquires {1} of {2} and releases {3}, so it ends holding {4}", nameOfCore(producer),
                        counted(in.acquired), name, in.released, in.acquired - in.released);
    else
      message = formatv("{0} sends {1} through {2}, but {3} ", nameOfCore(producer), counted(sent), name,
                        producer == consumer ? "it" : nameOfCore(consumer));
    if (in.acquired <= in.released) {
      if (out.acquired > out.released)
        message += formatv("takes {0} and releases {1}, so it ends holding {2}", out.acquired, out.released,
                           out.acquired - out.released);
      else
        message += formatv("takes {0}", out.acquired);
      if (sent > out.acquired)
        message += formatv(", which leaves {0} unconsumed", sent - out.acquired);
      message += explainUnits(counts);
    }
    fail(at, message);
    noteWaits();
    notePath(producer, fifo);
    if (consumer != producer)
      notePath(consumer, fifo);
    return true;
  }

  bool reportImbalance() {
    for (int core : waiting)
      if (const Instruction &acquire = tokens.next(core);
          acquire.kind == Kind::Acquire &&
          reportImbalance(acquire.fifo, tokens.findBlockingLane(core, witness.fifos).value_or(0), acquire.op))
        return true;
    if (!waiting.empty())
      return false;
    for (auto [index, fifo] : llvm::enumerate(witness.fifos))
      for (int lane = 0; lane < network.lanes; ++lane)
        if (reportImbalance(static_cast<int>(index), lane, fifo.op))
          return true;
    return false;
  }

  void reportCycle() {
    if (waiting.empty())
      return fail(entry, "a FIFO is not empty when the kernel ends");
    SmallVector<std::string> waits;
    SmallVector<int> full;
    for (int core : waiting) {
      const Instruction &acquire = tokens.next(core);
      if (acquire.kind == Kind::Meet) {
        waits.push_back(nameOfCore(core) + " waits at a barrier of all " +
                        (acquire.meetsCube ? "cores" : "vector cores"));
        continue;
      }
      waits.push_back(formatv("{0} waits for {1} {2}", nameOfCore(core), acquire.produces ? "room in" : "an object of",
                              nameOf(witness.fifos[acquire.fifo])));
      if (acquire.produces && !llvm::is_contained(full, acquire.fifo))
        full.push_back(acquire.fifo);
    }
    fail(tokens.next(waiting.front()).op, llvm::join(waits, " while "));
    noteWaits();
    if (!full.empty())
      suggestDepths(full);
    else if (const Instruction &wait = tokens.next(waiting.front()); wait.kind == Kind::Acquire)
      note(wait.op) << "no depth helps: an object must be sent before this wait";
  }

  /// Whether the network is proved once `chosen` may grow. If so, says how far.
  bool tryDeepening(ArrayRef<int> chosen) {
    std::vector<Fifo> fifos = network.fifos;
    for (int index : chosen)
      fifos[index].maxDepth = getMaxDepth(fifos[index].op);
    Verdict verdict = checker.decide(network, fifos);
    if (verdict.witness)
      return false;
    SmallVector<std::string> changes;
    for (int index : chosen)
      if (verdict.fifos[index].depth > fifos[index].depth)
        changes.push_back(formatv("{0} depth {1}", nameOf(fifos[index]), verdict.fifos[index].depth));
    if (changes.empty())
      return false;
    note(fifos[chosen.front()].op) << "give " << listed(changes) << ", the least that works"
                                   << (verdict.proved ? "" : " for the sizes tried");
    return hasFix = true;
  }

  void suggestDepths(ArrayRef<int> full) {
    SmallVector<int> stated;
    for (auto [index, fifo] : llvm::enumerate(network.fifos))
      if (cast<CreateOp>(fifo.op).getDepth())
        stated.push_back(static_cast<int>(index));
    for (int index : full)
      if (llvm::is_contained(stated, index))
        tryDeepening(index);
    if (hasFix || (stated.size() > 1 && tryDeepening(stated)))
      return;
    const Fifo &fifo = network.fifos[full.front()];
    note(fifo.op) << "no depth up to the limit of " << getMaxDepth(fifo.op) << " works in every case; let the "
                  << "producer of " << nameOf(fifo) << " run a bounded distance ahead, by taking objects or replies in "
                  << "the loop that sends them, or bound the size with a cf.assert";
  }

  void suggestPrecondition() {
    std::optional<Assumption> assumption = checker.findPrecondition(network, witness);
    if (!assumption)
      return;
    Diagnostic &advice = note(entry) << "the protocol is right if %" << nameOfArgument(assumption->argument);
    if (assumption->factor > 1)
      advice << " is a multiple of " << assumption->factor << "; if it always is, give it {"
             << objectfifo::multipleOfAttrName << " = " << assumption->factor << "}";
    else
      advice << " is at least " << assumption->least << "; if it always is, say so with a cf.assert";
  }

  Operation *entry;
  Checker &checker;
  const Network &network;
  const Witness &witness;
  const Tokens &tokens;
  std::vector<std::optional<Totals>> totals;
  SmallVector<int> waiting;
  std::optional<InFlightDiagnostic> error;
  bool hasFix = false;
};

} // namespace

void protocol::reportFault(Operation *entry, Checker &checker, const Network &network, const Witness &witness) {
  FaultReport(entry, checker, network, witness).emit();
}

void protocol::reportUndecided(Operation *entry, const Network &network, const Verdict &verdict, bool isError) {
  Location loc = (network.fifos.empty() ? entry : network.fifos.front().op)->getLoc();
  InFlightDiagnostic diagnostic = isError ? emitError(loc) : emitWarning(loc);
  diagnostic << "cannot prove the protocol of "
             << (network.fifos.empty() ? "the barriers" : listed(llvm::map_to_vector(network.fifos, nameOf))) << ": ";
  if (network.unsupported) {
    diagnostic << "it depends on control flow other than scf.for, scf.while and scf.if";
    diagnostic.attachNote(network.unsupported->getLoc()) << "this op is not followed";
    return;
  }
  if (network.foreignWait) {
    diagnostic << "the cores also wait for each other through hand-written flags or pipes";
    diagnostic.attachNote(network.foreignWait->getLoc()) << "the proof does not follow this op";
    return;
  }
  if (network.unevenBarrier) {
    diagnostic << "a pto.syncall waits for all blocks, and they may not reach the same ones";
    diagnostic.attachNote(network.unevenBarrier->getLoc())
        << "the way to this barrier depends on the block's number, or on data that only a run knows";
    return;
  }
  diagnostic << "induction over the loops found no invariant, and " << counted(verdict.trials, "trial")
             << " with small sizes showed no fault; 'sluice check' tests it for given arguments";
  if (const Instruction *obstacle = verdict.obstacle) {
    Diagnostic &note = diagnostic.attachNote(obstacle->op->getLoc()) << "the proof could not exclude ";
    if (obstacle->kind == Kind::Acquire || obstacle->kind == Kind::Meet)
      note << "an endless wait here";
    else if (obstacle->kind == Kind::Balance)
      note << "that the count here differs from the objects that are used";
    else if (obstacle->kind == Kind::Release)
      note << "that this releases more than is held";
    else
      note << (obstacle->kind == Kind::Use ? "that this uses a released object" : "that objects are left at the end");
  }
  for (const Program &program : network.cores)
    for (const Instruction &instruction : program.code)
      if (instruction.kind == Kind::Read ||
          (instruction.scalar == Scalar::Function && !isMemoryEffectFree(instruction.op))) {
        diagnostic.attachNote(instruction.op->getLoc()) << "the protocol depends on this value, which only a run knows";
        return;
      }
}
