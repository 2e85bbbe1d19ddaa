// The rules of what connects FIFOs: `create`, `fill`, `drain` and `link`.

#include "dialects/ObjectFifo/Rules.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileRules.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

//===----------------------------------------------------------------------===//
// create
//===----------------------------------------------------------------------===//

bool objectfifo::isCount(Attribute attribute) {
  auto count = dyn_cast<IntegerAttr>(attribute);
  return count && count.getValue().isStrictlyPositive() && count.getValue().ule(1024);
}

CreateOp objectfifo::buildRing(CreateOp fifo, Port port, const Twine &name, Type tile, std::optional<uint32_t> depth) {
  OpBuilder builder(fifo.getContext());
  OperationState state(fifo.getLoc(), CreateOp::getOperationName());
  auto &properties = state.getOrAddProperties<CreateOp::Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.from = properties.to = EndAttr::get(fifo.getContext(), fifo.getEnd(port));
  properties.producerType = TypeAttr::get(tile);
  properties.depth = depth ? builder.getI32IntegerAttr(*depth) : nullptr;
  return cast<CreateOp>(builder.create(state));
}

TypedAttr CreateOp::getInitialValue(int object) {
  Type element = pto::getElementType(getObjectType(Port::Consume));
  Attribute stated = (*getInitial())[object];
  auto integer = dyn_cast<IntegerAttr>(stated);
  if (integer && !integer.getValue().isSignedIntN(64))
    return {};
  if (auto real = dyn_cast<FloatAttr>(stated); element.isFloat() && (real || integer))
    return FloatAttr::get(element, real ? real.getValueAsDouble() : integer.getValue().signedRoundToDouble());
  if (!integer)
    return {};
  unsigned width = element.getIntOrFloatBitWidth();
  int64_t value = integer.getValue().getSExtValue();
  if (element.isUnsignedInteger() ? !llvm::isUIntN(width, value) : !llvm::isIntN(width, value))
    return {};
  return IntegerAttr::get(IntegerType::get(getContext(), width), APInt(64, value).trunc(width));
}

/// Whether the tile at `port` can be loaded from, or stored to, its part of an object in GM.
static LogicalResult verifyCopy(pto::ErrorFn error, CreateOp fifo, Port port, Type element,
                                std::optional<pto::Layout> layout) {
  auto tile = cast<pto::TileType>(fifo.getObjectType(port));
  Shape part = fifo.getShape(port), most = getLargestShape(tile);
  Shape moved = {std::min(part[0], most[0]), std::min(part[1], most[1])};
  auto view = pto::PartitionViewType::get(tile.getContext(), moved, element);
  tile = withValidShape(tile, moved);
  return port == Port::Consume ? pto::verifyLoad(error, view, layout, tile)
                               : pto::verifyStore(error, tile, view, layout);
}

/// The vector end of a FIFO between cores holds the cube end's object, or half of it. A `?` holds anything smaller.
static LogicalResult verifySplit(CreateOp op) {
  Port cube = op.getFrom() == End::Cube ? Port::Produce : Port::Consume;
  Type wholeType = op.getObjectType(cube), partType = op.getObjectType(opposite(cube));
  Shape whole = getLargestShape(wholeType), part = getLargestShape(partType), share = whole;
  bool fits = true;
  for (int axis : {0, 1}) {
    int cores = axis == op.getSplitAxis(opposite(cube)) ? vectorCoresPerBlock : 1;
    int64_t room = part[axis] * cores;
    share[axis] /= cores;
    Type larger = room > whole[axis] ? partType : wholeType;
    bool isOpen = ShapedType::isDynamic(getStatedShape(larger)[axis]);
    if (room == whole[axis] || (isOpen && (cores == 1 || room < whole[axis] || isa<pto::TileType>(wholeType))))
      continue;
    if (whole[axis] % cores)
      return op.emitOpError() << "cannot halve " << whole[axis] << " " << axisNames[axis] << "; pad the object to "
                              << whole[axis] + 1 << ", or give the vector type a valid extent of '?' there";
    fits = false;
  }
  if (fits)
    return success();
  return op.emitOpError() << "gives each vector core " << share[0] << "x" << share[1] << " of the cube core's "
                          << whole[0] << "x" << whole[1] << " object, but its vector type is " << part[0] << "x"
                          << part[1] << (op.getSplit() ? "" : "; 'split rows' or 'split cols' halves the object");
}

static LogicalResult verifyCrossing(CreateOp op) {
  auto error = [&] { return op.emitOpError(); };
  int limit = pto::getTarget(op).maxPendingSignals;
  if (int64_t depth = std::max<int64_t>(op.getDepth().value_or(0), op.countInitial()); depth > limit)
    return error() << "has depth " << depth << ", but a cross-core flag counts at most " << limit << " objects";
  if (failed(verifySplit(op)))
    return failure();
  for (Port port : {Port::Produce, Port::Consume}) {
    Type type = op.getObjectType(port);
    pto::PartitionViewType slot = op.getSlotType(port);
    if (isa<pto::TileType>(type)) {
      if (failed(verifyCopy(error, op, port, slot.getElementType(), pto::Layout::ND)))
        return failure();
    } else if (type != slot) {
      return error() << "has a slot of " << slot << ", so it cannot give its end " << type;
    } else if (op.getLocalDepth(port)) {
      return error() << "gives an end the slot itself, so that end has no ring of its own to give a depth";
    }
  }
  return success();
}

static LogicalResult verifyInCore(CreateOp op) {
  auto error = [&] { return op.emitOpError(); };
  if (op.getSplit())
    return error() << "stays within a core, so it cannot be split";
  auto produced = cast<pto::TileType>(op.getObjectType(Port::Produce));
  auto consumed = cast<pto::TileType>(op.getObjectType(Port::Consume));
  bool isRing = produced == consumed;
  bool keepsShape = produced.getRows() == consumed.getRows() && produced.getCols() == consumed.getCols() &&
                    getLargestShape(produced) == getLargestShape(consumed);
  if (isRing ? op.getProducerDepth() || op.getConsumerDepth() : op.getProducerDepth() || !keepsShape) {
    // A link cuts the objects, and has no ring of its own.
    WalkResult search = op->getParentOp()->walk([&](LinkOp link) {
      return link.getTarget() == op.getSymName() ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (search.wasInterrupted())
      return success();
    return error() << (isRing ? "is a single ring, so it takes 'depth' and no producer_depth or consumer_depth"
                       : keepsShape
                           ? "keeps its objects in the producer's ring, so it takes 'depth' and no producer_depth"
                           : "needs objects of one shape at both ends, unless an objectfifo.link cuts them");
  }
  return isRing ? success() : pto::verifyMove(error, produced, consumed);
}

/// Whether the core's end of `fifo` can be loaded from, or stored to, views of this type.
static LogicalResult verifyTransfer(pto::ErrorFn error, CreateOp fifo, pto::PartitionViewType view,
                                    std::optional<pto::Layout> layout) {
  Port port = fifo.getFrom() == End::Gm ? Port::Consume : Port::Produce;
  for (auto [name, extent, most] : llvm::zip(axisNames, getStatedShape(view), fifo.getShape()))
    if (extent > most)
      return error() << "has a view of " << extent << " " << name << " for objects of " << most;
  if (fifo.getSplit() == Split::Rows && !getRowDimension(view))
    return error() << "cannot halve the rows of " << view << ", which do not lie along one dimension";
  return verifyCopy(error, fifo, port, view.getElementType(), layout);
}

static LogicalResult verifyToOrFromGm(CreateOp op) {
  Port far = op.getFrom() == End::Gm ? Port::Produce : Port::Consume;
  if (op.getSplit() && op.getCore(far) == Core::Cube)
    return op.emitOpError("has no end on the vector cores, so it cannot be split");
  if (op.getLocalDepth(far))
    return op.emitOpError("has no ring at its end in GM to give a depth");
  auto view = op.getConsumerType() ? dyn_cast<pto::PartitionViewType>(op.getObjectType(far)) : op.getSlotType();
  if (!view)
    return op.emitOpError() << "has a partition_tensor_view at its end in GM, not " << op.getObjectType(far);
  return verifyTransfer([&] { return op.emitOpError(); }, op, view, std::nullopt);
}

static LogicalResult verifyEnd(CreateOp op, Port port) {
  Type type = op.getObjectType(port);
  if (auto view = dyn_cast<pto::PartitionViewType>(type); view && op.crossesCores()) {
    if (view.getShape().size() != 2 || view.getRows() < 1 || view.getCols() < 1)
      return op.emitOpError() << "needs a view of two static extents that is not empty, not " << type;
    return success();
  }
  auto tile = dyn_cast<pto::TileType>(type);
  if (!tile)
    return op.emitOpError() << "carries tiles, or views between the cube and vector cores, not " << type;
  if (sluice::coreOf(tile.getMemory()) != op.getCore(port))
    return op.emitOpError() << "has its " << (port == Port::Produce ? "producer" : "consumer") << " on the "
                            << spelling(op.getCore(port)) << " core, which has no " << spelling(tile.getMemory())
                            << " memory";
  // A load into fractals ends each line's last block with zeros.
  if (tile.getMemory() == Memory::Mat && tile.getPad() > 1)
    return op.emitOpError("can pad a mat tile only with zeros, which is pad=1");
  if (llvm::is_contained(getStatedShape(tile), 0))
    return op.emitOpError("needs objects that are not always empty");
  return pto::verifyStorage([&] { return op.emitOpError(); }, tile);
}

/// Only a vector core can fill a tile with a number.
static LogicalResult verifyInitial(CreateOp op) {
  Port filler = op.getFrom() == End::Vector ? Port::Produce : Port::Consume;
  auto tile = dyn_cast<pto::TileType>(op.getObjectType(filler));
  if (op.hasGmEnd() || !tile || tile.getMemory() != Memory::Vec || tile.isBoxed() || tile.getElementBytes() > 4)
    return op.emitOpError("can have initial objects only between cores' ends of which one has vec tiles; acquire, fill "
                          "and release them before the producer's loop instead");
  if (int depth = op.getDepth().value_or(1024); op.countInitial() > depth)
    return op.emitOpError() << "has " << op.countInitial() << " initial objects, but depth " << depth;
  for (auto [index, value] : llvm::enumerate(*op.getInitial()))
    if (!op.getInitialValue(index))
      return op.emitOpError() << "cannot fill an initial object of " << tile.getElementType() << " with " << value;
  return success();
}

LogicalResult CreateOp::verify() {
  if (!(*this)->getDiscardableAttrs().empty())
    return emitOpError() << "has no option called " << (*this)->getDiscardableAttrs().begin()->getName()
                         << "; there are producer_depth, consumer_depth, repeat, initial, transport and batch";
  if (getTransport() && !llvm::is_contained({"flags", "pipe", "direct"}, *getTransport()))
    return emitOpError() << "has the unknown transport " << getTransportAttr()
                         << R"(; there are "flags", "pipe" and "direct")";
  const Target &target = pto::getTarget(*this);
  if (getTransport() == "direct" && !crossesCores())
    return emitOpError("does not cross cores, so it has no use for a direct path");
  if (getTransport() == "direct" && !target.hasDirectPaths)
    return emitOpError() << "cannot be direct on " << target.name << ", whose cores share only GM";
  if (getTransport() == "pipe" && !target.hasSafeSlotPipes)
    return emitOpError() << "cannot be a pipe on " << target.name
                         << ", where pto-isa's TPipe lets the producer overwrite unread slots; leave the transport out";
  if (getTransport() == "pipe" && !crossesCores())
    return emitOpError("does not cross cores, so it cannot be a pipe");
  if (getBatch() && !crossesCores())
    return emitOpError("does not cross cores, so it has no signals to batch");
  if (getFrom() == End::Gm && getTo() == End::Gm)
    return emitOpError("needs a core at one end at least");
  for (Port port : {Port::Produce, Port::Consume})
    if (getEnd(port) != End::Gm && failed(verifyEnd(*this, port)))
      return failure();
  if (failed((hasGmEnd() ? verifyToOrFromGm : crossesCores() ? verifyCrossing : verifyInCore)(*this)))
    return failure();
  return countInitial() ? verifyInitial(*this) : success();
}

//===----------------------------------------------------------------------===//
// fill, drain and link
//===----------------------------------------------------------------------===//

static CreateOp findFifo(Operation *user, FlatSymbolRefAttr name, SymbolTableCollection &symbols) {
  auto fifo = symbols.lookupNearestSymbolFrom<CreateOp>(user, name);
  if (!fifo)
    user->emitOpError() << "names " << name << ", but no objectfifo.create declares it";
  return fifo;
}

LogicalResult objectfifo::verifyGmEnd(GmEnd op, SymbolTableCollection &symbols) {
  CreateOp fifo = findFifo(op, op.getFifo(), symbols);
  if (!fifo)
    return failure();
  if (fifo.getEnd(op.getPort()) != End::Gm)
    return op.emitOpError() << "needs a FIFO that " << (op.getPort() == Port::Produce ? "starts" : "ends")
                            << " in gm, but " << op.getFifo() << " is " << stringifyEnd(fifo.getFrom()) << " -> "
                            << stringifyEnd(fifo.getTo());
  if (std::optional<Core> core = pto::getEnclosingCore(op); core && core != fifo.getCore(op.getPort()))
    return op.emitOpError() << "runs on the " << spelling(*core) << " core, but " << op.getFifo() << " belongs to the "
                            << spelling(fifo.getCore(op.getPort())) << " core";
  Block &body = op.getBody();
  if (body.getNumArguments() != 1 || !body.getArgument(0).getType().isIndex() || !isa<YieldOp>(body.back()))
    return op.emitOpError("needs a region that takes the object's number, as an index, and ends in objectfifo.yield");
  for (Operation &inner : body)
    if (!isMemoryEffectFree(&inner))
      return inner.emitOpError() << "is not pure, so it cannot be in " << op->getName();
  auto view = dyn_cast<pto::PartitionViewType>(op.getView().getType());
  if (!view)
    return op.emitOpError() << "must yield a partition_tensor_view, not " << op.getView().getType();
  Type stated = fifo.getObjectType(op.getPort());
  if (Type element = pto::getElementType(stated);
      isa<pto::PartitionViewType>(stated) && element != view.getElementType())
    return op.emitOpError() << "yields a view of " << view.getElementType() << ", but " << op.getFifo() << " has "
                            << element << " in GM";
  return verifyTransfer([&] { return op.emitOpError(); }, fifo, view, pto::getLayout(op.getView()));
}

LogicalResult LinkOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto error = [&] { return emitOpError(); };
  CreateOp source = findFifo(*this, getSourceAttr(), symbols);
  CreateOp target = source ? findFifo(*this, getTargetAttr(), symbols) : nullptr;
  if (!target)
    return failure();
  if (source.getTo() != target.getFrom())
    return error() << "needs " << getTargetAttr() << " to start where " << getSourceAttr() << " ends";
  if (target.countInitial())
    return error() << "fills " << getTargetAttr() << ", so give the initial objects to " << getSourceAttr();

  Type from = source.getObjectType(Port::Consume);
  if (source.getTo() == End::Gm)
    return source.getShape() == target.getShape() ? success() : error() << "cannot cut objects in gm";
  Port near = target.leavesItsCore() ? Port::Produce : Port::Consume;
  auto piece = dyn_cast<pto::TileType>(target.getObjectType(near));
  Shape whole = source.getShape(Port::Consume), part = target.getShape(near);
  if (target.leavesItsCore() && pto::getElementType(from) != pto::getElementType(target.getObjectType(near)))
    return error() << "cannot turn " << from << " into " << target.getObjectType(near);
  if (target.leavesItsCore() && (whole == part || !piece))
    return success();
  auto tile = dyn_cast<pto::TileType>(from);
  Shape unit = {1, 1};
  if (tile && tile.isBoxed())
    std::tie(unit[0], unit[1]) = tile.getFractalShape();
  else if (tile)
    unit[1] = blockBytes / tile.getElementBytes();
  for (int axis : {0, 1}) {
    if (whole[axis] % part[axis])
      return error() << "cannot cut " << whole[axis] << " " << axisNames[axis] << " into pieces of " << part[axis];
    if (part[axis] < whole[axis] && part[axis] % unit[axis])
      return error() << "must cut at multiples of " << unit[axis] << " " << axisNames[axis] << ", not " << part[axis];
  }
  if (!tile)
    return pto::verifyLoad(error, pto::PartitionViewType::get(getContext(), part, pto::getElementType(from)),
                           pto::Layout::ND, piece);
  if (tile.getRows() != piece.getRows() || tile.getCols() != piece.getCols() || whole != part) {
    if (piece.getMemory() == Memory::Bias || (!tile.isBoxed() && !tile.isRowMajor()))
      return error() << "can move " << tile << " to " << spelling(piece.getMemory()) << " only as a whole";
    if (whole[0] - part[0] + piece.getRows() > tile.getRows() || whole[1] - part[1] + piece.getCols() > tile.getCols())
      return error() << "would take its last tile of " << piece.getRows() << "x" << piece.getCols() << " from outside "
                     << tile;
  }
  return pto::verifyMove(error, tile, piece);
}
