#include "tools/Rehearsal.h"

#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/Origins.h"
#include "passes/CheckProtocol/Search.h"
#include "simulator/interpreter/Interpreter.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;
using namespace sluice;

namespace {

/// What in a kernel decides whether it is rehearsed, and how much.
struct Survey {
  explicit Survey(func::FuncOp entry) {
    entry.walk([&](Operation *op) {
      ++ops;
      bool isSync =
          protocol::waitsForOtherCore(op) || isa<pto::SetFlagOp, pto::WaitFlagOp, pto::SetFlagDynOp, pto::WaitFlagDynOp,
                                                 pto::SyncSetOp, pto::SetIntraBlockOp>(op);
      hasOwnSync |= isSync && !op->hasAttr(pto::guardsAttrName);
    });
    if (SmallVector<Operation *, 2> sections = pto::getSections(entry); sections.size() > 1)
      for (Operation *section : sections)
        section->walk([&, core = *pto::getDeclaredCore(section)](pto::TileOp op) { addTensors(entry, op, core); });
  }

  void addTensors(func::FuncOp entry, pto::TileOp op, Core core) {
    if (core == Core::Cube)
      cubeSites.insert(op.getLoc());
    for (Touch touch : getTouches(op)) {
      if (isa<pto::TileType>(touch.value.getType()))
        continue;
      for (const Origin &origin : findOrigins(touch.value, bounds)) {
        auto pointer = dyn_cast<BlockArgument>(origin.root);
        if (!pointer || entry.getArgAttr(pointer.getArgNumber(), pto::workspaceAttrName))
          continue;
        Tensor &tensor = tensors.try_emplace(pointer, Tensor{core}).first->second;
        tensor.isShared |= tensor.firstCore != core;
        tensor.isWritten |= touch.writes;
        sharesTensor |= tensor.isShared && tensor.isWritten;
      }
    }
  }

  /// Other faults, such as an access out of bounds, may only mean that the sizes do not suit the kernel.
  bool refuses(const sim::Simulation &simulation, const sim::Fault &fault) const {
    using enum sim::FaultKind;
    auto isOnCube = [&](const sim::Where &where) { return cubeSites.contains(simulation.sites[where.site].loc); };
    if (fault.kind == Race)
      return !fault.notes.empty() && isOnCube(fault.where) != isOnCube(fault.notes.front().where);
    return fault.kind == Deadlock || fault.kind == Flag || fault.kind == Ffts;
  }

  struct Tensor {
    Core firstCore;
    bool isShared = false, isWritten = false;
  };

  int64_t ops = 0;
  bool hasOwnSync = false, sharesTensor = false;
  Bounds bounds;
  DenseMap<Value, Tensor> tensors;
  DenseSet<Location> cubeSites;
};

} // namespace

LogicalResult sluice::rehearse(ModuleOp module, StringRef path) {
  // Each run reads the whole kernel, so a large one gets few. So does one that takes long at any size.
  constexpr int64_t opsInAllRuns = 8000, leastRuns = 2, mostRuns = 32, stepsOfRun = 1'000'000;
  int64_t cyclesLeft = 50'000;
  func::FuncOp entry = pto::getEntry(module);
  Survey survey(entry);
  if (!survey.hasOwnSync && !survey.sharesTensor)
    return success();

  // A kernel that the simulator cannot run is not wrong for that.
  std::optional<ScopedDiagnosticHandler> silence(std::in_place, module.getContext(), [](Diagnostic &) {});
  std::optional<sim::Signature> signature = sim::getSignature(module);
  if (!signature)
    return success();
  // Only a race between the cube and a vector core counts.
  bool coresShareMemory = pto::getTarget(module).hasDirectPaths;
  for (const protocol::Inputs &sizes :
       protocol::Search(entry).listLaunches(std::clamp(opsInAllRuns / survey.ops, leastRuns, mostRuns))) {
    sim::Inputs inputs;
    std::string arguments = "--blocks " + std::to_string(sizes.blockCount);
    for (auto [parameter, size] : llvm::zip(signature->parameters, sizes.arguments))
      if (parameter.isScalar()) {
        inputs.scalars[parameter.name] = size.value_or(1);
        arguments += " " + parameter.name + "=" + std::to_string(size.value_or(1));
      }
    std::optional<sim::Simulation> simulation = sim::interpret(module,
                                                               {.blocks = static_cast<int>(sizes.blockCount),
                                                                .computes = false,
                                                                .checksLocalRaces = coresShareMemory,
                                                                .maxSteps = stepsOfRun},
                                                               inputs);
    if (!simulation)
      return success();
    std::vector<sim::Fault> faults = simulation->outcome.faults;
    llvm::erase_if(faults, [&](const sim::Fault &fault) { return !survey.refuses(*simulation, fault); });
    if (faults.empty() && (cyclesLeft -= simulation->outcome.cycles) < 0)
      break;
    if (faults.empty())
      continue;
    silence.reset();
    faults.back().notes.push_back({faults.back().where, "to reproduce: sluice check " + path.str() + " " + arguments});
    for (const sim::Fault &fault : faults)
      simulation->emit(fault);
    return failure();
  }
  return success();
}
