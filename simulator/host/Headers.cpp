#include "simulator/host/Headers.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace mlir;
using namespace sluice;
using host::Enumerator;

namespace {

/// Those of one type stand together.
constexpr Enumerator enumerators[] = {
    {"RoundMode", "CAST_NONE", "rmode = #pto<round_mode NONE>"},
    {"RoundMode", "CAST_RINT", "rmode = #pto<round_mode RINT>"},
    {"RoundMode", "CAST_ROUND", "rmode = #pto<round_mode ROUND>"},
    {"RoundMode", "CAST_FLOOR", "rmode = #pto<round_mode FLOOR>"},
    {"RoundMode", "CAST_CEIL", "rmode = #pto<round_mode CEIL>"},
    {"RoundMode", "CAST_TRUNC", "rmode = #pto<round_mode TRUNC>"},
    {"RoundMode", "CAST_ODD", "rmode = #pto<round_mode ODD>"},
    {"SaturationMode", "ON", "sat_mode = #pto<saturation_mode ON>"},
    {"SaturationMode", "OFF", "sat_mode = #pto<saturation_mode OFF>"},
    {"AtomicType", "AtomicNone", ""},
    {"AtomicType", "AtomicAdd", "atomicType = #pto<atomic_type atomic_add>"},
    {"ReluPreMode", "NoRelu", ""},
    {"ReluPreMode", "NormalRelu", "reluPreMode = #pto<relu_pre_mode normal_relu>"},
    {"CmpMode", "EQ", "cmpMode = #pto<cmp eq>"},
    {"CmpMode", "NE", "cmpMode = #pto<cmp ne>"},
    {"CmpMode", "LT", "cmpMode = #pto<cmp lt>"},
    {"CmpMode", "LE", "cmpMode = #pto<cmp le>"},
    {"CmpMode", "GT", "cmpMode = #pto<cmp gt>"},
    {"CmpMode", "GE", "cmpMode = #pto<cmp ge>"},
    {"MaskPattern", "P0101", "maskPattern = #pto.mask_pattern<P0101>"},
    {"MaskPattern", "P1010", "maskPattern = #pto.mask_pattern<P1010>"},
    {"MaskPattern", "P0001", "maskPattern = #pto.mask_pattern<P0001>"},
    {"MaskPattern", "P0010", "maskPattern = #pto.mask_pattern<P0010>"},
    {"MaskPattern", "P0100", "maskPattern = #pto.mask_pattern<P0100>"},
    {"MaskPattern", "P1000", "maskPattern = #pto.mask_pattern<P1000>"},
    {"MaskPattern", "P1111", "maskPattern = #pto.mask_pattern<P1111>"},
    {"QuantType", "INT8_SYM", "quant_type = #pto<quant_type INT8_SYM>"},
    {"QuantType", "INT8_ASYM", "quant_type = #pto<quant_type INT8_ASYM>"},
    {"AccToVecMode", "SingleModeVec0", "accToVecMode = #pto.acc_to_vec_mode<single_mode_vec0>"},
    {"AccToVecMode", "SingleModeVec1", "accToVecMode = #pto.acc_to_vec_mode<single_mode_vec1>"},
    {"AccToVecMode", "DualModeSplitM", "accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_m>"},
    {"AccToVecMode", "DualModeSplitN", "accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_n>"},
    {"GatherAxis", "GATHER_ROW", ""},
    {"TFillPadMode", "Normal", ""},
    {"TFillPadMode", "InPlace", ""},
    {"DivAlgorithm", "DEFAULT", ""},
    {"DivAlgorithm", "HIGH_PRECISION", ""},
    {"ExpAlgorithm", "DEFAULT", ""},
    {"ExpAlgorithm", "HIGH_PRECISION", ""},
    {"LogAlgorithm", "DEFAULT", ""},
    {"LogAlgorithm", "HIGH_PRECISION", ""},
    {"RecipAlgorithm", "DEFAULT", ""},
    {"RecipAlgorithm", "HIGH_PRECISION", ""},
    {"RsqrtAlgorithm", "DEFAULT", ""},
    {"RsqrtAlgorithm", "HIGH_PRECISION", ""},
    {"SqrtAlgorithm", "DEFAULT", ""},
    {"SqrtAlgorithm", "HIGH_PRECISION", ""},
    {"AccPhase", "Unspecified", ""},
    {"AccPhase", "Unknown", ""},
    {"AccPhase", "Partial", "", sim::UnitFlag::Waits},
    {"AccPhase", "Final", "", sim::UnitFlag::Flips},
    {"STPhase", "Unspecified", ""},
    {"STPhase", "Partial", "", sim::UnitFlag::Waits},
    {"STPhase", "Final", "", sim::UnitFlag::Flips},
};

/// Far from pto-isa's own values, so that a number cast to one of these types is refused.
constexpr int64_t firstEnumerator = 1000;

/// Kernels include these too, for things that pto-inst.hpp has.
constexpr StringLiteral aliases[] = {"acl/acl.h",
                                     "pto/common/constants.hpp",
                                     "pto/common/pto_tile.hpp",
                                     "pto/common/type.hpp",
                                     "pto/common/memory.hpp",
                                     "pto/npu/kernels/Pto_prefetch.hpp",
                                     "pto/npu/a2a3/custom/TSyncCVID.hpp"};

std::string declareEnums() {
  std::string text = "#pragma once\nenum pipe_t {";
  for (int pipe = 0; pipe <= numPipes; ++pipe)
    text += std::string(spelling(static_cast<Pipe>(pipe))) + ", ";
  text += "};\nnamespace pto {\nenum class TileType {";
  for (int memory = 1; memory < numMemories; ++memory)
    text += llvm::convertToCamelFromSnakeCase(spelling(static_cast<Memory>(memory)), /*capitalizeFirst=*/true) + " = " +
            std::to_string(memory) + ", ";
  for (auto [index, enumerator] : llvm::enumerate(enumerators)) {
    if (index == 0 || enumerators[index - 1].type != enumerator.type)
      text += ("};\nenum class " + enumerator.type + " {").str();
    text += (enumerator.name + " = " + Twine(firstEnumerator + index) + ", ").str();
  }
  return text + "};\n}\n";
}

/// Empty for an op that is no tile op.
StringRef getIntrinsic(RegisteredOperationName name) {
  auto *interface = name.getInterface<pto::TileOp>();
  return interface ? StringRef(interface->getInfo().intrinsic) : "";
}

ArrayRef<RegisteredOperationName> getOps(MLIRContext &context) {
  context.loadDialect<pto::PTODialect>();
  return context.getRegisteredOperations();
}

} // namespace

SmallVector<std::pair<StringRef, std::string>> host::getHeaders(MLIRContext &context) {
  std::set<StringRef> intrinsics;
  for (RegisteredOperationName name : getOps(context))
    intrinsics.insert(getIntrinsic(name));
  // The ops on single elements are subscripts and methods.
  for (StringRef other : {"", "LOAD_SCALAR", "STORE_SCALAR", "TGETVAL", "TSETVAL"})
    intrinsics.erase(other);
  intrinsics.insert("TSTORE_FP");
  std::string ops;
  for (StringRef intrinsic : intrinsics)
    ops += ("SLUICE_TILE_OP(" + intrinsic + ")\n").str();

  SmallVector<std::pair<StringRef, std::string>> headers = {
#include "simulator/host/Headers.inc"
      {"sluice/enums.hpp", declareEnums()}, {"sluice/ops.hpp", ops}};
  for (StringRef alias : aliases)
    headers.emplace_back(alias, "#include <pto/pto-inst.hpp>\n");
  return headers;
}

std::optional<OperationName> host::findTileOp(MLIRContext &context, StringRef intrinsic) {
  for (RegisteredOperationName name : getOps(context))
    if (getIntrinsic(name) == (intrinsic == "TSTORE_FP" ? "TSTORE" : intrinsic))
      return name;
  return std::nullopt;
}

const Enumerator *host::findEnumerator(int64_t value) {
  uint64_t index = static_cast<uint64_t>(value) - firstEnumerator;
  return index < std::size(enumerators) ? &enumerators[index] : nullptr;
}
