// The objectfifo dialect.

#ifndef SLUICE_DIALECTS_OBJECTFIFO_OPS_H
#define SLUICE_DIALECTS_OBJECTFIFO_OPS_H

#include "dialects/PTO/Ops.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

#include "dialects/ObjectFifo/Dialect.h.inc"
#include "dialects/ObjectFifo/Enums.h.inc"

namespace sluice::objectfifo {

/// On an integer argument of the entry: short for a precondition that it is a multiple of this number.
inline constexpr llvm::StringLiteral multipleOfAttrName = "objectfifo.multiple_of";

/// On a `pto.alloc_tile` in a loop: how many copies it rotates through, and that this number must not grow.
inline constexpr llvm::StringLiteral copiesAttrName = "objectfifo.copies";
inline constexpr llvm::StringLiteral fixedAttrName = "objectfifo.fixed";

/// On the `scf.if` around a stage of a pipelined loop. Tiles that are declared in it take their next copy each time
/// that it runs, not in each trip.
inline constexpr llvm::StringLiteral stageAttrName = "objectfifo.stage";

/// On a loop: the lag that the author wants for each round trip. On the `scf.if` around a stage of a pipelined loop:
/// all stages run for the same items, and this one so many trips late.
inline constexpr llvm::StringLiteral lagAttrName = "objectfifo.lag";

inline int getCopies(pto::AllocTileOp tile) {
  auto copies = tile->getAttrOfType<mlir::IntegerAttr>(copiesAttrName);
  return copies ? copies.getInt() : 1;
}

inline void setCopies(pto::AllocTileOp tile, int copies) {
  tile->setAttr(copiesAttrName, mlir::Builder(tile).getI32IntegerAttr(copies));
}

/// On pointer arguments of the entry: those that have it may share bytes with each other.
inline constexpr llvm::StringLiteral mayOverlapAttrName = "objectfifo.may_overlap";

bool isCount(mlir::Attribute attribute);

/// On a pool between cores, and on its signals: vector core 1 neither sends nor receives.
inline constexpr llvm::StringLiteral firstCoreOnlyAttrName = "first_core_only";

/// Rows and columns.
using Shape = std::array<int64_t, 2>;

/// The valid extents of a tile, or those of a view as a matrix. Either may be dynamic.
Shape getStatedShape(mlir::Type type);
/// The same, with a tile's whole extent for a valid one that is dynamic.
Shape getLargestShape(mlir::Type type);
inline bool isRagged(mlir::Type type) { return mlir::ShapedType::isDynamicShape(getStatedShape(type)); }

pto::TileType withValidShape(pto::TileType type, Shape valid);

/// What fills a tile of this type outside a smaller object that is copied into it. Null if nothing does.
mlir::TypedAttr getPadValue(pto::TileType type);

/// The dimension of a view along which its rows lie. Null if they lie along several.
std::optional<size_t> getRowDimension(pto::PartitionViewType view);

inline Port opposite(Port port) { return port == Port::Produce ? Port::Consume : Port::Produce; }
inline Core coreOf(End end) { return end == End::Cube ? Core::Cube : Core::Vector; }

} // namespace sluice::objectfifo

#define GET_OP_CLASSES
#include "dialects/ObjectFifo/Ops.h.inc"

namespace sluice::objectfifo {

/// A `fill` or a `drain`.
class GmEnd : public mlir::OpState {
public:
  explicit GmEnd(mlir::Operation *op) : OpState(op) {}
  static bool is(mlir::Operation *op) { return llvm::isa<FillOp, DrainOp>(op); }

  mlir::FlatSymbolRefAttr getFifo() { return (*this)->getAttrOfType<mlir::FlatSymbolRefAttr>("fifo"); }
  Port getPort() { return llvm::isa<FillOp>(getOperation()) ? Port::Produce : Port::Consume; }
  mlir::Value getCount() { return (*this)->getOperand(0); }
  mlir::Block &getBody() { return (*this)->getRegion(0).front(); }
  mlir::Value getView() { return getBody().back().getOperand(0); }
};

/// A FIFO of `tile`s within the core at `port` of `fifo`. It is not yet in any module.
CreateOp buildRing(CreateOp fifo, Port port, const llvm::Twine &name, mlir::Type tile, std::optional<uint32_t> depth);

/// How many pieces, down and across, a link cuts from each object of `source`.
Shape countPieces(CreateOp source, CreateOp target);

/// The pool of the endpoint called `endpoint`.
inline PoolOp getPool(mlir::FlatSymbolRefAttr endpoint, mlir::SymbolTable &symbols) {
  return symbols.lookup<PoolOp>(symbols.lookup<EndpointOp>(endpoint.getAttr()).getPoolAttr().getAttr());
}

} // namespace sluice::objectfifo

#endif // SLUICE_DIALECTS_OBJECTFIFO_OPS_H
