// The ascendc dialect.

#include "dialects/AscendC/Calls.h"
#include "dialects/AscendC/Ops.h"
#include "dialects/Source/Names.h"
#include "simulator/ascendc/Instruction.h"
#include "simulator/interpreter/Translator.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::sim;

namespace {

struct CallArgument {
  std::string_view name;
  /// Where the value is, unless it is `constant`.
  std::optional<unsigned> slot;
  Operand constant = {};
  /// The greatest value of an integer.
  std::optional<int64_t> limit = {};
};

std::vector<CallArgument> getArguments(Translator &translator, Operation *op, const ascendc::Call &call) {
  using enum ascendc::Parameter::Kind;
  std::vector<CallArgument> arguments;
  unsigned next = 0;
  for (const ascendc::Parameter &parameter : call.parameters) {
    if (parameter.kind == Choice)
      arguments.push_back({parameter.name, std::nullopt, ascendc::getChoice(op, parameter)});
    for (unsigned part = 0; part < parameter.countOperands(); ++part) {
      Value operand = op->getOperand(next++);
      arguments.push_back({part ? std::string_view("maskHigh") : parameter.name, translator.use(operand)});
      if (parameter.kind == Integer && !operand.getType().isInteger(1))
        arguments.back().limit = parameter.limit;
    }
  }
  for (StringRef mode : {ascendc::atomicAttrName, ascendc::wrapsAttrName, ascendc::saturatesAttrName})
    if (op->hasAttr(mode))
      arguments.push_back({mode, std::nullopt, int64_t(1)});
  return arguments;
}

Step callStep(Translator &translator, Operation *op, const ascendc::Call &call) {
  Semantics semantics;
  for (auto *find : {findCopy, findCubeInstruction, findReduction, findVectorInstruction})
    if (!semantics)
      semantics = find(op->getName().stripDialect());
  if (!semantics)
    return {};
  return [semantics, origin = op->getLoc().getAsOpaquePointer(), site = translator.addSite(op),
          arguments = getArguments(translator, op, call)](Thread &thread) {
    std::array<std::pair<std::string_view, const Operand *>, 16> named;
    for (auto [entry, argument] : llvm::zip(named, arguments)) {
      entry = {argument.name, argument.slot ? &thread.slots[*argument.slot].operand : &argument.constant};
      if (int64_t given = argument.limit ? thread.integer(*argument.slot) : 0;
          given < 0 || given > argument.limit.value_or(0))
        thread.fail(FaultKind::Bounds, site, "needs ", argument.name, " from 0 to ", *argument.limit, ", not ", given);
    }
    Where where = thread.at(site);
    Instruction instruction(thread.core, std::span(named).first(arguments.size()), where, origin);
    semantics(instruction);
  };
}

Step declareStep(Translator &translator, ascendc::LocalTensorOp op) {
  if (!op.getAddress())
    return {};
  int64_t size = op.getType().getSize();
  Tile declared = {.memory = *op.getMemory(),
                   .type = *toElementType(op.getType().getElementType()),
                   .layout = {1, size},
                   .rows = 1,
                   .cols = size,
                   .validRows = 1,
                   .validCols = size,
                   .name = translator.keep(describe(op, "a tensor"))};
  return [declared, address = translator.use(op.getAddress()), to = translator.define(op.getResult())](Thread &thread) {
    thread.slots[to].operand.emplace<Tile>(declared).address = thread.integer(address);
  };
}

/// Offsets wrap, as on the chip. An access through one that did is out of bounds.
void skip(Operand &tensor, uint64_t elements) {
  if (auto *tile = std::get_if<Tile>(&tensor))
    tile->firstCol = static_cast<int64_t>(tile->firstCol + elements);
  else if (auto *view = std::get_if<View>(&tensor))
    view->offset = static_cast<int64_t>(view->offset + elements * bytesOf(view->type));
}

/// `get_value` and `set_value`.
Step elementStep(Translator &translator, Operation *op) {
  unsigned bits = op->getNumResults() ? op->getResult(0).getType().getIntOrFloatBitWidth() : 0;
  return [bits, site = translator.addSite(op), in = translator.use(op->getOperands()),
          out = translator.define(op->getResults())](Thread &thread) {
    Operand tensor = thread.slots[in[0]].operand;
    skip(tensor, thread.integer(in[1]));
    int64_t index = std::exchange(std::get<Tile>(tensor).firstCol, 0);
    if (out.empty())
      return thread.core.writeElement(tensor, index, thread.slots[in[2]].operand, thread.at(site));
    Operand &value = thread.slots[out[0]].operand = thread.core.readElement(tensor, index, thread.at(site));
    if (auto *integer = std::get_if<int64_t>(&value))
      *integer = llvm::SignExtend64(*integer, bits);
  };
}

} // namespace

Step sim::translateAscendC(Translator &translator, Operation *op) {
  if (isa<ascendc::GetValueOp>(op) || op->getName().stripDialect() == "set_value")
    return elementStep(translator, op);
  if (const ascendc::Call *call = ascendc::findCall(op))
    return callStep(translator, op, *call);
  if (auto declaration = dyn_cast<ascendc::LocalTensorOp>(op))
    return declareStep(translator, declaration);
  auto in = translator.use(op->getOperands());
  unsigned to = translator.define(op->getResult(0));
  if (auto tensor = dyn_cast<ascendc::GlobalTensorOp>(op))
    return [in, to, type = *toElementType(tensor.getType().getElementType())](Thread &thread) {
      std::get<View>(thread.slots[to].operand = thread.slots[in[0]].operand).type = type;
    };
  // What is left is `subtensor`.
  return
      [in, to](Thread &thread) { skip(thread.slots[to].operand = thread.slots[in[0]].operand, thread.integer(in[1])); };
}
