// The extents and the padding of objects, as each end of a FIFO sees them.

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/TileRules.h"
#include "dialects/PTO/TileTypeBuilder.h"

#include "llvm/ADT/APSInt.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::objectfifo;

Shape objectfifo::getStatedShape(Type type) {
  if (auto tile = dyn_cast<pto::TileType>(type))
    return {tile.getValidRows(), tile.getValidCols()};
  auto view = cast<pto::PartitionViewType>(type);
  return {view.getRows(), view.getCols()};
}

Shape objectfifo::getLargestShape(Type type) {
  auto tile = dyn_cast<pto::TileType>(type);
  return tile ? pto::getMostValid(tile) : getStatedShape(type);
}

pto::TileType objectfifo::withValidShape(pto::TileType type, Shape valid) {
  return pto::TileTypeBuilder(type).setValid(valid[0], valid[1]).get();
}

/// PTO's pad values are 1 for zero, 2 for the greatest number and 3 for the least.
TypedAttr objectfifo::getPadValue(pto::TileType type) {
  if (!type.getPad() || (type.getMemory() != Memory::Vec && type.getMemory() != Memory::Mat))
    return {};
  Type element = type.getElementType();
  bool isZero = type.getPad() == 1, isLeast = type.getPad() == 3;
  if (auto real = dyn_cast<FloatType>(element))
    return FloatAttr::get(real, isZero ? APFloat::getZero(real.getFloatSemantics())
                                       : APFloat::getInf(real.getFloatSemantics(), isLeast));
  unsigned width = element.getIntOrFloatBitWidth();
  bool isUnsigned = element.isUnsignedInteger();
  APInt value = isLeast ? APSInt::getMinValue(width, isUnsigned) : APSInt::getMaxValue(width, isUnsigned);
  return IntegerAttr::get(IntegerType::get(type.getContext(), width), isZero ? APInt(width, 0) : value);
}

std::optional<size_t> objectfifo::getRowDimension(pto::PartitionViewType view) {
  ArrayRef<int64_t> leading = view.getShape().drop_back();
  auto isLong = [](int64_t extent) { return extent != 1; };
  if (leading.empty() || llvm::count_if(leading, isLong) > 1)
    return std::nullopt;
  return std::min<size_t>(llvm::find_if(leading, isLong) - leading.begin(), leading.size() - 1);
}

std::optional<int> CreateOp::getSplitAxis(Port port) {
  return getSplit() && getEnd(port) == End::Vector ? std::optional<int>(getSplit() == Split::Cols) : std::nullopt;
}

Shape CreateOp::getShape(std::optional<Port> port) {
  // The vector end has the say, since a split is at its extent.
  Port leader = getFrom() == End::Gm || (crossesCores() && getTo() == End::Vector) ? Port::Consume : Port::Produce;
  if (getFrom() == getTo())
    return getLargestShape(getObjectType(port.value_or(Port::Consume)));
  Shape shape = getLargestShape(getObjectType(leader));
  std::optional<int> halved = getSplitAxis(leader);
  for (int axis : {0, 1})
    if (axis == halved)
      shape[axis] *= port == leader ? 1 : vectorCoresPerBlock;
    else if (crossesCores())
      shape[axis] = std::min(shape[axis], getLargestShape(getObjectType(opposite(leader)))[axis]);
  return shape;
}

Shape CreateOp::getWholeShape() {
  Shape shape = getShape();
  if (crossesCores()) {
    Shape atCube = getLargestShape(getObjectType(getFrom() == End::Cube ? Port::Produce : Port::Consume));
    shape = {std::min(shape[0], atCube[0]), std::min(shape[1], atCube[1])};
  }
  return shape;
}

pto::PartitionViewType CreateOp::getSlotType(std::optional<Port> port) {
  // A conversion happens in the store, so GM holds what the consumer sees.
  return pto::PartitionViewType::get(getContext(), getShape(port), pto::getElementType(getObjectType(Port::Consume)));
}

Shape objectfifo::countPieces(CreateOp source, CreateOp target) {
  Shape whole = source.getShape(Port::Consume), piece = target.getShape(Port::Consume);
  return {llvm::divideCeilSigned(whole[0], piece[0]), llvm::divideCeilSigned(whole[1], piece[1])};
}
