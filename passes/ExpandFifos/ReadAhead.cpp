// Which fills load each object while the one before it is still in use.

#include "dialects/PTO/Kernel.h"
#include "passes/Analysis/Estimates.h"
#include "passes/Analysis/Origins.h"
#include "passes/ExpandFifos/Expansions.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

/// Whether L1 holds all its tiles at once, with two for each FIFO that states no depth.
static bool hasRoomInL1(ModuleOp module) {
  int64_t bytes = 0;
  auto add = [&](Type type, int64_t copies) {
    if (auto tile = dyn_cast<pto::TileType>(type); tile && tile.getMemory() == Memory::Mat)
      bytes += copies * tile.getBytes();
  };
  for (CreateOp fifo : module.getOps<CreateOp>())
    add(fifo.getObjectType(Port::Consume), std::max({2U, fifo.getDepth().value_or(0), fifo.getLeastDepth().value_or(0),
                                                     fifo.getConsumerDepth().value_or(0)}));
  module.walk([&](pto::AllocTileOp tile) { add(tile.getType(), 1); });
  return bytes <= pto::getTarget(module).memory(Memory::Mat).usableBytes;
}

llvm::DenseSet<Operation *> expand::chooseReadAhead(ModuleOp module, SymbolTable &symbols) {
  // Each piece is a matmul. More than its queue holds stop the core before the next load.
  int64_t mostPieces = pto::getTarget(module).queueDepth(Core::Cube, Pipe::M) / queueEntriesPerMatmul;
  DenseSet<Operation *> chosen;
  for (LinkOp link : module.getOps<LinkOp>()) {
    auto source = symbols.lookup<CreateOp>(link.getSource()), target = symbols.lookup<CreateOp>(link.getTarget());
    if (source.getFrom() != End::Gm || source.getTo() != End::Cube || source.getRepeats() > 1)
      continue;
    Shape pieces = countPieces(source, target);
    if (pieces[0] * pieces[1] > mostPieces && source.getConsumerDepth().value_or(source.getDepth().value_or(2)) > 1)
      chosen.insert(source);
  }
  if (chosen.empty() || !hasRoomInL1(module))
    return {};

  Bounds bounds;
  DenseSet<Value> written = findWrittenTensors(module);
  module.walk([&](DrainOp drain) {
    for (const Origin &origin : findOrigins(GmEnd(drain).getView(), bounds))
      written.insert(origin.root);
  });
  module.walk([&](FillOp fill) {
    auto isWritten = [&](const Origin &origin) { return written.contains(origin.root); };
    if (llvm::any_of(findOrigins(GmEnd(fill).getView(), bounds), isWritten))
      chosen.erase(symbols.lookup(fill.getFifo()));
  });
  for (CreateOp fifo : module.getOps<CreateOp>())
    if (chosen.contains(fifo))
      emitRemark(fifo.getLoc()) << "@" << fifo.getSymName()
                                << " loads each object one object early, because a link cuts "
                                << "it into more than " << mostPieces << " pieces";
  return chosen;
}
