#include "passes/Analysis/Profile.h"

#include "passes/Analysis/Channels.h"

using namespace mlir;
using namespace sluice;

Profile::Profile(Operation *section, const Buffers &buffers)
    : buffers(buffers), before(buffers.getSpan(section).most + 2) {
  section->walk([&](pto::TileOp op) {
    before[buffers.getSpan(op).least + 1][static_cast<int>(op.getPipe())] =
        estimateCycles(op) * estimateRuns(op, section);
  });
  for (size_t position = 1; position < before.size(); ++position)
    std::ranges::transform(before[position], before[position - 1], before[position].begin(), std::plus());

  if (!pto::getTarget(section).hasDirectPaths)
    return;
  for (Channel &channel : Channels(section->getParentOfType<ModuleOp>()).all) {
    if (!channel.pool.isDirect())
      continue;
    const Channel::End &producer = channel.end(objectfifo::Role::Fills);
    for (Operation *wait : producer.waits) {
      double cycles = 2 * assumedSignalCycles;
      for (Operation *op = wait; op && !isa<objectfifo::PostOp>(op); op = op->getNextNode())
        op->walk([&](pto::TileOp copy) { cycles += estimateCycles(copy); });
      inTransit[channel.pool] += cycles * estimateRuns(wait, producer.section);
    }
  }
}

double Profile::getBusiest(Operation *loop) const {
  double most = 1;
  for (int pipe = 0; pipe < numPipes; ++pipe)
    most = std::max(most, getCycles(pipe, buffers.getSpan(loop)));
  return most;
}

double Profile::getOccupancy(const Buffer &buffer) const {
  double sum = inTransit.lookup(buffer.op);
  for (auto [pipe, uses] : buffer.usesByPipe) {
    // A loaded tile also waits for the loads between its own and its first use.
    int64_t nextUse = INT64_MAX;
    for (auto [other, theirs] : buffer.usesByPipe)
      if (pipe == static_cast<int>(Pipe::MTE2) && theirs.least > uses.most)
        nextUse = std::min(nextUse, theirs.least);
    sum += getCycles(pipe, {uses.least, nextUse == INT64_MAX ? uses.most : nextUse});
  }
  return sum;
}
