#include "dialects/Source/Advice.h"

#include "dialects/ObjectFifo/Ops.h"
#include "dialects/PTO/Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace sluice;

namespace {

/// What follows the names of the ops that most kernels use.
constexpr std::pair<StringLiteral, StringLiteral> forms[] = {
    {"objectfifo.create", "@NAME FROM -> TO [depth N] [split rows|cols] [{options}] : TYPE [-> TYPE]"},
    {"objectfifo.acquire", "@NAME (Produce|Consume, N) [valid [%rows, %cols]] : TYPE, ..."},
    {"objectfifo.release", "@NAME (Produce|Consume, N)"},
    {"objectfifo.fill", "@NAME count %n { ^bb0(%i: index): ... objectfifo.yield %view : TYPE }"},
    {"objectfifo.drain", "@NAME count %n { ^bb0(%i: index): ... objectfifo.yield %view : TYPE }"},
    {"objectfifo.link", "@FROM -> @TO [by cols]"},
    {"pto.alloc_tile", "[addr = %a] [valid_row = %r] [valid_col = %c] : TYPE"},
    {"pto.make_tensor_view", "%pointer, shape = [%m, %n], strides = [%n, %c1] : TYPE"},
    {"pto.partition_view", "%view, offsets = [%i, %j], sizes = [%m, %n] : TYPE -> TYPE"},
};

bool isInOpName(char letter) { return llvm::isAlnum(letter) || letter == '_' || letter == '.'; }

/// How the op or the type is written that `before`, the start of a line, has got to.
std::string describeForm(StringRef before, StringRef after, MLIRContext *context) {
  if (size_t type = before.rfind("tile_buf<"); type != StringRef::npos && !before.substr(type).contains('>'))
    return "a tile's type reads like !pto.tile_buf<vec, 16x64xf32>, and valid=?x? leaves its real extents open";
  std::string line = (before + after).str();
  StringRef statement = StringRef(line).ltrim();
  if (statement.starts_with("%"))
    statement = statement.split('=').second.ltrim();
  StringRef name = statement.take_while(isInOpName);
  for (auto [op, form] : forms)
    if (op == name)
      return ("the form is: " + name + " " + form).str();
  std::optional<RegisteredOperationName> op = RegisteredOperationName::lookup(name, context);
  if (op && op->hasInterface<pto::TileOp>() && op->hasTrait<OpTrait::ZeroResults>() && !name.ends_with("_scalar"))
    return ("the form is: " + name + " ins(%a, ... : TYPE, ...) outs(%d : TYPE)").str();
  return {};
}

/// For a line that the parser could follow as far as `before`.
std::string explainSyntax(StringRef message, StringRef before, StringRef after, MLIRContext *context) {
  StringRef next = after.ltrim(" \t");
  if (!next.empty() && !llvm::isASCII(next.front())) {
    const llvm::UTF8 *bytes = next.bytes_begin();
    llvm::UTF32 code = 0xFFFD;
    llvm::convertUTF8Sequence(&bytes, next.bytes_end(), &code, llvm::strictConversion);
    return llvm::formatv("U+{0:X-4} is not ASCII, which all but comments and strings must be", code);
  }
  if (next.starts_with("# ") || next.starts_with("/*") || next.starts_with(";"))
    return "a comment starts with //, and nothing ends a statement";
  if (llvm::Regex("prior uses: ('index' vs 'i[0-9]+'|'i[0-9]+' vs 'index')").match(message))
    return "arith.index_cast converts between integers and index";
  if (message.contains("` in dialect `pto`") && message.contains(" type "))
    return "the types are !pto.ptr, !pto.tensor_view, !pto.partition_tensor_view, !pto.tile_buf and !pto.pipe";
  // A `depth` among the options has the wrong type.
  bool isOfForm = message.contains("expected") || message.contains("number of operands and types") ||
                  (message.starts_with("custom op") && message.contains("attribute 'depth'"));
  if (!isOfForm || message.contains("but found"))
    return {};
  bool wantsValue = message.contains("expected SSA operand") || (message == "expected ']'" && before.ends_with("["));
  if (StringRef number = next.take_while(llvm::isDigit); wantsValue && !number.empty())
    return llvm::formatv("a number must be a value here: define %c{0} = arith.constant {0} : index", number);
  return describeForm(before, after, context);
}

/// What may have been meant by `name`, which is no op.
std::string suggestOp(StringRef name, MLIRContext *context) {
  if (name == "return")
    return "only a function's own block can return, so a '}' may be missing above";
  StringRef stem = name.substr(name.rfind('.') + 1), nearest;
  unsigned least = stem.size() > 5 ? 3 : 2;
  context->loadAllAvailableDialects();
  for (RegisteredOperationName op : context->getRegisteredOperations()) {
    if (!llvm::is_contained({"objectfifo", "pto", "arith", "scf"}, op.getDialectNamespace()))
      continue;
    if (unsigned distance = op.stripDialect().edit_distance(stem, true, least); distance < least) {
      least = distance;
      nearest = op.getStringRef();
    }
  }
  return nearest.empty() ? "a kernel has ops of pto, objectfifo, arith, scf and func, and cf.assert"
                         : "the nearest op is " + nearest.str();
}

void warnOfMisspellings(Location loc, ArrayRef<NamedAttribute> attributes, ArrayRef<StringRef> known) {
  for (NamedAttribute attribute : attributes) {
    StringRef name = attribute.getName(), stem = name;
    // Those of other dialects keep their prefix, and so are like none of ours.
    if (!stem.consume_front("pto."))
      stem.consume_front("objectfifo.");
    for (StringRef meant : known)
      if (name != meant && meant.split('.').second.edit_distance(stem) <= (stem.size() > 5 ? 2 : 1))
        emitWarning(loc) << "the attribute '" << name << "' has no effect; did you mean " << meant << "?";
  }
}

} // namespace

void sluice::addAdvice(Diagnostic &error, llvm::SourceMgr &sources) {
  auto place = error.getLocation()->findInstanceOf<FileLineColLoc>();
  if (!place || error.getSeverity() != DiagnosticSeverity::Error)
    return;
  MLIRContext *context = place.getContext();
  std::string text = error.str();
  StringRef message = text;
  auto reword = [&](const Twine &words) {
    error = Diagnostic(error.getLocation(), DiagnosticSeverity::Error);
    error << words;
  };
  if (message.starts_with("block with no terminator") || message.starts_with("empty block"))
    return reword("this block needs a terminator at its end, such as 'return' in a function");
  if (message.contains("not found for custom op '") ||
      (message.starts_with("custom op '") && message.contains("' is unknown"))) {
    StringRef name = message.split("custom op '").second.split('\'').first;
    return reword("custom op '" + name + "' is unknown; " + suggestOp(name, context));
  }

  unsigned file = sources.getMainFileID();
  const char *at = sources.FindLocForLineAndColumn(file, place.getLine(), place.getColumn()).getPointer();
  if (!at || place.getColumn() == 0 || place.getFilename() != sources.getMemoryBuffer(file)->getBufferIdentifier())
    return;
  StringRef before(at - (place.getColumn() - 1), place.getColumn() - 1);
  StringRef after = StringRef(at, sources.getMemoryBuffer(file)->getBufferEnd() - at).split('\n').first;
  if (std::string advice = explainSyntax(message, before, after, context); !advice.empty())
    error << Twine("; " + advice);
}

void sluice::warnOfIgnoredAttributes(Operation *op) {
  using objectfifo::lagAttrName;
  ArrayRef<NamedAttribute> attributes = op->getRawDictionaryAttrs().getValue();
  if (auto function = dyn_cast<func::FuncOp>(op)) {
    warnOfMisspellings(op->getLoc(), attributes, {pto::entryAttrName, pto::kernelKindAttrName});
    for (unsigned index = 0; index < function.getNumArguments(); ++index)
      warnOfMisspellings(
          op->getLoc(), function_interface_impl::getArgAttrs(function, index),
          {pto::workspaceAttrName, pto::fftsAttrName, objectfifo::multipleOfAttrName, objectfifo::mayOverlapAttrName});
  } else if (attributes.empty()) {
    return;
  } else if (isa<ModuleOp>(op)) {
    warnOfMisspellings(op->getLoc(), attributes, {pto::targetAttrName});
  } else if (isa<scf::ForOp>(op)) {
    warnOfMisspellings(op->getLoc(), attributes, {lagAttrName});
  } else if (op->getDiscardableAttr(lagAttrName) && !isa<scf::IfOp>(op)) {
    // In a lowered kernel it also marks the branch around each stage of a pipeline.
    emitWarning(op->getLoc()) << "the attribute '" << lagAttrName << "' has no effect here; it belongs on an scf.for";
  } else if (isa<objectfifo::AcquireOp, objectfifo::ReleaseOp, objectfifo::FillOp, objectfifo::DrainOp,
                 objectfifo::LinkOp>(op)) {
    for (NamedAttribute attribute : attributes)
      if (!attribute.getName().strref().contains('.'))
        emitWarning(op->getLoc()) << "the attribute '" << attribute.getName().strref()
                                  << "' has no effect here; a FIFO's options belong on its objectfifo.create";
  }
}
