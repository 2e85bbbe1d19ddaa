#include "passes/CheckProtocol/Tokens.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace sluice::protocol;
using Kind = Instruction::Kind;

int Lane::occupied(const Fifo &fifo) const {
  return producing + llvm::divideCeilSigned(fifo.linkSlack ? ready - *fifo.linkSlack : ready + consuming, fifo.units);
}

Tokens::Tokens(const Network &network) : pcs(network.cores.size()), network(&network) {
  for (const Fifo &fifo : network.fifos)
    lanes.append(network.lanes, {.ready = fifo.initial * fifo.units});
}

llvm::MutableArrayRef<Lane> Tokens::getLanes(int core, int fifo) {
  const Program &program = network->cores[core];
  return llvm::MutableArrayRef(lanes).slice(fifo * network->lanes + program.firstLane,
                                            program.endLane - program.firstLane);
}

const Tokens::Handle *Tokens::findHandle(int core, Register holder) const {
  const Handle *found = llvm::find_if(handles, [&](const Handle &h) { return h.core == core && h.holder == holder; });
  return found == handles.end() ? nullptr : found;
}

const Instruction *Tokens::findRelease(int core, Register holder) const {
  const Handle *handle = findHandle(core, holder);
  return handle ? handle->release : nullptr;
}

void Tokens::setHandles(int core, llvm::ArrayRef<Register> holders, llvm::ArrayRef<Handle> values) {
  llvm::erase_if(handles, [&](const Handle &handle) {
    return handle.core == core && (llvm::is_contained(holders, handle.holder) ||
                                   network->cores[core].lifetimes[handle.holder].until < pcs[core]);
  });
  llvm::append_range(handles, values);
  llvm::sort(handles, [](auto &a, auto &b) { return std::tie(a.core, a.holder) < std::tie(b.core, b.holder); });
}

/// How many objects the lane must be able to hold for a producer's acquire to succeed.
static int getNeededDepth(const Fifo &fifo, const Lane &lane, const Instruction &acquire) {
  return lane.occupied(fifo) + std::max(static_cast<int>(acquire.immediate) - lane.producing, 0);
}

std::optional<int> Tokens::findBlockingLane(int core, llvm::ArrayRef<Fifo> fifos) const {
  const Instruction &acquire = next(core);
  if (fifos[acquire.fifo].hasGmEnd)
    return std::nullopt;
  for (int i = network->cores[core].firstLane; i < network->cores[core].endLane; ++i) {
    const Lane &lane = getLane(acquire.fifo, i);
    if (acquire.produces ? getNeededDepth(fifos[acquire.fifo], lane, acquire) > fifos[acquire.fifo].depth
                         : lane.consuming + lane.ready < acquire.immediate)
      return i;
  }
  return std::nullopt;
}

Tokens::Step Tokens::meet(const Instruction &barrier) {
  llvm::SmallVector<int, 3> present;
  for (int core = 0; core < static_cast<int>(pcs.size()); ++core) {
    if (!(network->cores[core].isCube ? barrier.meetsCube : barrier.meetsVector))
      continue;
    if (next(core).meetsCube != barrier.meetsCube || next(core).meetsVector != barrier.meetsVector)
      return Step::Blocked;
    present.push_back(core);
  }
  for (int core : present)
    ++pcs[core];
  return Step::Done;
}

Tokens::Step Tokens::step(int core, llvm::ArrayRef<Fifo> fifos) {
  const Instruction &instruction = next(core);
  int count = static_cast<int>(instruction.immediate);
  llvm::SmallVector<Handle, 2> values;
  switch (instruction.kind) {
  case Kind::Acquire:
    if (findBlockingLane(core, fifos))
      return Step::Blocked;
    for (Lane &lane : getLanes(core, instruction.fifo)) {
      int missing = std::max(count - lane.held(instruction.produces), 0);
      (instruction.produces ? lane.producing : lane.consuming) += missing;
      lane.ready -= instruction.produces || fifos[instruction.fifo].hasGmEnd ? 0 : missing;
    }
    for (auto [position, holder] : llvm::enumerate(instruction.results))
      if (holder >= 0)
        values.push_back({core, holder, instruction.fifo, instruction.produces, static_cast<int>(position)});
    setHandles(core, instruction.results, values);
    break;
  case Kind::Release:
    for (Lane &lane : getLanes(core, instruction.fifo)) {
      if (lane.held(instruction.produces) < count)
        return Step::Fault;
      (instruction.produces ? lane.producing : lane.consuming) -= count;
      if (const Fifo &fifo = fifos[instruction.fifo]; instruction.produces && !fifo.hasGmEnd)
        lane.ready += count * fifo.units;
    }
    for (Handle &handle : handles)
      if (handle.core == core && handle.fifo == instruction.fifo && handle.produces == instruction.produces &&
          !handle.release && (handle.position -= count) < 0)
        handle.release = &instruction;
    break;
  case Kind::Meet:
    return meet(instruction);
  case Kind::Use:
    if (findRelease(core, instruction.operands[0]))
      return Step::Fault;
    break;
  default:
    for (auto [from, to] : llvm::zip(instruction.operands, instruction.results))
      if (const Handle *handle = findHandle(core, from))
        values.emplace_back(*handle).holder = to;
    setHandles(core, instruction.results, values);
  }
  ++pcs[core];
  return Step::Done;
}

bool Tokens::deepen(llvm::MutableArrayRef<Fifo> fifos) const {
  Fifo *best = nullptr;
  int bestDepth = 0;
  for (int core = 0; core < static_cast<int>(pcs.size()); ++core) {
    const Instruction &acquire = next(core);
    if (acquire.kind != Kind::Acquire || !acquire.produces)
      continue;
    std::optional<int> lane = findBlockingLane(core, fifos);
    if (!lane)
      return true; // Another path has deepened it in the meantime.
    int depth = getNeededDepth(fifos[acquire.fifo], getLane(acquire.fifo, *lane), acquire);
    if (depth <= fifos[acquire.fifo].maxDepth && (!best || depth < bestDepth)) {
      best = &fifos[acquire.fifo];
      bestDepth = depth;
    }
  }
  if (best)
    best->depth = bestDepth;
  return best;
}

bool Tokens::isFinished() const {
  auto hasEnded = [&](int core) { return next(core).kind == Kind::End; };
  return llvm::all_of(llvm::seq(static_cast<int>(pcs.size())), hasEnded) &&
         llvm::all_of(lanes, [](const Lane &lane) { return lane.isEmpty(); });
}

void Tokens::appendKey(llvm::SmallVectorImpl<int> &key) const {
  llvm::append_range(key, pcs);
  for (auto [index, lane] : llvm::enumerate(lanes))
    if (!lane.isEmpty())
      key.append({static_cast<int>(index), lane.producing, lane.ready, lane.consuming});
  key.push_back(-1);
  for (const Handle &handle : handles)
    if (network->cores[handle.core].lifetimes[handle.holder].contains(pcs[handle.core]))
      key.append({handle.core, handle.holder, handle.fifo, handle.produces, handle.release ? -1 : handle.position});
  key.push_back(-1);
}
