#include "passes/InsertSync/Streams.h"

#include <algorithm>
#include <ranges>

using namespace sluice;
using namespace sluice::sync;

namespace {

/// The first rounds of repair choose their merges with care; later ones halve a stream; the last use barriers.
constexpr int carefulRounds = 8;
constexpr int roundsBeforeBarriers = 40;

/// A stream with its events numbered on through the following trips.
class Events {
public:
  Events(Order &order, const Stream &stream) : order(order), edges(stream.edges), count(edges.size()) {}

  /// Whether event `n + width` is set only after the wait for event `n`.
  bool isSafe(int n, int width) const {
    int next = n + width;
    if (!order.repeats && next >= count)
      return true;
    int seen = order.known(edge(next).source, edge(n).from)[number(edge(n).to)];
    return width && seen + setTrip(next) * order.size >= edge(n).target;
  }

  bool fits(int width) const {
    return std::ranges::all_of(std::views::iota(0, count), [&](int n) { return isSafe(n, width); });
  }

  /// Joins neighbours wherever more than `width` events are pending in program order. Returns whether there were any.
  bool merge(int width, bool carefully) {
    bool merged = false;
    for (int n = 0; n < count; ++n) {
      if (isSafe(n, width) || setAt(n + width) >= edge(n).target)
        continue;
      // A merge makes the statements between two waits wait for those between the two sets.
      int first = std::ranges::min(std::views::iota(n, n + (carefully ? width : 1)), {}, [&](int candidate) {
        return int64_t{setAt(candidate + 1) - setAt(candidate)} * (waitAt(candidate + 1) - waitAt(candidate));
      });
      Edge joined = edge(first);
      joined.source = edge(first + 1).source;
      joined.distance = first / count - setTrip(first + 1);
      order.add(joined);
      n += carefully ? width : 1;
      merged = true;
    }
    return merged;
  }

  /// Tells the setting pipe when a wait is over.
  void acknowledge(int width, bool hasReturnIds) {
    // Where nothing else comes back, more ids would only buy a lead that the pipe cannot use.
    if (order.repeats && !fits(count * numPipes * width)) {
      int least = 1;
      while (
          !std::ranges::all_of(std::views::iota(0, count), [&](int n) { return setAt(n + least) >= edge(n).target; }))
        ++least;
      bool isCarried = std::ranges::all_of(edges, &Edge::distance);
      width = std::min(width, isCarried ? least : std::max(least, 2 * count));
    }
    for (int n = 0; n < count; ++n) {
      if (isSafe(n, width))
        continue;
      Edge awaited = edge(n);
      Edge reply = {awaited.to,         awaited.from,
                    awaited.target,     edge(n + width).source,
                    setTrip(n + width), {Reason::Kind::EventId, awaited.reason.subject}};
      if (setAt(n + width) > awaited.target) {
        hasReturnIds ? order.add(reply) : order.fence(reply);
      } else if (awaited.target && order.start(awaited) < awaited.target - 1) {
        // A nested loop stands between the wait and the set. The wait moves up, to make room for a reply.
        --awaited.target;
        order.add(awaited);
      } else {
        order.fence(awaited);
      }
    }
  }

  void fence(int width) {
    for (int n = 0; n < count; ++n)
      if (!width || !isSafe(n, width))
        order.fence(edge(n));
  }

private:
  const Edge &edge(int n) const { return edges[n % count]; }
  int setTrip(int n) const { return n / count - edge(n).distance; }
  int setAt(int n) const { return edge(n).source + setTrip(n) * order.size; }
  int waitAt(int n) const { return edge(n).target + n / count * order.size; }

  Order &order;
  const std::vector<Edge> &edges;
  int count;
};

std::vector<Stream> listStreams(const Order &order) {
  std::vector<Stream> streams;
  for (const Edge &edge : order.edges) {
    if (edge.reason.kind == Reason::Kind::Given)
      continue;
    int pair = pairOf(edge.from, edge.to);
    auto stream = std::ranges::find(streams, pair, &Stream::pair);
    (stream == streams.end() ? streams.emplace_back(pair) : *stream).edges.push_back(edge);
  }
  return streams;
}

} // namespace

std::vector<Stream> sync::fitStreams(Order &order, const Ids &budget) {
  for (int round = 0;; ++round) {
    std::vector<Stream> streams = listStreams(order);
    std::vector<Stream *> unfit;
    for (Stream &stream : streams) {
      Events events(order, stream);
      for (stream.width = 1; stream.width <= budget[stream.pair] && !events.fits(stream.width);)
        ++stream.width;
      if (stream.width > budget[stream.pair])
        unfit.push_back(&stream);
    }
    if (unfit.empty())
      return streams;

    // Barriers and merges make other events needless, so replies come only when neither is left to do.
    bool repaired = false;
    for (Stream *stream : unfit) {
      int width = budget[stream->pair];
      if (!width || round >= roundsBeforeBarriers) {
        Events(order, *stream).fence(width);
        repaired = true;
      } else {
        repaired |= Events(order, *stream).merge(width, round < carefulRounds);
      }
    }
    if (!repaired)
      Events(order, *unfit.front())
          .acknowledge(budget[unfit.front()->pair], budget[reverseOf(unfit.front()->pair)] > 0);
    order.settle();
  }
}
