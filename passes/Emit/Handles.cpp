// A handle is a tile or view that is a block argument, or the result of a loop, a branch or a select.

#include "dialects/PTO/TileRules.h"
#include "dialects/Source/Names.h"
#include "passes/Emit/Prepare.h"
#include "passes/Emit/Windows.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

#include <deque>

using namespace mlir;
using namespace sluice;
using namespace sluice::pto;

namespace {

bool isTileOrView(Type type) { return isa<TileType, TensorViewType, PartitionViewType>(type); }
bool passesValuesOn(Operation *op) { return isa<scf::SCFDialect>(op->getDialect()) || isa<arith::SelectOp>(op); }
bool isHandle(Value value) {
  return isTileOrView(value.getType()) && (isa<BlockArgument>(value) || passesValuesOn(value.getDefiningOp()));
}

/// What is known of all the values that can reach a handle.
///
/// A tile's parts are its address, row offset, column offset, valid rows and valid columns. A view's are its pointer,
/// shape and strides, followed for a window by its offsets and sizes.
struct Form {
  /// For each part, the constant or kernel argument that it always is, or null if it must be passed along.
  SmallVector<OpFoldResult> fixed;
  /// The type that the tiles are windows on. Null if they can stand alone.
  TileType storage;
  /// The view that a view is, or is a window on.
  TensorViewType tensor;
  LayoutAttr layout;
};

class Flattener {
public:
  explicit Flattener(func::FuncOp function) : function(function), builder(function.getContext()) {}

  LogicalResult run() {
    SmallVector<Operation *> carriers;
    SmallVector<std::pair<Value, Value>> flows;
    function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!carriesHandles(op))
        return;
      carriers.push_back(op);
      forEachFlow(op, [&](Value from, Value to) {
        if (isTileOrView(to.getType()))
          flows.emplace_back(from, to);
      });
    });
    for (auto [from, to] : flows)
      groups.unionSets((isHandle(from) ? from : to).getAsOpaquePointer(), to.getAsOpaquePointer());
    // A loop's result and the argument of its body receive the same operands.
    for (Operation *op : carriers)
      if (isa<scf::ForOp, scf::WhileOp>(op))
        for (auto [result, argument] :
             llvm::zip(op->getResults(), op->getRegions().back().getArguments().take_back(op->getNumResults())))
          groups.unionSets(result.getAsOpaquePointer(), argument.getAsOpaquePointer());
    for (auto [from, to] : flows)
      if (!isHandle(from))
        origins[getGroup(to)].push_back(from);

    // Forms are settled before anything changes.
    for (auto [from, to] : flows)
      (void)getForm(to);
    for (Operation *op : carriers)
      for (OpOperand &operand : op->getOpOperands())
        if (isTileOrView(operand.get().getType()))
          operandForms[op].push_back(&getForm(getReceiver(operand)));
    for (Operation *op : carriers)
      if (failed(flatten(op)))
        return failure();
    return success();
  }

private:
  using Group = void *;

  Group getGroup(Value handle) { return groups.getLeaderValue(handle.getAsOpaquePointer()); }

  static Value getReceiver(OpOperand &operand) {
    Operation *op = operand.getOwner(), *parent = op->getParentOp();
    unsigned index = operand.getOperandNumber();
    if (isa<arith::SelectOp>(op))
      return op->getResult(0);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return loop.getTiedLoopResult(&operand);
    if (isa<scf::ConditionOp>(op))
      return parent->getResult(index - 1);
    if (auto loop = dyn_cast<scf::WhileOp>(isa<scf::YieldOp>(op) ? parent : op))
      return loop.getBeforeArguments()[index];
    return parent->getResult(index);
  }

  /// The form that `value` alone would give a handle.
  Form describeOrigin(Value value) {
    if (isHandle(value))
      return getForm(value);
    Form form;
    auto addParts = [&](ValueRange parts) {
      for (Value part : parts) {
        OpFoldResult known = getAsOpFoldResult(part);
        bool isArgument = isa<BlockArgument>(part) && part.getParentBlock() == &function.front();
        form.fixed.push_back(isa<Attribute>(known) || isArgument ? known : nullptr);
      }
    };
    if (auto window = value.getDefiningOp<PartitionViewOp>()) {
      form = describeOrigin(window.getSource());
      addParts(window->getOperands().drop_front());
    } else if (auto tensor = value.getDefiningOp<MakeTensorViewOp>()) {
      form.tensor = tensor.getType();
      form.layout = tensor.getLayoutAttr();
      addParts(tensor->getOperands());
    } else if (Value root = getRoot(value); root != value) {
      if (isHandle(root))
        form.storage = getForm(root).storage;
      if (!form.storage)
        form.storage = cast<TileType>(root.getType());
    }
    return form;
  }

  const Form &getForm(Value handle) {
    auto [known, isNew] = formOfGroup.try_emplace(getGroup(handle));
    if (!isNew)
      return *known->second;
    Form &settled = *(known->second = &forms.emplace_back());
    std::optional<Form> common;
    for (Value origin : origins.lookup(getGroup(handle))) {
      Form form = describeOrigin(origin);
      if (!common)
        common = form;
      for (auto [part, other] : llvm::zip(common->fixed, form.fixed))
        if (part != other)
          part = nullptr;
      if (common->storage != form.storage)
        common->storage = nullptr;
      if (!common->layout)
        common->layout = form.layout;
      if (common->tensor != form.tensor)
        common->tensor = TensorViewType::get(handle.getContext(),
                                             SmallVector<int64_t>(form.tensor.getShape().size(), ShapedType::kDynamic),
                                             form.tensor.getElementType());
    }
    settled = *common;
    if (auto type = dyn_cast<TileType>(handle.getType())) {
      OpFoldResult offset = settled.storage ? OpFoldResult() : builder.getIndexAttr(0);
      auto valid = [&](int64_t extent) {
        return ShapedType::isDynamic(extent) ? OpFoldResult() : builder.getIndexAttr(extent);
      };
      settled.fixed = {nullptr, offset, offset, valid(type.getValidRows()), valid(type.getValidCols())};
    }
    return settled;
  }

  static Value getRoot(Value tile) {
    while (auto window = tile.getDefiningOp<SubviewOp>())
      tile = window.getSource();
    return tile;
  }

  /// Appends the parts of `value` that `form` passes along.
  LogicalResult takeApart(Value value, const Form &form, Location loc, SmallVectorImpl<Value> &passed) {
    SmallVector<OpFoldResult> parts;
    if (isa<TileType>(value.getType())) {
      auto window = value.getDefiningOp<SubviewOp>();
      if (window)
        stateValidExtents(window);
      if (form.storage ? getStorageType(value) != form.storage : window && !isContiguous(window))
        return emitError(loc) << describe(value) << " is a window on a wider tile, so it can be an alternative only to "
                              << "other windows on tiles of that type";
      Value row = builder.create<arith::ConstantIndexOp>(loc, 0), col = row;
      for (; form.storage && window; window = window.getSource().getDefiningOp<SubviewOp>()) {
        row = builder.createOrFold<arith::AddIOp>(loc, window.getRowOffset(), row);
        col = builder.createOrFold<arith::AddIOp>(loc, window.getColOffset(), col);
      }
      parts = {buildAddress(builder, loc, form.storage ? getRoot(value) : value), row, col};
      llvm::append_range(parts, getValidExtents(value));
    } else if (auto window = value.getDefiningOp<PartitionViewOp>()) {
      llvm::append_range(parts, window.getSource().getDefiningOp()->getOperands());
      llvm::append_range(parts, window->getOperands().drop_front());
    } else {
      llvm::append_range(parts, value.getDefiningOp()->getOperands());
    }
    for (auto [part, fixed] : llvm::zip_equal(parts, form.fixed))
      if (!fixed)
        passed.push_back(getValueOrCreateConstantIndexOp(builder, loc, part));
    return success();
  }

  /// The types and names of the values that stand for `value`.
  SmallVector<std::pair<Type, std::string>> getPassed(Value value, const Form *form) {
    StringRef name = getName(value);
    if (!form)
      return {{value.getType(), name.str()}};
    constexpr StringLiteral tileParts[] = {"addr", "row", "col", "rows", "cols"};
    constexpr StringLiteral viewParts[] = {"extent", "stride", "offset", "size"};
    SmallVector<std::pair<Type, std::string>> passed;
    for (auto [index, fixed] : llvm::enumerate(form->fixed)) {
      if (fixed)
        continue;
      StringRef part = !form->tensor ? tileParts[index]
                       : index       ? viewParts[(index - 1) / form->tensor.getShape().size()]
                                     : StringLiteral("ptr");
      Type type = index          ? builder.getIndexType()
                  : form->tensor ? Type(PtrType::get(value.getContext(), form->tensor.getElementType()))
                                 : builder.getI64Type();
      passed.emplace_back(type, name.empty() ? part.str() : (name + "_" + part).str());
    }
    return passed;
  }

  /// Replaces `value` by what the first of `passed` describe, and drops those.
  void putTogether(Value value, const Form *form, ValueRange &passed) {
    auto next = [&] { return std::exchange(passed, passed.drop_front()).front(); };
    if (!form)
      return value.replaceAllUsesWith(next());
    Location loc = unnamed(value.getLoc()), namedLoc = named(loc, getName(value));
    SmallVector<Value> parts;
    for (OpFoldResult fixed : form->fixed)
      parts.push_back(fixed ? getValueOrCreateConstantIndexOp(builder, loc, fixed) : next());

    Value whole;
    if (auto type = dyn_cast<TileType>(value.getType())) {
      auto ifDynamic = [](int64_t valid, Value extent) { return ShapedType::isDynamic(valid) ? extent : nullptr; };
      // A window's own valid extents are all that count, so its storage may borrow them.
      TileType storage = form->storage ? form->storage : type;
      whole = builder.create<AllocTileOp>(form->storage ? loc : namedLoc, storage, parts[0],
                                          ifDynamic(storage.getValidRows(), parts[3]),
                                          ifDynamic(storage.getValidCols(), parts[4]));
      if (form->storage)
        whole = builder.create<SubviewOp>(namedLoc, type, whole, parts[1], parts[2],
                                          ArrayRef<int64_t>{type.getRows(), type.getCols()},
                                          ValueRange(parts).take_back(2));
    } else {
      size_t rank = form->tensor.getShape().size();
      auto list = [&](size_t index) { return ValueRange(parts).slice(1 + index * rank, rank); };
      bool isWindow = isa<PartitionViewType>(value.getType());
      whole = builder.create<MakeTensorViewOp>(isWindow ? loc : namedLoc, form->tensor, parts[0], list(0), list(1),
                                               form->layout);
      if (isWindow)
        whole = builder.create<PartitionViewOp>(namedLoc, value.getType(), whole, list(2), list(3));
    }
    value.replaceAllUsesWith(whole);
  }

  const Form *findForm(Value value) { return isTileOrView(value.getType()) ? &getForm(value) : nullptr; }

  void flattenArguments(Block &block) {
    SmallVector<BlockArgument> old(block.getArguments());
    builder.setInsertionPointToStart(&block);
    for (BlockArgument argument : old) {
      unsigned start = block.getNumArguments();
      for (const auto &[type, name] : getPassed(argument, findForm(argument)))
        block.addArgument(type, named(argument.getLoc(), name));
      ValueRange passed = block.getArguments().drop_front(start);
      putTogether(argument, findForm(argument), passed);
    }
    block.eraseArguments(0, old.size());
  }

  LogicalResult flatten(Operation *op) {
    builder.setInsertionPoint(op);
    Location loc = unnamed(op->getLoc());
    SmallVector<Value> operands;
    ArrayRef<const Form *> remaining = operandForms[op];
    for (Value operand : op->getOperands()) {
      if (!isTileOrView(operand.getType()))
        operands.push_back(operand);
      else if (failed(takeApart(operand, *remaining.consume_front(), loc, operands)))
        return failure();
    }
    if (op->hasTrait<OpTrait::IsTerminator>()) {
      op->setOperands(operands);
      return success();
    }

    SmallVector<Type> types;
    SmallVector<std::string> names;
    for (Value result : op->getResults()) {
      for (const auto &[type, name] : getPassed(result, findForm(result))) {
        types.push_back(type);
        names.push_back(name);
      }
    }
    SmallVector<Value> results;
    if (isa<arith::SelectOp>(op)) {
      for (auto [index, name] : llvm::enumerate(names))
        results.push_back(builder.create<arith::SelectOp>(named(loc, name), operands[0], operands[1 + index],
                                                          operands[1 + names.size() + index]));
    } else {
      OperationState state(named(loc, llvm::join(names, ",")), op->getName(), operands, types, op->getAttrs());
      for (Region &region : op->getRegions())
        state.addRegion()->takeBody(region);
      Operation *flat = builder.create(state);
      llvm::append_range(results, flat->getResults());
      for (Region &region : flat->getRegions())
        for (Block &block : region)
          flattenArguments(block);
      builder.setInsertionPoint(op);
    }
    ValueRange passed = results;
    for (Value result : op->getResults())
      putTogether(result, findForm(result), passed);
    op->erase();
    return success();
  }

  func::FuncOp function;
  OpBuilder builder;
  /// Handles that flow into one another have one form.
  llvm::EquivalenceClasses<Group> groups;
  DenseMap<Group, SmallVector<Value>> origins;
  DenseMap<Group, Form *> formOfGroup;
  std::deque<Form> forms;
  /// The forms of the receivers of an op's tiles and views, in order.
  DenseMap<Operation *, SmallVector<const Form *>> operandForms;
};

} // namespace

void sluice::forEachFlow(Operation *op, function_ref<void(Value, Value)> visit) {
  auto flow = [&](ValueRange from, ValueRange to, ValueRange alsoTo = {}) {
    for (auto [index, value] : llvm::enumerate(from)) {
      visit(value, to[index]);
      if (!alsoTo.empty())
        visit(value, alsoTo[index]);
    }
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](arith::SelectOp select) {
        visit(select.getTrueValue(), select);
        visit(select.getFalseValue(), select);
      })
      .Case([&](scf::IfOp branch) {
        if (branch.getNumResults())
          for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
            flow(yield.getOperands(), branch.getResults());
      })
      .Case([&](scf::ForOp loop) {
        flow(loop.getInitArgs(), loop.getRegionIterArgs(), loop.getResults());
        flow(loop.getYieldedValues(), loop.getRegionIterArgs(), loop.getResults());
      })
      .Case([&](scf::WhileOp loop) {
        flow(loop.getInits(), loop.getBeforeArguments());
        flow(loop.getYieldOp().getOperands(), loop.getBeforeArguments());
        flow(loop.getConditionOp().getArgs(), loop.getAfterArguments(), loop.getResults());
      });
}

bool sluice::carriesHandles(Operation *op) {
  return passesValuesOn(op) &&
         (llvm::any_of(op->getOperandTypes(), isTileOrView) || llvm::any_of(op->getResultTypes(), isTileOrView));
}

LogicalResult sluice::flattenHandles(func::FuncOp function) { return Flattener(function).run(); }
