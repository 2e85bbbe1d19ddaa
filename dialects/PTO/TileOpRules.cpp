// One verifier per family of tile ops.

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/TileOps.h"
#include "dialects/PTO/TileRules.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

/// The targets of `tcvt` from each type. f32 reaches i8 only through f16.
constexpr std::pair<StringLiteral, StringLiteral> conversions[] = {{"f32", "f16, bf16, f32, i16, i32, i64"},
                                                                   {"f16", "f32, i8, ui8, i16, i32"},
                                                                   {"bf16", "f32, i32"},
                                                                   {"i32", "f16, f32, i16, i64"},
                                                                   {"i16", "f16, f32"},
                                                                   {"i8, ui8", "f16"},
                                                                   {"i64", "f32, i32"}};

/// Whether two values are certainly different tiles. Hand-written addresses may coincide.
bool areSeparate(Value first, Value second) {
  auto one = first.getDefiningOp<AllocTileOp>(), other = second.getDefiningOp<AllocTileOp>();
  return one && other && one != other && (!one.getAddr() || !other.getAddr());
}

class Verifier {
public:
  explicit Verifier(TileOp op)
      : op(op), inputs(op.getInputs()), dst(op.getDst() ? dyn_cast<TileType>(op.getDst().getType()) : nullptr) {}

  LogicalResult verify() {
    if (failed(verifySignature()))
      return failure();
    auto error = [&] { return op.emitOpError(); };
    switch (op.getFamily()) {
    case Family::Load:
      return verifyLoad(error, cast<PartitionViewType>(inputs[0].getType()), getLayout(inputs[0]), dst);
    case Family::Store:
      return verifyStoreOp();
    case Family::Move:
      if (isDirect(Memory::Acc, Memory::Vec))
        return verifyAccToVec(error, tile(0), dst,
                              cast<TMovOp>(*op).getAccToVecMode().value_or(AccToVecMode::SingleModeVec0));
      if (cast<TMovOp>(*op).getAccToVecMode())
        return error() << "takes an accToVecMode only from acc to vec, on a5";
      if (isDirect(Memory::Vec, Memory::Vec) && dst.isBoxed())
        return verifyMakeFractals(error, tile(0), dst);
      if (tile(0).getRows() != dst.getRows() || tile(0).getCols() != dst.getCols())
        return error() << "needs tiles of one shape; use pto.textract to take a part";
      return verifyMove(error, tile(0), dst);
    case Family::Extract:
      return verifyExtract();
    case Family::Insert:
      return verifyInsert();
    case Family::Matmul:
      return verifyMatmul();
    case Family::GetElement:
      return verifyElement(inputs[0], inputs[1], op->getResult(0).getType());
    case Family::SetElement:
      return verifyElement(op.getDst(), inputs[0], inputs[1].getType());
    default:
      return failure(failed(verifyVectorOp()) || failed(verifyScratch()));
    }
  }

private:
  TileType tile(unsigned index) { return cast<TileType>(inputs[index].getType()); }

  /// Whether the op copies between these memories, on a chip with direct paths.
  bool isDirect(Memory from, Memory to) {
    return tile(0).getMemory() == from && dst.getMemory() == to && getTarget(op).hasDirectPaths;
  }

  LogicalResult verifySignature() {
    StringRef letters = op.getInputKinds();
    size_t required = letters.rtrim("Wq").size();
    if (inputs.size() < required || inputs.size() > letters.size())
      return op.emitOpError() << "takes " << required
                              << (required < letters.size() ? " or " + std::to_string(letters.size()) : "")
                              << (letters.size() == 1 ? " input" : " inputs")
                              << (letters.contains('W') ? ", the last a scratch tile" : "") << ", but has "
                              << inputs.size();
    for (auto [index, input] : llvm::enumerate(inputs)) {
      Type type = input.getType();
      auto [fits, expected] = [&]() -> std::pair<bool, StringRef> {
        switch (letters[index]) {
        case 'v':
          return {isa<PartitionViewType>(type), "a partition_tensor_view"};
        case 'p':
          return {isa<PtrType>(type), "a pointer"};
        case 'q':
          return {isa<TileType>(type) || type.isInteger(64), "an i64 or a scaling tile"};
        case 's':
          return {type.isIntOrFloat(), "a scalar"};
        case 'i':
          return {type.isIndex(), "an index"};
        default:
          return {isa<TileType>(type), "a tile"};
        }
      }();
      if (!fits)
        return op.emitOpError() << "needs " << expected << " as input " << index + 1 << ", not " << type;
    }
    bool isStore = op.getFamily() == Family::Store;
    if (isa<StoreScalarOp>(*op)) {
      if (!isa<PtrType>(op.getDst().getType()))
        return op.emitOpError("needs a pointer to store through");
    } else if (isStore ? !isa<PartitionViewType>(op.getDst().getType()) : op.getDst() && !dst) {
      return op.emitOpError() << "needs " << (isStore ? "a partition_tensor_view" : "a tile") << " as its output";
    }
    // An option that we ignored would silently change the result.
    for (NamedAttribute attribute : op->getDiscardableAttrs())
      if (!attribute.getName().strref().contains('.'))
        return op.emitOpError() << "has no option called " << attribute.getName();
    return success();
  }

  LogicalResult agree(StringRef what, int64_t first, int64_t second) {
    if (!ShapedType::isDynamicShape({first, second}) && first != second)
      return op.emitOpError() << "needs " << what << " to agree, but they are " << first << " and " << second;
    return success();
  }
  LogicalResult sameValidRows(TileType source) {
    return agree("the valid rows of its tiles", source.getValidRows(), dst.getValidRows());
  }
  LogicalResult sameValidCols(TileType source) {
    return agree("the valid columns of its tiles", source.getValidCols(), dst.getValidCols());
  }
  LogicalResult rowMajor(TileType type) {
    if (!type.isRowMajor())
      return op.emitOpError() << "needs a row-major tile, not " << type
                              << (type.getCols() == 1 ? "; pto.treshape turns a column into a row" : "");
    return success();
  }
  /// `source` is read element for element with the destination.
  LogicalResult elementwise(TileType source) {
    return failure(failed(rowMajor(source)) || failed(sameValidRows(source)) || failed(sameValidCols(source)));
  }

  LogicalResult verifyStoreOp() {
    auto store = cast<TStoreOp>(*op);
    auto view = cast<PartitionViewType>(op.getDst().getType());
    if (store.getReluPreMode() != ReluPreMode::None && tile(0).getMemory() != Memory::Acc)
      return op.emitOpError("applies reluPreMode only to a store from the accumulator");
    constexpr StringLiteral atomicTypes = "f16, bf16, f32, i8, i16, i32";
    if (store.getAtomicType() != AtomicType::None && !isOneOf(view.getElementType(), atomicTypes))
      return op.emitOpError() << "adds atomically to " << atomicTypes << ", not " << view.getElementType();
    auto error = [&] { return op.emitOpError(); };
    if (inputs.size() == 2)
      return verifyScaledStore(error, tile(0), inputs[1].getType(), view, getLayout(op.getDst()));
    return verifyStore(error, tile(0), view, getLayout(op.getDst()));
  }

  LogicalResult verifyElement(Value container, Value index, Type scalar) {
    Type element = getElementType(container.getType());
    if (!standsFor(scalar, element))
      return op.emitOpError() << "has a scalar of " << scalar << " for elements of " << element;
    auto type = dyn_cast<TileType>(container.getType());
    if (!type)
      return success();
    if (type.getMemory() != Memory::Vec)
      return op.emitOpError() << "reaches only vec tiles, not " << spelling(type.getMemory());
    if (int64_t at = getConstantIntValue(index).value_or(0); at < 0 || at >= type.getRows() * type.getCols())
      return op.emitOpError() << "names element " << at << " of a tile that has " << type.getRows() * type.getCols();
    return contiguous(container);
  }

  /// For an op that counts a tile's elements in the order of memory.
  LogicalResult contiguous(Value value) {
    if (auto window = value.getDefiningOp<SubviewOp>(); window && !isContiguous(window))
      return op.emitOpError("cannot take a subview whose rows are not adjacent in memory");
    return success();
  }
  LogicalResult notInPlace(Value source) {
    return source == op.getDst() ? op.emitOpError("cannot work in place") : success();
  }

  /// The inputs after the first place `part` in `whole`.
  LogicalResult verifyOffsets(StringRef verb, TileType part, TileType whole, std::pair<int64_t, int64_t> units) {
    for (auto [name, offset, size, extent, unit] :
         {std::tuple("row", inputs[1], part.getRows(), whole.getRows(), units.first),
          std::tuple("column", inputs[2], part.getCols(), whole.getCols(), units.second)}) {
      int64_t start = getConstantIntValue(offset).value_or(0);
      if (start < 0 || start > extent - size)
        return op.emitOpError() << verb << " " << size << " " << name << "s from " << name << " " << start
                                << " of a tile that has " << extent;
      if (start % unit)
        return op.emitOpError() << "must start at a multiple of " << unit << " " << name << "s, not " << start;
    }
    return success();
  }

  LogicalResult verifyInsert() {
    bool fromVec = isDirect(Memory::Vec, Memory::Mat);
    if (!fromVec && (tile(0).getMemory() != Memory::Acc || dst.getMemory() != Memory::Mat))
      return op.emitOpError("copies only from acc to mat, and on a5 from vec to mat");
    return failure(failed((fromVec ? verifyVecToMat : verifyMove)([&] { return op.emitOpError(); }, tile(0), dst)) ||
                   failed(verifyOffsets("writes", tile(0), dst, {1, dst.getFractalShape().second})));
  }

  LogicalResult verifyExtract() {
    TileType source = tile(0);
    if (dst.getMemory() == Memory::Bias || dst.getMemory() == Memory::Scaling)
      return op.emitOpError() << "cannot fill a " << spelling(dst.getMemory()) << " tile; use pto.tmov";
    if (failed(verifyMove([&] { return op.emitOpError(); }, source, dst)))
      return failure();
    if (source.getMemory() == Memory::Vec && failed(rowMajor(source)))
      return failure();
    auto [rowUnit, colUnit] = source.getFractalShape();
    if (!source.isBoxed())
      colUnit = blockBytes / source.getElementBytes();
    else if (source.getFractalLayout() != dst.getFractalLayout())
      rowUnit = colUnit = std::max(rowUnit, colUnit);
    return verifyOffsets("takes", dst, source, {rowUnit, colUnit});
  }

  LogicalResult verifyMatmul() {
    bool accumulates = isa<TMatmulAccOp>(*op);
    TileType a = tile(accumulates), b = tile(accumulates + 1);
    if (a.getMemory() != Memory::Left || b.getMemory() != Memory::Right || dst.getMemory() != Memory::Acc)
      return op.emitOpError("multiplies a left tile by a right tile into an acc tile, not ")
             << spelling(a.getMemory()) << " by " << spelling(b.getMemory()) << " into " << spelling(dst.getMemory())
             << (a.getMemory() == Memory::Mat || b.getMemory() == Memory::Mat ? "; pto.tmov brings a mat tile there"
                                                                              : "");
    Type element = a.getElementType(), sum = dst.getElementType();
    if (element != b.getElementType() || !isOneOf(element, sum.isF32() ? "f16, bf16, f32" : "i8"))
      return op.emitOpError() << "multiplies f16, bf16 or f32 into f32, or i8 into i32, not " << element << " by "
                              << b.getElementType() << " into " << sum;
    if (accumulates && (inputs[0].getType() != dst || areSeparate(inputs[0], op.getDst())))
      return op.emitOpError("accumulates in place, so its first input must be its output");
    if (isa<TMatmulBiasOp>(*op) &&
        (tile(2).getMemory() != Memory::Bias || tile(2).getElementType() != sum || tile(2).getCols() < dst.getCols()))
      return op.emitOpError() << "needs a bias tile of " << dst.getCols() << " elements of " << sum;
    if (std::max({a.getRows(), a.getCols(), b.getCols()}) > 4095)
      return op.emitOpError("takes extents of at most 4095");
    return failure(failed(agree("the left tile's columns and the right tile's rows", a.getCols(), b.getRows())) ||
                   failed(agree("the left tile's valid columns and the right tile's valid rows", a.getValidCols(),
                                b.getValidRows())) ||
                   failed(agree("the rows of the left tile and the result", a.getRows(), dst.getRows())) ||
                   failed(agree("the columns of the right tile and the result", b.getCols(), dst.getCols())));
  }

  /// Whether the family has a rule of its own for the element type of an operand.
  bool hasOwnType(OpOperand &operand) {
    switch (op.getFamily()) {
    case Family::Convert:
    case Family::Triangle:
    case Family::Quantize:
    case Family::Dequantize:
      return true;
    case Family::Compare:
      return operand.getOperandNumber() == 2;
    case Family::Select:
      return operand.getOperandNumber() == 0 || &operand == op.getScratch();
    case Family::Gather:
      return operand.getOperandNumber() > 0 && operand.getOperandNumber() < inputs.size();
    case Family::Iota:
    case Family::Transpose:
      return &operand == op.getScratch();
    default:
      return false;
    }
  }

  LogicalResult verifyVectorTypes() {
    bool listsSource = op.getFamily() == Family::Compare || op.getFamily() == Family::Dequantize;
    Type element = (listsSource ? tile(0) : dst).getElementType();
    StringRef allowed = op.getInfo().elementTypes;
    if (!allowed.empty() && !isOneOf(element, allowed))
      return op.emitOpError() << "supports " << allowed << ", not " << element;
    for (OpOperand &operand : op->getOpOperands()) {
      Type type = operand.get().getType();
      auto operandTile = dyn_cast<TileType>(type);
      bool fillsL1 = op.getFamily() == Family::Fill && dst.getMemory() == Memory::Mat;
      if (operandTile && !fillsL1 && (operandTile.getMemory() != Memory::Vec || operandTile.isBoxed()))
        return op.emitOpError() << "needs vec tiles without fractals, not " << type;
      Type actual = operandTile ? operandTile.getElementType() : type;
      if (!hasOwnType(operand) && (operandTile ? actual != element : !standsFor(actual, element)))
        return op.emitOpError() << "needs one element type, but has " << actual << " and " << element;
    }
    return success();
  }

  LogicalResult verifyVectorOp() {
    Family family = op.getFamily();
    if (failed(verifyVectorTypes()) || (family != Family::RowReduce && family != Family::Fill && failed(rowMajor(dst))))
      return failure();
    switch (family) {
    case Family::Binary:
      return failure(failed(elementwise(tile(0))) || failed(elementwise(tile(1))));
    case Family::Scalar:
      if (op.getInputKinds() == "st")
        return failure(failed(notInPlace(inputs[1])) || failed(elementwise(tile(1))));
      return elementwise(tile(0));
    case Family::Unary:
      return failure((isa<TRecipOp>(*op) && failed(notInPlace(inputs[0]))) || failed(elementwise(tile(0))));
    case Family::Convert:
      return failure(failed(elementwise(tile(0))) || failed(verifyConversion()));
    case Family::Fill:
      // L1 is filled as one run of bytes.
      return dst.getMemory() == Memory::Mat ? contiguous(op.getDst()) : success();
    case Family::Triangle:
      return inputs[0].getType().isInteger() ? success() : op.emitOpError("needs an integer as its diagonal");
    case Family::RowReduce:
      return verifyRowReduce();
    case Family::ColReduce:
      if (auto sum = dyn_cast<TColSumOp>(*op); sum && sum.getIsBinary() && op.getScratch()) {
        int64_t rows = (tile(0).getRows() + 1) / 2;
        if (tile(1).getRows() < rows || tile(1).getCols() < tile(0).getCols())
          return op.emitOpError() << "needs a scratch tile of " << rows << "x" << tile(0).getCols() << " for isBinary";
      }
      [[fallthrough]];
    case Family::ColExpand:
      return failure(failed(rowMajor(tile(0))) || failed(sameValidCols(tile(0))));
    case Family::RowExpand:
      return sameValidRows(tile(0));
    case Family::RowBinary:
      return verifyRowBinary();
    case Family::ColBinary:
      return failure(failed(elementwise(tile(0))) || failed(rowMajor(tile(1))) || failed(sameValidCols(tile(1))));
    case Family::Iota:
      return dst.getRows() == 1 ? success() : op.emitOpError() << "fills a tile of one row, not " << dst.getRows();
    case Family::Compare:
      return verifyCompare();
    case Family::Select:
      if (tile(1) != dst || tile(2) != dst)
        return op.emitOpError("needs one type for its second and third inputs and its output");
      return verifyMask(tile(0), dst, llvm::divideCeil(dst.getCols(), 8));
    case Family::Gather:
      return verifyGather();
    case Family::Transpose:
      return verifyTranspose();
    case Family::FillPad:
      if (tile(0).getRows() != dst.getRows() || tile(0).getCols() != dst.getCols() || !dst.getPad())
        return op.emitOpError("needs an output of its input's shape, with pad=1 (zero), 2 (maximum) or 3 (minimum)");
      // It fills whole rows of memory.
      return failure(failed(rowMajor(tile(0))) || failed(contiguous(op.getDst())));
    case Family::Concat:
      return verifyConcat();
    case Family::Quantize:
    case Family::Dequantize:
      return verifyQuantization();
    default:
      return success();
    }
  }

  LogicalResult verifyConversion() {
    Type from = tile(0).getElementType(), to = dst.getElementType();
    const auto *row = llvm::find_if(conversions, [&](auto conversion) { return isOneOf(from, conversion.first); });
    if (row == std::end(conversions))
      return op.emitOpError() << "has no conversion from " << from;
    if (!isOneOf(to, row->second))
      return op.emitOpError() << "converts " << from << " to " << row->second << ", not " << to;
    return success();
  }

  LogicalResult verifyRowReduce() {
    if (dst.isRowMajor() ? dst.getValidCols() > 1 : dst.getCols() != 1)
      return op.emitOpError("needs a column as its output (Rx1, blayout=col_major), or a tile with one valid column");
    return failure(failed(rowMajor(tile(0))) || (op.getScratch() && failed(rowMajor(tile(1)))) ||
                   failed(sameValidRows(tile(0))));
  }

  LogicalResult verifyRowBinary() {
    TileType perRow = tile(getPerRowInput(op)), full = tile(!getPerRowInput(op));
    int64_t blockElements = blockBytes / dst.getElementBytes();
    if (perRow.getCols() != (perRow.isRowMajor() ? blockElements : 1))
      return op.emitOpError() << "needs as one input a column (Rx1, blayout=col_major) or a tile of " << blockElements
                              << " columns, not " << perRow;
    if (op.getScratch() && perRow.isRowMajor())
      return op.emitOpError("takes a scratch tile only with a column");
    return failure(failed(elementwise(full)) || failed(sameValidRows(perRow)));
  }

  /// `mask` has a bit for each element of `data`, in rows of at least `bytes`.
  LogicalResult verifyMask(TileType mask, TileType data, int64_t bytes) {
    if (mask.getElementBytes() != 1 || mask.getRows() < data.getRows() || mask.getCols() < bytes)
      return op.emitOpError() << "needs a mask of i8 or ui8 that is at least " << data.getRows() << "x" << bytes
                              << ", not " << mask;
    return rowMajor(mask);
  }

  LogicalResult verifyCompare() {
    TileType source = tile(0);
    CmpMode mode = cast<TCmpSOp>(*op).getCmpMode();
    if (source.getElementType().isInteger() && mode != CmpMode::EQ && mode != CmpMode::NE)
      return op.emitOpError("compares i32 only with eq or ne: for any other mode the chip would test equality");
    // The chip compares whole repeats.
    int64_t bytes = llvm::alignTo(source.getCols(), repeatBytes / source.getElementBytes()) / 8;
    return failure(failed(rowMajor(source)) || failed(sameValidRows(source)) || failed(verifyMask(dst, source, bytes)));
  }

  LogicalResult verifyGather() {
    if (failed(rowMajor(tile(0))))
      return failure();
    if (std::optional<MaskPattern> pattern = cast<TGatherOp>(*op).getMaskPattern()) {
      // The chosen elements of all the rows are written without gaps.
      int64_t cols = dst.getCols() * 4 / stringifyEnum(*pattern).count('1');
      return failure(failed(agree("the output's columns and its valid columns", dst.getCols(), dst.getValidCols())) ||
                     failed(agree("the input's valid columns and those that fill a row of the output",
                                  tile(0).getValidCols(), cols)) ||
                     failed(sameValidRows(tile(0))) || failed(contiguous(op.getDst())));
    }
    if (!isOneOf(tile(1).getElementType(), "i32, ui32"))
      return op.emitOpError() << "needs indices of i32 or ui32, not " << tile(1).getElementType();
    if (op.getScratch() && tile(2).getElementType() != tile(1).getElementType())
      return op.emitOpError("needs a scratch tile like its indices");
    return failure(failed(elementwise(tile(1))) || failed(contiguous(inputs[0])) || failed(notInPlace(inputs[0])));
  }

  LogicalResult verifyTranspose() {
    TileType source = tile(0);
    auto [cols, rows] = getMostValid(source);
    if (dst.getRows() < rows || dst.getCols() < cols)
      return op.emitOpError() << "needs an output of at least " << rows << "x" << cols;
    return failure(failed(rowMajor(source)) || failed(notInPlace(inputs[0])) ||
                   failed(agree("the input's valid columns and the output's valid rows", source.getValidCols(),
                                dst.getValidRows())) ||
                   failed(agree("the input's valid rows and the output's valid columns", source.getValidRows(),
                                dst.getValidCols())));
  }

  LogicalResult verifyConcat() {
    for (TileType source : {tile(0), tile(1)})
      if (failed(rowMajor(source)) || failed(sameValidRows(source)))
        return failure();
    int64_t first = tile(0).getValidCols(), second = tile(1).getValidCols();
    if (!ShapedType::isDynamicShape({first, second}) && first + second > dst.getCols())
      return op.emitOpError() << "needs an output of " << first + second << " columns, not " << dst.getCols();
    return notInPlace(inputs[1]);
  }

  LogicalResult verifyQuantization() {
    auto quantize = dyn_cast<TQuantOp>(*op);
    for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
      bool isQuantized = index == (quantize ? inputs.size() : 0);
      if (Type element = getElementType(operand.getType()); !isQuantized && !element.isF32())
        return op.emitOpError() << "needs f32 for all but its quantised tile, not " << element;
    }
    if (quantize && dst.getElementType().isUnsignedInteger() != (quantize.getQuantType() == QuantType::INT8_ASYM))
      return op.emitOpError("gives i8 for INT8_SYM, and ui8 for INT8_ASYM");
    for (Value perRow : inputs.drop_front().drop_back(op.getScratch() != nullptr)) {
      if (perRow.getType() != tile(1))
        return op.emitOpError("needs one type for its scale and its offset");
      if (quantize && (tile(1).isRowMajor() || tile(1).getCols() != 1))
        return op.emitOpError("needs a column (Rx1, blayout=col_major) as its scale");
    }
    return failure(failed(elementwise(tile(0))) || failed(sameValidRows(tile(1))) ||
                   (quantize && failed(contiguous(inputs[0]))));
  }

  /// pto-isa does not check the size of a scratch tile, and writes past a small one.
  LogicalResult verifyScratch() {
    OpOperand *scratch = op.getScratch();
    if (!scratch)
      return success();
    // What the other ops use depends on their valid extents, and may be much less than what we would supply.
    using enum Family;
    if (!llvm::is_contained({Iota, RowBinary, Gather, Transpose, Quantize}, op.getFamily()))
      return success();
    int64_t needed = getScratchType(op).getBytes(), given = cast<TileType>(scratch->get().getType()).getBytes();
    // Rows that do not fill the chip's transposer are turned by the scalar unit, in no scratch space.
    bool isUnused = (op.getFamily() == Transpose && dst.getCols() % (dst.getElementBytes() == 1 ? 32 : 16)) ||
                    (op.getFamily() == Gather && isOneOf(dst.getElementType(), "f32, i32, ui32"));
    if (given < needed && !isUnused)
      return op.emitOpError() << "needs a scratch tile of " << needed << " bytes, not " << given
                              << "; leave it out to have one supplied";
    return success();
  }

  TileOp op;
  OperandRange inputs;
  /// Null unless the output is a tile.
  TileType dst;
};

} // namespace

bool pto::standsFor(Type scalar, Type element) {
  return scalar == element || (element.isInteger() && scalar.isInteger(element.getIntOrFloatBitWidth()));
}

LogicalResult pto::verifyTileOp(TileOp op) { return Verifier(op).verify(); }
