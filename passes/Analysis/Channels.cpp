#include "passes/Analysis/Channels.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"
#include "passes/Analysis/Origins.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

constexpr StringLiteral leastDepthAttrName = "least_depth";

int getNumber(PoolOp pool, StringRef name, int fallback) {
  auto number = pool->getAttrOfType<IntegerAttr>(name);
  return number ? static_cast<int>(std::max<uint64_t>(number.getValue().getLimitedValue(1024), 1)) : fallback;
}

} // namespace

Pipe sluice::getSignalPipe(PoolOp pool, Core core, Role role) {
  if (role == Role::Fills)
    return core == Core::Cube ? Pipe::FIX : Pipe::MTE3;
  return !pool.isDirect() ? Pipe::MTE2 : core == Core::Cube ? Pipe::MTE1 : Pipe::V;
}

pto::AccToVecMode sluice::getAccToVecMode(std::optional<Split> split) {
  using enum pto::AccToVecMode;
  return !split ? SingleModeVec0 : split == Split::Rows ? DualModeSplitM : DualModeSplitN;
}

pto::TileType sluice::withFractals(pto::TileType tile) {
  return pto::TileTypeBuilder(tile.getElementType(), tile.getRows(), tile.getCols())
      .setValidLike(tile)
      .setBlockLayout(pto::BlockLayout::ColMajor)
      .setFractalLayout(pto::FractalLayout::RowMajor)
      .get();
}

Pipe Channel::getPipe(Role role) const { return getSignalPipe(pool, EndpointOp(end(role).endpoint).getCore(), role); }

int Channel::getLeastDepth() const {
  // The depth of a direct pool counts all its slots, even those that a batch holds back.
  if (isDirect() && PoolOp(pool).getFixed() && !PoolOp(pool).isGlobal())
    return getDepth() - getBatch() + 1;
  return PoolOp(pool).getFixed() ? getDepth() : std::min(getDepth(), getNumber(pool, leastDepthAttrName, getDepth()));
}

int Channel::getBatch() const { return getNumber(pool, "batch", 1); }

bool sluice::usesPipe(PoolOp pool) { return pool.hasTransport("pipe"); }

void sluice::requireDepth(PoolOp pool, int64_t depth) {
  if (depth > getNumber(pool, leastDepthAttrName, INT_MAX))
    pool->setAttr(leastDepthAttrName, Builder(pool).getI32IntegerAttr(static_cast<int>(depth)));
}

void sluice::describeSignal(Operation *op, StringRef fifo, bool ready, StringRef purpose) {
  Builder builder(op);
  if (purpose.empty())
    purpose = ready ? "an object is ready" : "a slot is free";
  op->setAttr(pto::guardsAttrName, builder.getStringAttr(fifo + ": " + purpose));
  op->setAttr("pto.fifo", builder.getStringAttr(fifo));
  op->setAttr("pto.signal", builder.getStringAttr(ready ? "ready" : "free"));
}

Channels::Channels(ModuleOp module) {
  DenseMap<StringRef, size_t> byName;
  for (PoolOp pool : module.getOps<PoolOp>())
    if (pool.crossesCores()) {
      byName[pool.getSymName()] = all.size();
      all.push_back({pool});
    }
  if (all.empty())
    return;
  SmallVector<Operation *, 2> sections = pto::getSections(pto::getEntry(module));
  DenseMap<StringRef, Place> byEndpoint;
  for (EndpointOp endpoint : module.getOps<EndpointOp>())
    if (auto found = byName.find(endpoint.getPool()); found != byName.end()) {
      Channel::End &end = all[found->second].ends[static_cast<int>(endpoint.getRole())];
      end.endpoint = endpoint;
      for (Operation *section : sections)
        if (pto::getDeclaredCore(section) == endpoint.getCore())
          end.section = section;
      byEndpoint[endpoint.getSymName()] = {found->second, endpoint.getRole()};
    }
  module.walk([&](Operation *op) {
    if (isa<WaitOp, PostOp>(op) || isLoad(op))
      positions.try_emplace(op, positions.size());
    if (!isa<WaitOp, PostOp>(op))
      return;
    auto found = byEndpoint.find(op->getAttrOfType<FlatSymbolRefAttr>("endpoint").getValue());
    if (found == byEndpoint.end())
      return;
    Place place = found->second;
    places[op] = place;
    Channel::End &end = all[place.channel].ends[static_cast<int>(place.role)];
    (isa<WaitOp>(op) ? end.waits : end.posts).push_back(op);
  });
}

LogicalResult Channels::checkEnds() const {
  for (const Channel &channel : all)
    for (Channel::End end : channel.ends) {
      if (!end.endpoint)
        return channel.pool->emitOpError("needs an endpoint that fills it and one that drains it");
      if (!end.section)
        return end.endpoint.emitError() << "@" << channel.getName() << " has an end on the "
                                        << spelling(end.endpoint.getCore())
                                        << " core, but the kernel has no code for that core";
    }
  return success();
}

Trace Channels::trace(SmallVector<Trace::Mark> marks) const {
  std::ranges::sort(marks, {}, [&](const Trace::Mark &mark) { return positions.at(mark.op); });
  return Trace(marks);
}

const Channel *Channels::getFilledBy(Operation *op) const {
  auto place = places.find(op);
  return isa<PostOp>(op) && place != places.end() && place->second.role == Role::Fills ? &all[place->second.channel]
                                                                                       : nullptr;
}
