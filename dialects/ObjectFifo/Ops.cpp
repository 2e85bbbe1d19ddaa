#include "dialects/ObjectFifo/Ops.h"

#include "dialects/ObjectFifo/Rules.h"
#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileRules.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

namespace {

template <typename Expected>
LogicalResult verifyNames(Operation *op, FlatSymbolRefAttr name, SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom<Expected>(op, name))
    return op->emitOpError() << "names " << name << ", which is not an " << Expected::getOperationName();
  return success();
}

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }
};

} // namespace

#include "dialects/ObjectFifo/Dialect.cpp.inc"
#include "dialects/ObjectFifo/Enums.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/ObjectFifo/Ops.cpp.inc"

void ObjectFifoDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/ObjectFifo/Ops.cpp.inc"
      >();
  addInterfaces<Inliner>();
}

LogicalResult ObjectFifoDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                          NamedAttribute attribute) {
  Type type = cast<FunctionOpInterface>(op).getArgumentTypes()[index];
  if (attribute.getName() == mayOverlapAttrName)
    return isa<pto::PtrType>(type) && isa<UnitAttr>(attribute.getValue())
               ? success()
               : emitError(op->getLoc()) << mayOverlapAttrName << " needs a pointer argument and takes no value";
  if (attribute.getName() != multipleOfAttrName)
    return emitError(op->getLoc()) << "unknown argument attribute " << attribute.getName() << "; there are "
                                   << multipleOfAttrName << " and " << mayOverlapAttrName;
  auto factor = dyn_cast<IntegerAttr>(attribute.getValue());
  unsigned width = type.isSignlessInteger() ? type.getIntOrFloatBitWidth() : 64;
  if (!type.isSignlessIntOrIndex() || !factor || !factor.getValue().isStrictlyPositive() ||
      !factor.getValue().isSignedIntN(std::min(width, 64U)))
    return emitError(op->getLoc()) << multipleOfAttrName
                                   << " needs an integer argument and a positive number that fits it";
  return success();
}

//===----------------------------------------------------------------------===//
// acquire and release
//===----------------------------------------------------------------------===//

/// Returns the type of the objects.
template <typename AccessOp>
static FailureOr<Type> verifyAccess(AccessOp op, SymbolTableCollection &symbols) {
  Operation *symbol = symbols.lookupNearestSymbolFrom(op, op.getFifoAttr());
  if (auto endpoint = dyn_cast_or_null<EndpointOp>(symbol)) {
    FlatSymbolRefAttr name = endpoint.getVia() ? endpoint.getViaAttr() : endpoint.getPoolAttr();
    auto pool = symbols.lookupNearestSymbolFrom<PoolOp>(op, name);
    if (!pool)
      return verifyNames<PoolOp>(op, name, symbols);
    auto slot = dyn_cast<pto::PartitionViewType>(pool.getType());
    if (!slot || !endpoint.getSplit())
      return pool.getType();
    Shape half = getStatedShape(slot);
    half[endpoint.getSplit() == Split::Cols] /= vectorCoresPerBlock;
    return pto::PartitionViewType::get(op.getContext(), half, slot.getElementType());
  }
  auto fifo = dyn_cast_or_null<CreateOp>(symbol);
  if (!fifo)
    return op.emitOpError() << "names " << op.getFifoAttr() << ", but no objectfifo.create declares it";

  Port port = op.getPort();
  if (fifo.getEnd(port) == End::Gm)
    return op.emitOpError() << "names the end of " << op.getFifoAttr() << " that is in GM, which objectfifo."
                            << (port == Port::Produce ? "fill" : "drain") << " serves";
  std::optional<Core> core = pto::getEnclosingCore(op);
  if (core && core != fifo.getCore(port))
    return op.emitOpError() << "runs on the " << spelling(*core) << " core, but the " << stringifyPort(port)
                            << " port of " << op.getFifoAttr() << " is on the " << spelling(fifo.getCore(port))
                            << " core";
  StringRef localName = port == Port::Produce ? "producer_depth" : "consumer_depth";
  // A window on repeated objects may start at the last copy of one.
  uint32_t repeats = port == Port::Consume ? fifo.getRepeats() : 1;
  uint32_t needed = llvm::divideCeil(op.getCount() - 1, repeats) + 1;
  for (auto [name, depth] : {std::pair(StringRef("depth"), fifo.getDepth()), {localName, fifo.getLocalDepth(port)}})
    if (depth && needed > *depth)
      return op.emitOpError() << "takes " << op.getCount() << " objects of " << op.getFifoAttr() << ", whose " << name
                              << " is " << *depth << "; raise it to at least " << needed;
  return fifo.getObjectType(port);
}

static LogicalResult verifyValid(AcquireOp op, CreateOp fifo) {
  if (op.getValid().size() != 2)
    return op.emitOpError("takes two valid extents: rows and columns");
  if (!fifo || !isa<pto::TileType>(fifo.getObjectType(op.getPort())))
    return op.emitOpError("takes valid extents only for tiles; cut a view with pto.partition_view");
  for (auto [name, extent, most] : llvm::zip(axisNames, op.getValid(), fifo.getShape()))
    if (std::optional<int64_t> known = getConstantIntValue(extent); known && (*known < 0 || *known > most))
      return op.emitOpError() << "has " << *known << " valid " << name << ", which is not from 0 to " << most;
  return success();
}

LogicalResult AcquireOp::verifySymbolUses(SymbolTableCollection &symbols) {
  FailureOr<Type> expected = verifyAccess(*this, symbols);
  if (failed(expected))
    return failure();
  if (getObjects().size() != getCount())
    return emitOpError() << "of " << getCount() << " objects needs as many results, but has " << getObjects().size();
  for (Type type : getObjects().getTypes())
    if (type != *expected)
      return emitOpError() << "returns " << type << ", but the " << stringifyPort(getPort()) << " port of "
                           << getFifoAttr() << " holds " << *expected;
  return getValid().empty() ? success()
                            : verifyValid(*this, symbols.lookupNearestSymbolFrom<CreateOp>(*this, getFifoAttr()));
}

LogicalResult ReleaseOp::verifySymbolUses(SymbolTableCollection &symbols) { return verifyAccess(*this, symbols); }

//===----------------------------------------------------------------------===//
// pool and endpoint
//===----------------------------------------------------------------------===//

LogicalResult PoolOp::verify() {
  if (auto tile = dyn_cast<pto::TileType>(getType()))
    return pto::verifyStorage([&] { return emitOpError(); }, tile);
  auto view = dyn_cast<pto::PartitionViewType>(getType());
  if (!view || view.getShape().size() != 2 || ShapedType::isDynamicShape(view.getShape()))
    return emitOpError() << "holds tiles or static views of two dimensions, not " << getType();
  return success();
}

LogicalResult EndpointOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return failure(failed(verifyNames<PoolOp>(*this, getPoolAttr(), symbols)) ||
                 (getVia() && failed(verifyNames<PoolOp>(*this, getViaAttr(), symbols))));
}
