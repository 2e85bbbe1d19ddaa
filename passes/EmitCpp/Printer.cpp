#include "passes/EmitCpp/Printer.h"

#include "dialects/Source/Names.h"
#include "passes/Emit/NameTable.h"
#include "passes/Emit/Prepare.h"
#include "passes/EmitCpp/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;

namespace {

constexpr size_t lineWidth = 120;
/// Longer expressions get a variable. The limit is lower where the author gave the value a name.
constexpr size_t maxFolded = 80, maxFoldedNamed = 32;

/// C's order, except that operators whose order people confuse share a level, so that mixing them needs brackets.
enum Precedence { Conditional, Logical, Comparison, Bitwise, Additive, Multiplicative, Unary, Primary };

struct Expression {
  std::string text;
  Precedence precedence = Primary;
  /// The variables that the text names. It must be used, or saved, before one of them changes.
  SmallVector<Value, 2> reads = {};
  /// How many uses are still to be printed. Counted only if `reads` has any.
  unsigned pendingUses = 0;
};

std::optional<std::pair<StringRef, Precedence>> getBinaryOperator(Operation *op) {
  using Operator = std::pair<StringRef, Precedence>;
  auto is = [](StringRef text, Precedence precedence) { return [=](auto) { return Operator(text, precedence); }; };
  return llvm::TypeSwitch<Operation *, std::optional<Operator>>(op)
      .Case<emitc::AddOp>(is("+", Additive))
      .Case<emitc::SubOp>(is("-", Additive))
      .Case<emitc::MulOp>(is("*", Multiplicative))
      .Case<emitc::DivOp>(is("/", Multiplicative))
      .Case<emitc::RemOp>(is("%", Multiplicative))
      .Case<emitc::BitwiseAndOp>(is("&", Bitwise))
      .Case<emitc::BitwiseOrOp>(is("|", Bitwise))
      .Case<emitc::BitwiseXorOp>(is("^", Bitwise))
      .Case<emitc::BitwiseLeftShiftOp>(is("<<", Bitwise))
      .Case<emitc::BitwiseRightShiftOp>(is(">>", Bitwise))
      .Case<emitc::LogicalAndOp>(is("&&", Logical))
      .Case<emitc::LogicalOrOp>(is("||", Logical))
      .Case([](emitc::CmpOp compare) {
        static constexpr StringLiteral spellings[] = {"==", "!=", "<", "<=", ">", ">=", "<=>"};
        return Operator(spellings[static_cast<int>(compare.getPredicate())], Comparison);
      })
      .Default([](Operation *) { return std::nullopt; });
}

std::string declarator(Type type, StringRef name, bool isConst = false) {
  if (isa<emitc::PointerType>(type))
    return cpp::spell(type) + (isConst ? "const " : "") + name.str();
  return (isConst ? "const " : "") + cpp::spell(type) + " " + name.str();
}

class Printer {
public:
  explicit Printer(raw_ostream &output) : output(output) {}

  void printBlock(Block &block) {
    for (Operation &op : block)
      print(&op);
  }

  void printSignature(emitc::FuncOp function, StringRef specifiers, StringRef end) {
    SmallVector<std::string> parameters;
    for (Value argument : function.getArguments())
      parameters.push_back(declarator(argument.getType(), bind(argument, "arg")));
    Type result = function.getNumResults() ? function.getResultTypes().front() : Type();
    printList(specifiers.str() + (result ? cpp::spell(result) : "void") + " " + function.getName().str(), parameters,
              end);
    output << '\n';
  }

private:
  Expression &expressionOf(Value value) { return expressions[value.getParentBlock()][value]; }

  raw_ostream &startLine() {
    if (std::exchange(startsParagraph, false))
      output << '\n';
    return output.indent(indent);
  }

  /// `head(items)tail`, wrapped at the commas.
  void printList(StringRef head, ArrayRef<std::string> items, StringRef tail) {
    startLine() << head << '(';
    size_t column = indent + head.size() + 1, margin = column < lineWidth / 2 ? column : indent + 4;
    for (auto [index, item] : llvm::enumerate(items)) {
      if (index && column + item.size() + tail.size() + 3 > lineWidth) {
        (output << ",\n").indent(margin);
        column = margin;
      } else if (index) {
        output << ", ";
        column += 2;
      }
      output << item;
      column += item.size();
    }
    output << ')' << tail;
  }

  /// Gives `value` a name of its own.
  std::string bind(Value value, StringRef fallback = "tmp") {
    StringRef own = getName(value);
    std::string name = names.claim(cpp::variableName(own.empty() ? fallback : own));
    expressionOf(value) = {name};
    return name;
  }

  /// The text of one use of `value`, where an operator needs at least `precedence`.
  std::string use(Value value, Precedence precedence = Conditional, Expression *user = nullptr) {
    Expression &expression = expressionOf(value);
    if (!expression.reads.empty()) {
      --expression.pendingUses;
      if (user)
        user->reads.append(expression.reads);
    }
    return expression.precedence < precedence ? "(" + expression.text + ")" : expression.text;
  }

  SmallVector<std::string> useAll(ValueRange values, Expression *user = nullptr) {
    return llvm::map_to_vector(values, [&](Value value) { return use(value, Conditional, user); });
  }

  Expression compose(Operation *op) {
    Expression result;
    auto operand = [&](unsigned index, int precedence) {
      return use(op->getOperand(index), static_cast<Precedence>(precedence), &result);
    };
    auto join = [&](Precedence precedence, std::initializer_list<std::string> parts) {
      result.precedence = precedence;
      for (const std::string &part : parts)
        result.text += part;
    };
    if (auto binary = getBinaryOperator(op)) {
      auto [text, precedence] = *binary;
      int right = precedence == Bitwise ? Unary : precedence == Comparison ? Additive : precedence + 1;
      Operation *first = op->getOperand(0).getDefiningOp();
      bool chains = precedence >= Additive || (precedence == Logical && first && first->getName() == op->getName());
      join(precedence, {operand(0, chains ? precedence : right), " ", text.str(), " ", operand(1, right)});
    } else if (isa<emitc::ConditionalOp>(op)) {
      join(Conditional, {operand(0, Logical), " ? ", operand(1, Logical), " : ", operand(2, Logical)});
    } else if (isa<emitc::CastOp>(op)) {
      join(Unary, {"(", cpp::spell(op->getResult(0).getType()), ")", operand(0, Unary)});
    } else if (auto apply = dyn_cast<emitc::ApplyOp>(op)) {
      join(Unary, {apply.getApplicableOperator().str(), operand(0, Primary)});
    } else if (isa<emitc::UnaryMinusOp, emitc::LogicalNotOp>(op)) {
      join(Unary, {isa<emitc::UnaryMinusOp>(op) ? "-" : "!", operand(0, Primary)});
    } else if (StringRef callee = cast<emitc::CallOpaqueOp>(op).getCallee();
               callee == cpp::subscript || callee == cpp::offset) {
      join(Primary, {operand(0, Primary), "[", operand(1, Conditional), "]"});
      if (op->getNumOperands() == 3)
        join(Conditional, {" = ", operand(2, Conditional)});
    } else if (callee.ends_with("=")) {
      join(Conditional, {operand(0, Primary), callee.str(), " ", operand(1, Conditional)});
    } else {
      bool isMethod = callee.starts_with(".");
      join(Primary, {isMethod ? operand(0, Primary) : "", callee.str(), "(",
                     llvm::join(useAll(op->getOperands().drop_front(isMethod), &result), ", "), ")"});
    }
    return result;
  }

  /// Such a call reads or writes memory, so it stays where it is.
  static bool isAccess(Operation *op) {
    auto call = dyn_cast<emitc::CallOpaqueOp>(op);
    return call && (call.getCallee() == cpp::subscript || call.getCallee().starts_with("."));
  }

  static bool shouldFold(Value value, const Expression &expression) {
    if (isAccess(value.getDefiningOp()))
      return false;
    if (!value.hasOneUse() || expression.text.size() > (getName(value).empty() ? maxFolded : maxFoldedNamed))
      return false;
    OpOperand &only = *value.use_begin();
    // A loop would repeat its bound and step, and a compiler may fuse a product into a sum and so round it differently.
    return only.getOwner()->getBlock() == value.getParentBlock() &&
           !(isa<emitc::ForOp>(only.getOwner()) && only.getOperandNumber()) &&
           !(isa<FloatType>(value.getType()) && value.getDefiningOp<emitc::MulOp>());
  }

  void defer(Value value, Expression expression) {
    for (Value variable : expression.reads)
      readers[variable].push_back(value);
    if (!expression.reads.empty())
      expression.pendingUses = std::distance(value.use_begin(), value.use_end());
    expressionOf(value) = std::move(expression);
  }

  void save(Value value, StringRef text) {
    startLine() << declarator(value.getType(), bind(value), /*isConst=*/true) << " = " << text << ";\n";
  }

  /// Saves the folded expressions that are still needed, and that the assignments in `op` would change.
  void saveReaders(Operation *op) {
    op->walk([&](emitc::AssignOp assignment) {
      for (Value reader : std::exchange(readers[assignment.getVar()], {}))
        if (expressionOf(reader).pendingUses)
          save(reader, std::string(expressionOf(reader).text));
    });
  }

  void printBody(Block &block) {
    NameTable::Scope scope(names);
    indent += 2;
    printBlock(block);
    indent -= 2;
    startsParagraph = false;
    expressions.erase(&block);
  }

  void printFunction(emitc::FuncOp function) {
    names.claim(function.getName());
    NameTable::Scope scope(names);
    std::string specifiers;
    if (ArrayAttr list = function.getSpecifiersAttr())
      for (StringRef specifier : list.getAsValueRange<StringAttr>())
        specifiers += specifier.str() + " ";
    printSignature(function, specifiers, " {");
    printBody(function.front());
    startLine() << "}\n";
  }

  void printLoop(emitc::ForOp loop) {
    saveReaders(loop);
    NameTable::Scope scope(names);
    std::string start = use(loop.getLowerBound()), stop = use(loop.getUpperBound(), Additive),
                step = use(loop.getStep());
    // Blank lines set off the loops that hold a core's work.
    bool standsApart = isa<emitc::FuncOp>(loop->getParentOp());
    startsParagraph = standsApart;
    if (start == "0" && stop == "1" && step == "0") {
      startLine() << "while (true) {\n";
    } else {
      std::string counter = bind(loop.getInductionVar(), "i");
      startLine() << "for (" << declarator(loop.getInductionVar().getType(), counter) << " = " << start << "; "
                  << counter << " < " << stop << "; " << (step == "1" ? "++" + counter : counter + " += " + step)
                  << ") {\n";
    }
    printBody(*loop.getBody());
    startLine() << "}\n";
    startsParagraph = standsApart;
  }

  void printBranch(emitc::IfOp branch) {
    std::string condition = use(branch.getCondition());
    saveReaders(branch);
    startLine() << "if (" << condition << ") {\n";
    printBody(branch.getThenRegion().front());
    if (!branch.getElseRegion().empty() && !llvm::hasSingleElement(branch.getElseRegion().front())) {
      startLine() << "} else {\n";
      printBody(branch.getElseRegion().front());
    }
    startLine() << "}\n";
  }

  static bool initializes(Operation *op, Operation *variable) {
    return isa_and_present<emitc::AssignOp>(op) && isa_and_present<emitc::VariableOp>(variable) &&
           op->getOperand(0) == variable->getResult(0);
  }

  void printVariable(emitc::VariableOp variable) {
    startLine() << declarator(cast<emitc::LValueType>(variable.getType()).getValueType(), bind(variable, "state"));
    if (Operation *next = variable->getNextNode(); initializes(next, variable))
      output << " = " << use(next->getOperand(1));
    else if (StringRef initial = cast<emitc::OpaqueAttr>(variable.getValue()).getValue(); !initial.empty())
      output << " = " << initial;
    output << ";\n";
  }

  void printAssignment(emitc::AssignOp assignment) {
    if (initializes(assignment, assignment->getPrevNode()))
      return;
    std::string text = use(assignment.getValue());
    saveReaders(assignment);
    std::string variable = use(assignment.getVar());
    // In `x + a - b` the sum comes first, so only a lone addition can become `+=`.
    StringRef addend = text;
    if (!isa_and_present<emitc::AddOp>(assignment.getValue().getDefiningOp()) ||
        !addend.consume_front(variable + " + ") || addend.contains(' '))
      startLine() << variable << " = " << text << ";\n";
    else
      startLine() << (addend == "1" ? "++" + variable : variable + " += " + addend.str()) << ";\n";
  }

  void printCall(emitc::CallOpaqueOp call) {
    if (isAccess(call)) {
      std::string text = compose(call).text;
      startLine() << text << ';';
    } else if (StringRef element = call.getCallee(); element.consume_back("[]")) {
      std::string items = llvm::join(useAll(call.getOperands()), ", ");
      startLine() << element << ' ' << bind(call.getResult(0)) << "[] = {" << items << "};";
    } else if (!call.getNumResults())
      printList(call.getCallee(), useAll(call.getOperands()), ";");
    else if (call.getNumOperands())
      printList(declarator(call.getType(0), bind(call.getResult(0))), useAll(call.getOperands()), ";");
    else
      startLine() << declarator(call.getType(0), bind(call.getResult(0))) << ';';
    if (auto comment = call->getAttrOfType<StringAttr>(cpp::commentAttrName))
      output << " // " << asComment(comment);
    output << '\n';
  }

  static bool isStatement(emitc::CallOpaqueOp call) {
    auto type = call.getNumResults() ? dyn_cast<emitc::OpaqueType>(call.getType(0)) : nullptr;
    return !call.getNumResults() || (type && type.getValue() == call.getCallee());
  }

  void print(Operation *op) {
    if (auto call = dyn_cast<emitc::CallOpaqueOp>(op); call && isStatement(call))
      return printCall(call);
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](emitc::LiteralOp literal) {
          expressionOf(literal) = {literal.getValue().str(), literal.getValue().starts_with("-") ? Unary : Primary};
        })
        .Case([&](emitc::LoadOp load) { defer(load, {use(load.getOperand()), Primary, {load.getOperand()}}); })
        .Case([&](emitc::VariableOp variable) { printVariable(variable); })
        .Case([&](emitc::AssignOp assignment) { printAssignment(assignment); })
        .Case([&](emitc::ForOp loop) { printLoop(loop); })
        .Case([&](emitc::IfOp branch) { printBranch(branch); })
        .Case([&](emitc::FuncOp function) { printFunction(function); })
        .Case([&](emitc::IncludeOp include) { output << "#include <" << include.getInclude() << ">\n"; })
        .Case([&](emitc::VerbatimOp verbatim) {
          StringRef text = verbatim.getValue();
          (text.empty() || text.starts_with("#") ? output : startLine()) << text << '\n';
        })
        .Case([&](emitc::ReturnOp exit) {
          if (exit.getOperand())
            startLine() << "return " << use(exit.getOperand()) << ";\n";
        })
        .Case([](emitc::YieldOp) {})
        .Default([&](Operation *) {
          Value value = op->getResult(0);
          Expression expression = compose(op);
          if (shouldFold(value, expression))
            defer(value, std::move(expression));
          else
            save(value, expression.text);
        });
  }

  raw_ostream &output;
  unsigned indent = 0;
  bool startsParagraph = false;
  NameTable names;
  /// By the block that defines them, so that the table of a loop's body stays in the cache.
  DenseMap<Block *, DenseMap<Value, Expression>> expressions;
  /// For each variable, the folded expressions that name it.
  DenseMap<Value, SmallVector<Value>> readers;
};

} // namespace

std::string cpp::spell(Type type) {
  if (auto opaque = dyn_cast<emitc::OpaqueType>(type))
    return opaque.getValue().str();
  if (auto pointer = dyn_cast<emitc::PointerType>(type))
    return spell(pointer.getPointee()) + " *";
  if (isa<FloatType>(type))
    return type.isF16() ? "half" : type.isBF16() ? "bfloat16_t" : type.isF32() ? "float" : "double";
  if (type.isInteger(1))
    return "bool";
  return (type.isUnsignedInteger() ? "uint" : "int") + std::to_string(type.getIntOrFloatBitWidth()) + "_t";
}

void cpp::printCpp(ModuleOp module, raw_ostream &output) { Printer(output).printBlock(*module.getBody()); }

void cpp::printPrototype(emitc::FuncOp function, raw_ostream &output) {
  Printer(output).printSignature(function, "", ";");
}
