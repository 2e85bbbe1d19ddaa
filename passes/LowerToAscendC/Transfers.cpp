// Loads and stores.

#include "dialects/AscendC/Calls.h"
#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"
#include "passes/Emit/FitOps.h"
#include "passes/LowerToAscendC/Expander.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::ascendc;

namespace {

/// One dimension of a window on GM.
struct Axis {
  Int size, stride;
};

class Transfer {
public:
  Transfer(Expander &builder, pto::TileOp op)
      : builder(builder), op(op), loads(op.getFamily() == pto::Family::Load),
        tile(loads ? op.getDst() : op.getInputs()[0]), type(typeOf(tile)),
        window((loads ? op.getInputs()[0] : op.getDst()).getDefiningOp<pto::PartitionViewOp>()),
        view(window.getSource().getDefiningOp<pto::MakeTensorViewOp>()),
        mayOverlap(linesMayOverlap(op, builder.bounds)) {}

  void expand() {
    builder.unlessEmpty(builder.getValid(tile), [&] {
      Int offset = 0;
      SmallVector<Axis> axes;
      for (auto [first, size, stated, stride] :
           llvm::zip(window.getOffsets(), window.getSizes(), window.getType().getShape(), view.getStrides())) {
        axes.push_back({ShapedType::isDynamic(stated) ? builder.read(size) : stated, builder.read(stride)});
        offset = offset + builder.read(first) * axes.back().stride;
      }
      if (axes.size() == 1)
        axes.insert(axes.begin(), {1, 0});
      bool byColumns = linesAreColumns(type);
      Axis inner = axes.pop_back_val(), outer = axes.pop_back_val();
      if (byColumns)
        std::swap(inner, outer);
      llvm::erase_if(axes, [](const Axis &axis) { return axis.size.is(1); });
      if (type.getMemory() == Memory::Acc)
        return storeAccumulator(builder, op, getGlobal(offset), outer.size.is(1) ? type.getCols() : outer.stride);
      if (type.getMemory() == Memory::Mat)
        return loadL1(offset, outer, inner, byColumns);
      Extents extents = builder.getGridExtents(tile);
      if (!axes.empty())
        extents.rows = outer.size;
      copyPlanes(axes, offset, 0, extents, outer.stride);
    });
  }

private:
  Value getGlobal(Int offset) {
    return builder.advance(builder.getGlobalTensor(view, pto::getElementType(view.getType())), offset);
  }

  /// Rows of blocks are a special case of fractals, so one call serves both.
  void loadL1(Int offset, Axis lines, Axis depth, bool byColumns) {
    Int pitch = lines.size.is(1) ? depth.size : lines.stride;
    // The call takes no 64-bit elements, so it gets their halves.
    int64_t parts = type.getElementBytes() == 8 ? 2 : 1;
    Type element = parts == 1 ? type.getElementType() : builder.getI32Type();
    auto load = [&](Grid dst, int64_t blockStride, int64_t lineStride) {
      Value source = builder.advance(builder.getGlobalTensor(view, element), offset * parts);
      auto copy = [&](Int first, Int count, Int stride) {
        builder.call("data_copy_nd2nz",
                     {builder.retype(dst.from(0, first * (lineStride * dst.perBlock())), element), source, Int(1),
                      count, depth.size * parts, Int(0), stride * parts, Int(blockStride), Int(lineStride), Int(0)});
      };
      // Nor does it take a stride of 0.
      builder.branch(
          mayOverlap && !lines.size.is(1) ? equal(pitch, 0) : 0,
          [&] { builder.loop("line", 0, lines.size, 1, [&](Int line) { copy(line, 1, depth.size); }); },
          [&] { copy(0, lines.size, pitch); });
    };
    if (!type.isBoxed()) {
      Grid grid = builder.getGrid(tile);
      return load(grid, 1, grid.pitch / grid.perBlock());
    }
    Place place = builder.locate(tile);
    int64_t height = byColumns ? place.storage.getCols() : place.storage.getRows();
    Int line = byColumns ? place.col : place.row, first = byColumns ? place.row : place.col;
    int64_t bytes = type.getElementBytes();
    load({place.tensor, first * height + line * (blockBytes / bytes), 0, bytes}, height, 1);
  }

  /// The tile's rows run through the `leading` dimensions too.
  void copyPlanes(ArrayRef<Axis> leading, Int offset, Int plane, Extents extents, Int pitch) {
    if (!leading.empty())
      return builder.loop("plane", 0, leading.front().size, 1, [&](Int index) {
        copyPlanes(leading.drop_front(), offset + index * leading.front().stride, plane * leading.front().size + index,
                   extents, pitch);
      });
    Grid grid = builder.getGrid(tile).from(plane * extents.rows, 0);
    if (extents.rows.most == 1)
      return copyRows(grid, offset, extents, extents.cols);
    // The gap between rows cannot be negative.
    builder.branch(
        mayOverlap ? less(pitch, extents.cols) : 0,
        [&] {
          builder.loop("row", 0, extents.rows, 1, [&](Int row) {
            // Where stores overlap, the later row wins.
            if (!loads && !row.is(0))
              builder.create<pto::BarrierOp>(Pipe::MTE3);
            copyRows(grid.from(row, 0), offset + row * pitch, {1, extents.cols}, extents.cols);
          });
        },
        [&] { copyRows(grid, offset, extents, pitch); });
  }

  void copyRows(Grid grid, Int offset, Extents extents, Int pitch) {
    Value global = getGlobal(offset);
    Int bytes = extents.cols * grid.elementBytes, globalGap = (pitch - extents.cols) * grid.elementBytes;
    Int blocks = divideUp(extents.cols, grid.perBlock());
    Int localGap = extents.rows.most == 1 ? 0 : grid.pitch / grid.perBlock() - blocks;
    if (!loads) {
      Operation *store = builder.call("data_copy_pad_out", {global, grid, extents.rows, bytes, localGap, globalGap});
      if (cast<pto::TStoreOp>(*op).getAtomicType() == pto::AtomicType::Add)
        store->setAttr(atomicAttrName, builder.getUnitAttr());
      return;
    }
    // A tile's pad value fills the rest of each row's last block. The call cannot do so with 64 bits, but no op
    // reads past the valid columns of such a tile.
    bool pads = type.getPad() != 0 && grid.elementBytes < 8;
    Value padding = pads ? builder.getPadValue(grid.tensor, type) : builder.scalar(grid.tensor, 0);
    builder.call("data_copy_pad_in", {grid, global, extents.rows, bytes, globalGap, localGap, Int(pads), Int(0),
                                      pads ? blocks * grid.perBlock() - extents.cols : 0, padding});
  }

  Expander &builder;
  pto::TileOp op;
  bool loads;
  Value tile;
  pto::TileType type;
  pto::PartitionViewOp window;
  pto::MakeTensorViewOp view;
  bool mayOverlap;
};

} // namespace

void ascendc::expandTransfer(Expander &builder, pto::TileOp op) { Transfer(builder, op).expand(); }
