// Parameters are in the order of the vendor's prototypes and constructors, with the limits of its A2/A3 documents.

#include "dialects/AscendC/Calls.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::ascendc;

namespace {

/// A word is `NAME` for an integer, `NAME:LIMIT`, `NAME:KIND`, `NAME:ENUM::{A|B}`, `=TEXT`, `STRUCTURE(` or `)`.
/// A field that is assigned starts with a dot, and `@SETTER` follows a parameter that goes to a register.
Parameter readParameter(StringRef word) {
  using enum Parameter::Kind;
  if (word == ")")
    return {Close, ""};
  if (word.consume_back("("))
    return {Open, word.str()};
  if (word.consume_front("="))
    return {Fixed, word.str()};
  bool isAssigned = word.consume_front(".");
  auto [declaration, setter] = word.split('@');
  auto [name, kind] = declaration.split(':');
  Parameter parameter = {llvm::StringSwitch<Parameter::Kind>(kind)
                             .Case("local", Local)
                             .Case("global", Global)
                             .Case("tensor", Tensor)
                             .Case("element", Element)
                             .Case("bits", BitMask)
                             .Default(kind.ends_with("}") ? Choice : Integer),
                         name.str()};
  parameter.isAssigned = isAssigned;
  parameter.setter = setter;
  if (parameter.kind == Integer && !kind.empty())
    kind.getAsInteger(10, parameter.limit);
  if (parameter.kind == Choice) {
    auto [prefix, list] = kind.drop_back().split('{');
    for (StringRef choice : llvm::split(list, '|'))
      parameter.choices.push_back((prefix + choice).str());
  }
  return parameter;
}

constexpr StringLiteral floats = "f16, f32", arithmetic = "f16, f32, i16, i32";
constexpr StringLiteral wide = "f16, bf16, f32, i16, i32, ui16, ui32";

class Table {
public:
  Table() {
    addCopies();
    addCube();
    addElementwise();
    addReductions();
  }

  llvm::StringMap<Call> calls;

private:
  /// The op's name is the callee's in snake case, followed by `suffix`.
  void add(StringRef callee, StringRef suffix, const Twine &words, StringRef types = "", bool converts = false) {
    Call &call = calls[llvm::convertToSnakeFromCamelCase(callee) + suffix.str()] = {callee.str(), {}, types, converts};
    std::string text = words.str();
    for (StringRef word : llvm::split(text, ' '))
      call.parameters.push_back(readParameter(word));
  }

  /// `_l0` enables the first `mask` lanes of each repeat, and `_l1` has a bit for each lane.
  void addMasked(StringRef callee, const Twine &before, const Twine &after, StringRef types, bool converts = false) {
    add(callee, "_l0", before + " mask:128 " + after, types, converts);
    add(callee, "_l1", before + " mask:bits " + after, types, converts);
  }

  /// The masked forms, and `_l2`, which takes a count of adjacent elements.
  void addVector(StringRef callee, const Twine &operands, StringRef strides, StringRef types, bool converts = false) {
    addMasked(callee, operands, "repeatTime:255 " + strides, types, converts);
    add(callee, "_l2", operands + " count", types, converts);
  }

  void addCopies() {
    constexpr StringLiteral blocks =
        " DataCopyExtParams( blockCount:4095 blockLen:2097151 srcGap:4294967295 dstGap:4294967295 =0 )";
    add("DataCopyPad", "_in",
        "dst:local src:global" + blocks +
            " DataCopyPadExtParams<T>( isPad:1 leftPadding:32 rightPadding:32 paddingValue:element )");
    add("DataCopyPad", "_out", "dst:global src:local" + blocks);
    add("DataCopy", "_l0",
        "dst:tensor src:tensor DataCopyParams( blockCount:4095 blockLen:65535 srcGap:65535 dstGap:65535 )", "", true);
    add("DataCopy", "_nd2nz",
        "dst:local src:global Nd2NzParams( ndNum:4095 nValue:16384 dValue:65535 srcNdMatrixStride:65535 "
        "srcDValue:65535 dstNzC0Stride:16384 dstNzNStride:16384 dstNzMatrixStride:16384 )",
        "f16, bf16, f32, i8, i16, i32, ui8, ui16, ui32");
    add("SetValue", "", "dst:local offset scalar:element");
  }

  void addCube() {
    constexpr StringLiteral walk = " startIndex:65535 repeatTimes:255 srcStride:65535";
    add("LoadData", "_2d",
        "dst:local src:tensor LoadData2DParams(" + walk + " =0 dstGap:65535 ifTranspose:1 addrMode:1 )");
    add("LoadData", "_2d_v2",
        "dst:local src:tensor LoadData2DParamsV2( mStartPosition kStartPosition mStep:255 kStep:255 srcStride "
        "dstStride:65535 ifTranspose:1 =0 )");
    add("LoadDataWithTranspose", "",
        "dst:local src:local LoadData2dTransposeParams(" + walk + " dstGap:65535 dstFracGap:65535 addrMode:1 )");
    add("LoadDataWithTranspose", "_v2",
        "dst:local src:local LoadData2dTransposeParamsV2(" + walk +
            " dstGap:65535 dstFracGap:65535 srcFracGap:65535 addrMode:1 )");

    // With a filter of one element and no padding, the convolution's load takes a part of a matrix.
    add("LoadData", "_3d",
        "dst:local src:local LoadData3DParamsV2<T>( =AscendC::LoadData3DParamsV2<float>().padList =1 l1W:32767 "
        "channelSize:65535 kExtension:65535 mExtension:65535 kStartPt:65535 mStartPt:32767 =1 =1 =1 =1 =1 =1 =true "
        "=false =0 )",
        "f32");
    add("Fill", "", "dst:local InitConstValueParams<T>( repeatTimes:32767 blockNum:32767 dstGap:32767 scalar:element )",
        wide);

    constexpr StringLiteral extents = " MmadParams( m:4095 n:4095 k:4095 =0 =false ";
    add("Mmad", "", "dst:local a:local b:local" + extents + "cmatrixInitVal:1 )", "f32, i32", true);
    add("Mmad", "_bias", "dst:local a:local b:local bias:local" + extents + "=false )", "f32, i32", true);
    constexpr StringLiteral exit =
        " src:local FixpipeParamsV220( nSize:4095 mSize:8192 srcStride:65535 dstStride:4294967295 reluEn:1 "
        "quantPre:QuantMode_t::{NoQuant|F322F16|F322BF16|DEQF16|REQ8|QF322B8_PRE} deqScalar:9223372036854775807 "
        "=1 =0 =0 =0 )";
    add("Fixpipe", "", "dst:global" + exit, "", true);
    add("Fixpipe", "_nz", "dst:local" + exit, "f16, bf16", true);
    // Fixpipe takes a scale for each column only from L1, and chooses their place in the fixpipe buffer itself.
    add("DataCopy", "_scaled",
        "dst:global src:local DataCopyCO12DstParams( nSize:4095 mSize:8192 dstStride:4294967295 srcStride:65535 "
        "quantPre:QuantMode_t::{VDEQF16|VREQ8|VQF322B8_PRE} reluEn:1 =false =true ) scales:local@SetFixPipeConfig",
        "f16, i8, ui8", true);
    add("Fixpipe", "_ub",
        "dst:local src:local FixpipeParamsArch3510<AscendC::CO2Layout::ROW_MAJOR>( nSize:4095 mSize:65535 "
        "srcStride:65535 dstStride:4294967295 "
        ".quantPre:QuantMode_t::{NoQuant|F322F16|F322BF16} .dualDstCtl:2 .subBlockId:1 )",
        "", true);
  }

  void addElementwise() {
    constexpr StringLiteral binary = "BinaryRepeatParams( dstBlkStride:255 src0BlkStride:255 src1BlkStride:255 "
                                     "dstRepStride:255 src0RepStride:255 src1RepStride:255 )";
    constexpr StringLiteral unary =
        "UnaryRepeatParams( dstBlkStride:65535 srcBlkStride:65535 dstRepStride:255 srcRepStride:255 )";
    for (StringRef callee : {"Add", "Sub", "Mul", "Div", "Max", "Min"})
      addVector(callee, "dst:local src0:local src1:local", binary, callee == "Div" ? floats : arithmetic);
    for (StringRef callee : {"Adds", "Muls", "Maxs", "Mins"})
      addVector(callee, "dst:local src:local scalar:element", unary, arithmetic);
    for (StringRef callee : {"Abs", "Exp", "Ln", "Sqrt", "Rsqrt", "Relu"})
      addVector(callee, "dst:local src:local", unary, callee == "Relu" ? StringLiteral("f16, f32, i32") : floats);
    addVector("Cast", "dst:local src:local roundMode:AscendC::RoundMode::CAST_{NONE|RINT|FLOOR|CEIL|ROUND|TRUNC|ODD}",
              unary, "", true);
    addVector("Duplicate", "dst:local scalar:element", "dstBlkStride:65535 dstRepStride:255", wide);
    addMasked("Copy", "dst:local src:local",
              "repeatTime:255 CopyRepeatParams( dstBlkStride:65535 srcBlkStride:65535 dstRepStride:4095 "
              "srcRepStride:4095 )",
              wide);
    add("Compares", "_l2", "dst:local src:local scalar:element cmpMode:AscendC::CMPMODE::{EQ|NE|LT|LE|GT|GE} count",
        "i8, ui8", true);
    add("Select", "_l2",
        "dst:local selMask:local src0:local src1:local =AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE count", floats, true);
    add("Gather", "_l2", "dst:local src:local srcOffset:local =0 count", wide, true);
    add("Brcb", "", "dst:local src:local repeatTime:255 BrcbRepeatParams( dstBlkStride:65535 dstRepStride:65535 )",
        wide);
  }

  void addReductions() {
    constexpr StringLiteral strides = "dstRepStride:65535 srcBlkStride:65535 srcRepStride:65535";
    for (StringRef callee : {"BlockReduceSum", "BlockReduceMax", "BlockReduceMin", "PairReduceSum"})
      addMasked(callee, "dst:local src:local repeatTime:255", strides, floats);
    add("RepeatReduceSum", "_l0",
        "dst:local src:local repeatTime:255 mask:128 dstBlkStride:65535 srcBlkStride:65535 dstRepStride:65535 "
        "srcRepStride:65535",
        floats);
    for (std::string fold : {"Sum", "Max", "Min"}) {
      bool finds = fold != "Sum";
      StringRef order = " order:AscendC::ReduceOrder::ORDER_{VALUE_INDEX|INDEX_VALUE|ONLY_VALUE|ONLY_INDEX}";
      addMasked("WholeReduce" + fold, "dst:local src:local", "repeatTime:255 " + strides + (finds ? order : ""),
                floats);
      StringRef tensors = "dst:local src:local sharedTmpBuffer:local", index = finds ? " calIndex" : "";
      addMasked("Reduce" + fold, tensors, "repeatTime srcRepStride" + index, floats);
      add("Reduce" + fold, "_l2", tensors + " count" + index, floats);
    }
  }
};

} // namespace

const llvm::StringMap<Call> &ascendc::getCalls() {
  static const Table table;
  return table.calls;
}

const Call *ascendc::findCall(Operation *op) {
  auto found = getCalls().find(op->getName().stripDialect());
  return op->getName().getDialectNamespace() == "ascendc" && found != getCalls().end() ? &found->second : nullptr;
}

Value ascendc::getScalarModel(Operation *op) { return op->getOperand(findCall(op)->parameters[1].name == "src"); }

int64_t ascendc::getChoice(Operation *op, const Parameter &parameter) {
  auto number = op->getAttrOfType<IntegerAttr>(parameter.name);
  return number ? number.getValue().getSExtValue() : 0;
}
