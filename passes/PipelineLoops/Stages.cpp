#include "passes/PipelineLoops/Stages.h"

#include <set>

using namespace mlir;
using namespace sluice;
using namespace sluice::pipelining;

namespace {

/// A flow network, for its minimum cut.
class Network {
public:
  static constexpr int64_t unbounded = int64_t{1} << 60;

  explicit Network(int nodes) : arcsFrom(nodes) {}

  int addNode() { return arcsFrom.emplace_back(), static_cast<int>(arcsFrom.size()) - 1; }

  void connect(int from, int to, int64_t capacity = unbounded) {
    arcsFrom[from].push_back(arcs.size());
    arcs.push_back({to, capacity});
    arcsFrom[to].push_back(arcs.size());
    arcs.push_back({from, 0});
  }

  /// The smallest source side among the minimum cuts, by Edmonds and Karp.
  std::vector<bool> cut(int source, int sink) {
    while (true) {
      std::vector<bool> reached(arcsFrom.size());
      std::vector<size_t> arrivedBy(arcsFrom.size());
      std::vector<int> queue = {source};
      reached[source] = true;
      for (size_t next = 0; next < queue.size(); ++next)
        for (size_t arc : arcsFrom[queue[next]])
          if (auto [to, room] = arcs[arc]; room && !reached[to]) {
            reached[to] = true;
            arrivedBy[to] = arc;
            queue.push_back(to);
          }
      if (!reached[sink])
        return reached;
      int64_t flow = unbounded;
      for (int node = sink; node != source; node = arcs[arrivedBy[node] ^ 1].to)
        flow = std::min(flow, arcs[arrivedBy[node]].room);
      for (int node = sink; node != source; node = arcs[arrivedBy[node] ^ 1].to) {
        arcs[arrivedBy[node]].room -= flow;
        arcs[arrivedBy[node] ^ 1].room += flow;
      }
    }
  }

private:
  struct Arc {
    int to;
    int64_t room;
  };
  /// Each is followed by its reverse.
  std::vector<Arc> arcs;
  std::vector<SmallVector<size_t>> arcsFrom;
};

bool raise(Step &step, int stage) { return stage > std::exchange(step.stage, std::max(step.stage, stage)); }

llvm::Error assignEarliest(Bodies &bodies) {
  for (bool changed = true; changed;) {
    changed = false;
    for (int side : {0, 1}) {
      Body &body = bodies[side], &other = bodies[1 - side];
      for (auto [first, second] : body.order)
        changed |= raise(body.steps[second], body.steps[first].stage);
      for (auto [pool, end] : body.traffic) {
        int stage = body.steps[end.step].stage;
        if (!end.sends)
          continue;
        if (stage >= static_cast<int>(body.traffic.size()))
          return llvm::createStringError("what it sends through @" + pool.getSymName() +
                                         " depends on the reply to an earlier object of that FIFO, or shares a tile "
                                         "or a tensor with that reply from trip to trip");
        changed |= raise(other.steps[other.traffic[pool].step], stage + 1);
      }
    }
  }
  return llvm::Error::success();
}

/// Sends stay where they are. Other steps move as late as they can without more bytes having to wait for a stage.
void sink(Body &body) {
  std::set<int> stages;
  for (const Traffic &end : llvm::make_second_range(body.traffic))
    stages.insert(body.steps[end.step].stage);
  for (Step &step : body.steps)
    raise(step, *stages.begin());
  for (auto stage = stages.begin(); std::next(stage) != stages.end(); ++stage) {
    Network network(body.steps.size());
    int early = network.addNode(), late = network.addNode();
    for (auto [index, step] : llvm::enumerate(body.steps))
      if (step.stage != *stage)
        step.stage < *stage ? network.connect(early, index) : network.connect(index, late);
    for (const Traffic &end : llvm::make_second_range(body.traffic))
      if (end.sends && body.steps[end.step].stage == *stage)
        network.connect(early, end.step);
    for (auto [first, second] : body.order)
      network.connect(second, first);
    for (auto &[declaration, tile] : body.tiles) {
      int in = network.addNode(), out = network.addNode();
      network.connect(in, out, declaration.getType().getBytes());
      for (int step : tile.steps) {
        network.connect(step, in);
        network.connect(out, step);
      }
    }
    std::vector<bool> stays = network.cut(early, late);
    for (auto [index, step] : llvm::enumerate(body.steps))
      if (!stays[index])
        raise(step, *std::next(stage));
  }
}

} // namespace

llvm::Error pipelining::assignStages(Bodies &bodies) {
  if (llvm::Error error = assignEarliest(bodies))
    return error;
  llvm::for_each(bodies, sink);
  return llvm::Error::success();
}

int pipelining::getLagSpan(const Body &body, const Tile &tile, int lag) {
  auto [first, last] = std::ranges::minmax(tile.steps, {}, [&](int step) { return body.steps[step].stage; });
  return getLag(body.steps[last].stage, lag) - getLag(body.steps[first].stage, lag);
}
