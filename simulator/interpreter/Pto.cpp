// The pto dialect: tiles, views and tile ops.

#include "dialects/Source/Names.h"
#include "simulator/interpreter/Translator.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sim;

namespace {

/// Addresses wrap, as on the chip. An access through one that did is out of bounds.
int64_t advance(int64_t bytes, int64_t count, int64_t stride, ElementType type) {
  return static_cast<int64_t>(bytes + static_cast<uint64_t>(count) * stride * bytesOf(type));
}

template <typename... Parts>
std::shared_ptr<const std::string> overreach(const Parts &...parts) {
  return std::make_shared<const std::string>(text(parts...));
}

Step allocStep(Translator &translator, pto::AllocTileOp op) {
  auto optional = [&](Value value) { return value ? std::optional(translator.use(value)) : std::nullopt; };
  Tile declared = toTile(op.getType());
  declared.name = translator.keep(describe(op));
  return [declared, address = optional(op.getAddr()), rows = optional(op.getValidRows()),
          cols = optional(op.getValidCols()), to = translator.define(op.getResult()),
          sequential = translator.sequential](Thread &thread) {
    Slot &slot = thread.slots[to];
    Tile &tile = slot.operand.emplace<Tile>(declared);
    tile.validRows = rows ? thread.integer(*rows) : tile.validRows;
    tile.validCols = cols ? thread.integer(*cols) : tile.validCols;
    if (address) {
      tile.address = thread.integer(*address);
      return;
    }
    // Before lowering, each execution makes a new tile. As written, the op has one place, as ptoas would give it.
    if (sequential || !slot.allocation)
      slot.allocation = std::make_shared<Allocation>(tile);
    tile.storage = &slot.allocation->storage;
  };
}

Step reshapeStep(Translator &translator, pto::ReshapeOp op) {
  pto::TileType type = op.getType();
  return [declared = toTile(type), type, name = translator.keep(describe(op)), from = translator.use(op.getSource()),
          to = translator.define(op.getResult())](Thread &thread) {
    const Tile &source = thread.get<Tile>(from);
    Tile tile = declared;
    tile.name = name;
    tile.storage = source.storage;
    tile.address = firstAddress(source);
    // Run-time extents carry over to the same shape, and between a column and a row.
    bool same = tile.rows == source.rows, turned = tile.rows == source.cols && std::min(tile.rows, tile.cols) == 1;
    if (ShapedType::isDynamic(type.getValidRows()) && (same || turned))
      tile.validRows = same ? source.validRows : source.validCols;
    if (ShapedType::isDynamic(type.getValidCols()) && (same || turned))
      tile.validCols = same ? source.validCols : source.validRows;
    thread.slots[to] = {tile, thread.slots[from].allocation, thread.slots[from].overreach};
  };
}

Step subviewStep(Translator &translator, pto::SubviewOp op) {
  return [type = op.getType(), name = translator.keep(describe(op)), in = translator.use(op->getOperands()),
          to = translator.define(op.getResult())](Thread &thread) {
    Slot &slot = thread.slots[to] = thread.slots[in[0]];
    Tile &tile = std::get<Tile>(slot.operand);
    int64_t row = thread.integer(in[1]), col = thread.integer(in[2]), rows = type.getRows(), cols = type.getCols();
    auto [height, width] = fractalShape(tile);
    if (row < 0 || col < 0 || row > tile.rows - rows || col > tile.cols - cols || row % height || col % width) {
      slot.overreach = overreach(name, ", the ", rows, "x", cols, " elements from row ", row, ", column ", col, " of ",
                                 tile.name, ", which is ", tile.rows, "x", tile.cols,
                                 height * width > 1 ? text(" in fractals of ", height, "x", width) : "");
      return;
    }
    auto valid = [&](int64_t stated, size_t operand, int64_t inherited, int64_t extent) {
      if (operand < in.size())
        return thread.integer(in[operand]);
      return ShapedType::isDynamic(stated) ? std::clamp<int64_t>(inherited, 0, extent) : stated;
    };
    tile.validRows = valid(type.getValidRows(), 3, tile.validRows - row, rows);
    tile.validCols = valid(type.getValidCols(), 4, tile.validCols - col, cols);
    tile.firstRow += row;
    tile.firstCol += col;
    tile.rows = rows;
    tile.cols = cols;
    tile.name = name;
  };
}

Step tensorStep(Translator &translator, pto::MakeTensorViewOp op) {
  return
      [site = translator.addSite(op), pointer = translator.use(op.getPointer()), shape = translator.use(op.getShape()),
       strides = translator.use(op.getStrides()), to = translator.define(op.getResult())](Thread &thread) {
        View view = thread.get<View>(pointer);
        for (size_t i = 0, dim = View::rank - shape.size(); i < shape.size(); ++i, ++dim) {
          view.shape[dim] = thread.integer(shape[i]);
          view.strides[dim] = thread.integer(strides[i]);
        }
        thread.arguments.declare(thread.core, view, static_cast<int>(shape.size()), thread.at(site));
        thread.slots[to].operand = view;
      };
}

Step partitionStep(Translator &translator, pto::PartitionViewOp op) {
  return [from = translator.use(op.getSource()), offsets = translator.use(op.getOffsets()),
          sizes = translator.use(op.getSizes()), to = translator.define(op.getResult())](Thread &thread) {
    Slot &slot = thread.slots[to] = thread.slots[from];
    View &view = std::get<View>(slot.operand);
    for (size_t i = 0, dim = View::rank - sizes.size(); i < sizes.size(); ++i, ++dim) {
      int64_t offset = thread.integer(offsets[i]), size = thread.integer(sizes[i]), extent = view.shape[dim];
      if (offset < 0 || size < 0 || offset > extent || size > extent - offset)
        slot.overreach = overreach(counted(size, "element"), " from offset ", offset, " in dimension ", i,
                                   " of a view of ", view.buffer->name, ", which has ", extent, " there");
      view.offset = advance(view.offset, offset, view.strides[dim], view.type);
      view.shape[dim] = size;
    }
  };
}

Step tileOpStep(Translator &translator, pto::TileOp op) {
  std::optional<Opcode> opcode = toOpcode(op);
  if (!opcode)
    return {};
  return [opcode = std::move(*opcode), site = translator.addSite(op),
          slots = translator.use(op->getOperands())](Thread &thread) {
    Where where = thread.at(site);
    checkOperands(thread, slots, where);
    std::array<const Operand *, maxInputs + 1> operands{};
    for (auto [operand, slot] : llvm::zip(operands, slots))
      operand = &thread.slots[slot].operand;
    thread.core.execute(opcode, std::span(operands).first(slots.size()), where);
  };
}

template <typename Read>
Step positionStep(Translator &translator, Operation *op, Read read) {
  return [read, to = translator.define(op->getResult(0))](Thread &thread) {
    thread.slots[to].operand = int64_t(read(thread.core));
  };
}

} // namespace

void sim::checkOperands(Thread &thread, const Slots &slots, const Where &where) {
  auto isEmpty = [&](unsigned slot) {
    const Operand &operand = thread.slots[slot].operand;
    const auto *tile = std::get_if<Tile>(&operand);
    const auto *view = std::get_if<View>(&operand);
    return tile ? tile->validRows == 0 || tile->validCols == 0 : view && llvm::is_contained(view->shape, 0);
  };
  for (unsigned index : slots) {
    const Slot &slot = thread.slots[index];
    const auto *tile = std::get_if<Tile>(&slot.operand);
    if (slot.allocation && slot.allocation->releasedAt)
      thread.core.report(FaultKind::Race, where,
                         text("uses ", tile ? tile->name : slot.allocation->storage.name,
                              " after its release, when the other end may already have it"),
                         {{*slot.allocation->releasedAt, "it was released here"}});
    if (tile &&
        (tile->validRows < 0 || tile->validRows > tile->rows || tile->validCols < 0 || tile->validCols > tile->cols))
      thread.fail(FaultKind::Bounds, where.site, "uses ", tile->name, " with ", tile->validRows, "x", tile->validCols,
                  " valid elements, but it is ", tile->rows, "x", tile->cols);
    if (slot.overreach && (tile || llvm::none_of(slots, isEmpty)))
      thread.fail(FaultKind::Bounds, where.site, "uses ", *slot.overreach);
  }
}

Step sim::translatePto(Translator &translator, Operation *op) {
  for (auto *translate : {translateScalarUnit, translateSync})
    if (Step step = translate(translator, op))
      return step;
  return llvm::TypeSwitch<Operation *, Step>(op)
      .Case([&](pto::TileOp tileOp) { return tileOpStep(translator, tileOp); })
      .Case([&](pto::AllocTileOp alloc) { return allocStep(translator, alloc); })
      .Case([&](pto::ReshapeOp reshape) { return reshapeStep(translator, reshape); })
      .Case([&](pto::SubviewOp subview) { return subviewStep(translator, subview); })
      .Case([&](pto::MakeTensorViewOp tensor) { return tensorStep(translator, tensor); })
      .Case([&](pto::PartitionViewOp partition) { return partitionStep(translator, partition); })
      .Case([&](pto::AddPtrOp add) -> Step {
        return [in = translator.use(op->getOperands()), to = translator.define(add.getResult())](Thread &thread) {
          View pointer = thread.get<View>(in[0]);
          pointer.offset = advance(pointer.offset, thread.integer(in[1]), 1, pointer.type);
          thread.slots[to].operand = pointer;
        };
      })
      .Case([&](pto::GetBlockIdxOp) {
        return positionStep(translator, op, [](Processor &core) { return core.id.block; });
      })
      .Case([&](pto::GetSubblockIdxOp) {
        return positionStep(translator, op, [](Processor &core) { return core.id.subblock; });
      })
      .Case([&](pto::GetBlockNumOp) {
        return positionStep(translator, op, [](Processor &core) { return core.machine.launch.blocks; });
      })
      .Case([&](pto::GetSubblockNumOp) {
        return positionStep(translator, op, [](Processor &) { return vectorCoresPerBlock; });
      })
      .Default([&](Operation *) { return translatePipeOp(translator, op); });
}
