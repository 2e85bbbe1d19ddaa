// Ends whose objects are copied by code next to their accesses.

#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Names.h"
#include "passes/ExpandFifos/Expansions.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace sluice;
using namespace sluice::expand;
using namespace sluice::objectfifo;
using arith::CmpIPredicate;

namespace {

/// The type under which a ring keeps tiles of `type`.
pto::TileType getStorage(Type type) { return withValidShape(cast<pto::TileType>(type), getLargestShape(type)); }

/// The extents of the objects that an end holds, oldest first. They are plain values if each object begins and ends in
/// one block, and otherwise counters.
class HeldExtents {
public:
  HeldExtents(Accesses accesses, StringRef name) : arePlain(isStraight(accesses)), held(getLargestAcquire(accesses)) {
    if (arePlain)
      return;
    IndexBuilder builder(accesses.front());
    for (Extents &counters : held)
      counters = {builder.counter(name + "_rows"), builder.counter(name + "_cols")};
  }

  Extents get(IndexBuilder &builder, size_t position) const {
    Extents known = held[position];
    return arePlain ? known : Extents{builder.get(known[0]), builder.get(known[1])};
  }

  void set(IndexBuilder &builder, size_t position, Extents extents) {
    for (auto [known, extent] : llvm::zip(held[position], extents))
      arePlain ? void(known = extent) : builder.set(known, extent);
  }

  void drop(IndexBuilder &builder, size_t count) {
    for (size_t position = count; position < held.size(); ++position)
      set(builder, position - count, get(builder, position));
  }

  size_t capacity() const { return held.size(); }

private:
  bool arePlain;
  SmallVector<Extents> held;
};

/// Points the accesses of one end at a ring of static tiles within its core. Subclasses fill or empty that ring.
class EndRewriter {
public:
  /// Reads `fifo` as the author declared it.
  EndRewriter(CreateOp fifo, Port port, Accesses accesses, Analyses analyses)
      : fifo(fifo), port(port), accesses(accesses), analyses(analyses), name(fifo.getSymName()),
        type(cast<pto::TileType>(fifo.getObjectType(port))), part(fifo.getShape(port)), whole(fifo.getWholeShape()),
        splitAxis(fifo.getSplitAxis(port)) {}
  virtual ~EndRewriter() = default;

  void rewrite(CreateOp ownRing) {
    ring = ownRing;
    bool isUncertain = llvm::any_of(accesses, [&](Operation *access) {
      auto [least, most] = analyses.heldCounts.before(access);
      return least != most && least < static_cast<int>(access->getNumResults());
    });
    if (isUncertain)
      heldCounter = IndexBuilder(accesses.front()).counter(name + "_held");
    if (isRagged(type) || (port == Port::Produce && statesValid(accesses)))
      heldExtents.emplace(accesses, name);
    for (Operation *access : accesses) {
      access->setAttr("fifo", FlatSymbolRefAttr::get(ring));
      if (auto op = dyn_cast<AcquireOp>(access))
        acquire(op);
      else
        release(cast<ReleaseOp>(access));
    }
  }

protected:
  /// Starts a new object, which is to have at most `limit` extents. Returns those that it has.
  virtual Extents begin(CopyBuilder &, AcquireOp, int /*position*/, Extents limit) { return limit; }
  /// Follows the producer's release of an object.
  virtual void end(CopyBuilder &, ReleaseOp, Extents) {}

  /// Where this core's part starts in a whole object.
  Extents getStart(CopyBuilder &builder) const {
    Extents start = builder.constants({0, 0});
    if (splitAxis)
      start[*splitAxis] = builder.multiply(builder.position<pto::GetSubblockIdxOp>("core"), part[*splitAxis]);
    return start;
  }

  /// This core's part of an object of `extents`, if that is no more than `limit`.
  Extents takePart(CopyBuilder &builder, Extents extents, Extents limit) const {
    Extents left = builder.remaining(extents, getStart(builder), limit);
    if (splitAxis && getConstantIntValue(extents[*splitAxis]) == part[*splitAxis] * vectorCoresPerBlock)
      left[*splitAxis] = limit[*splitAxis];
    return left;
  }

  /// Has `copy` fill the ring's next tile, and returns what it does.
  Extents receive(CopyBuilder &builder, AcquireOp op, int position, function_ref<Extents(Value)> copy) {
    Extents extents =
        copy(IndexBuilder::withName(builder.acquire(ring, Port::Produce), getName(op.getResult(position))));
    builder.release(ring, Port::Produce);
    return extents;
  }

  /// Pads what the author sees of `tile` outside `seen`.
  void pad(CopyBuilder &builder, Value tile, Extents seen) const {
    for (int axis : {0, 1})
      if (ShapedType::isDynamic(getStatedShape(type)[axis]))
        seen[axis] = builder.constant(getLargestShape(type)[axis]);
    builder.pad(tile, seen);
  }

  void copyIn(CopyBuilder &builder, Value source, Extents start, Value tile, Extents size) const {
    pad(builder, tile, size);
    // pto-isa lays out a compact tile in L0 by its valid extents, which must then be those that the author sees.
    bool isOperand = type.getMemory() != Memory::Vec && type.getMemory() != Memory::Mat;
    for (int axis : {0, 1})
      if (isOperand && !ShapedType::isDynamic(getStatedShape(type)[axis]))
        size[axis] = builder.constant(getStatedShape(type)[axis]);
    builder.copyIn(source, start, tile, size);
  }

  Value advance(IndexBuilder &builder, StringRef suffix, function_ref<Value(Value)> next) {
    Value &counter = counters[suffix];
    if (!counter)
      counter = builder.counter(name + suffix);
    Value number = builder.get(counter);
    builder.set(counter, next(number));
    return number;
  }

  CreateOp fifo, ring;
  Port port;
  Accesses accesses;
  Analyses analyses;
  StringRef name;
  /// What the author sees.
  pto::TileType type;

private:
  Extents getLimit(CopyBuilder &builder, ValueRange valid) const {
    Extents extents = builder.constants(whole);
    if (!valid.empty())
      extents = builder.remaining({valid[0], valid[1]}, builder.constants({0, 0}), extents);
    return takePart(builder, extents, builder.constants(part));
  }

  void acquire(AcquireOp op) {
    CopyBuilder builder(op);
    int count = op.getCount();
    auto [least, most] = analyses.heldCounts.before(op);
    Extents limit = getLimit(builder, op.getValid());
    Value held = heldCounter ? builder.get(heldCounter) : nullptr;
    for (int position = least; position < count; ++position) {
      Value isNew = position < most ? builder.compare(CmpIPredicate::sle, held, builder.constant(position)) : nullptr;
      builder.when(isNew, [&] {
        Extents extents = begin(builder, op, position, limit);
        if (heldExtents)
          heldExtents->set(builder, position, extents);
      });
    }
    if (heldCounter && least < count)
      builder.set(heldCounter, most > count ? builder.create<arith::MaxSIOp>(held, builder.constant(count))
                                            : builder.constant(count));
    op.getValidMutable().clear();
    if (!isRagged(type))
      return;

    builder.setInsertionPointAfter(op);
    for (OpResult object : op->getResults()) {
      Extents extents = heldExtents->get(builder, object.getResultNumber());
      object.setType(getStorage(type));
      Value ragged = builder.retype(object, type, extents);
      object.replaceAllUsesExcept(ragged, ragged.getDefiningOp());
      // A link downstream has asked for the extents.
      for (Operation *user : llvm::make_early_inc_range(ragged.getUsers()))
        if (isa<UnrealizedConversionCastOp>(user)) {
          user->replaceAllUsesWith(extents);
          user->erase();
        }
    }
  }

  void release(ReleaseOp op) {
    CopyBuilder builder(op);
    builder.setInsertionPointAfter(op);
    size_t count = op.getCount();
    for (size_t position = 0; position < count && port == Port::Produce; ++position)
      end(builder, op,
          heldExtents && position < heldExtents->capacity() ? heldExtents->get(builder, position)
                                                            : getLimit(builder, {}));
    if (heldExtents)
      heldExtents->drop(builder, count);
    if (heldCounter)
      builder.set(heldCounter, builder.add(builder.get(heldCounter), -static_cast<int64_t>(count)));
  }

  /// The largest extents of this core's part, and those of an object that states none.
  Shape part, whole;
  std::optional<int> splitAxis;
  Value heldCounter;
  std::optional<HeldExtents> heldExtents;
  llvm::StringMap<Value> counters;
};

/// The core's end of a fill or a drain.
class GmRewriter final : public EndRewriter {
public:
  GmRewriter(CreateOp fifo, Port port, Accesses accesses, Analyses analyses)
      : EndRewriter(fifo, port, accesses, analyses), supplies(analyses.supplies.of(fifo)), repeats(fifo.getRepeats()) {}

  LogicalResult check() {
    bool mayChangeDrain = supplies.size() > 1 && holdsAcrossSupplies();
    for (const Supply *supply : supplies)
      for (Operation *op : *supply) {
        Value view = GmEnd(op).getView();
        auto viewType = cast<pto::PartitionViewType>(view.getType());
        if (isRagged(viewType) && !view.getDefiningOp<pto::PartitionViewOp>())
          return op->emitOpError("must yield a view of dynamic size straight from its pto.partition_view");
        if (viewType.getShape().size() > 2 && !getRowDimension(viewType) && statesValid(accesses))
          return op->emitOpError() << "yields " << viewType << ", whose rows do not lie along one dimension, so they "
                                   << "cannot be cut to the valid extents of an acquire";
      }
    for (Operation *access : accesses)
      if (auto op = dyn_cast<AcquireOp>(access);
          op && takesExtentsFromDrain(op) && (!analyses.supplies.of(access) || mayChangeDrain))
        return op.emitOpError() << "needs valid [rows, cols]; an object takes its extents from its view only if the "
                                << "drain of @" << name << " comes before this, and no other while it is held";
    return success();
  }

  void restartAtEachSupply() {
    for (const Supply *supply : supplies) {
      IndexBuilder builder(supply->front());
      advance(builder, "_object", [&](Value) { return builder.constant(0); });
    }
  }

  void eraseSupplies() {
    for (const Supply *supply : supplies)
      for (Operation *op : *supply)
        op->erase();
  }

private:
  bool takesExtentsFromDrain(AcquireOp op) const {
    return port == Port::Produce && isRagged(type) && op.getValid().empty();
  }

  bool holdsAcrossSupplies() const {
    for (size_t index = 1; index < accesses.size(); ++index)
      if (analyses.heldCounts.before(accesses[index]).most > 0 &&
          analyses.supplies.of(accesses[index]) != analyses.supplies.of(accesses[index - 1]))
        return true;
    return !isStraight(accesses);
  }

  Value nextNumber(IndexBuilder &builder, int step) {
    return advance(builder, "_object", [&](Value number) { return builder.add(number, step); });
  }

  /// Computes the view of an object of `supply`, and has `use` work on this core's part of it.
  Extents withView(CopyBuilder &builder, ArrayRef<Operation *> supply, Value number, Extents limit,
                   function_ref<void(Operation *, Value, Extents)> use) {
    GmEnd first(supply.front());
    if (supply.size() == 1) {
      IRMapping values;
      values.map(first.getBody().getArgument(0), number);
      for (Operation &op : first.getBody().without_terminator())
        builder.clone(op, values);
      Value view = values.lookupOrDefault(first.getView());
      Extents size = takePart(builder, *builder.measure(view), limit);
      use(first, view, size);
      return size;
    }
    OpBuilder::InsertionGuard guard(builder);
    Value count = builder.createOrFold<arith::MaxSIOp>(first.getCount(), builder.constant(0));
    auto branch = builder.create<scf::IfOp>(TypeRange{number.getType(), number.getType()},
                                            builder.compare(CmpIPredicate::slt, number, count), true);
    builder.setInsertionPointToStart(branch.thenBlock());
    builder.create<scf::YieldOp>(withView(builder, supply.take_front(), number, limit, use));
    builder.setInsertionPointToStart(branch.elseBlock());
    Value later = builder.create<arith::SubIOp>(number, count);
    builder.create<scf::YieldOp>(withView(builder, supply.drop_front(), later, limit, use));
    return {branch.getResult(0), branch.getResult(1)};
  }

  Extents begin(CopyBuilder &builder, AcquireOp op, int position, Extents limit) override {
    if (takesExtentsFromDrain(op))
      return withView(builder, *analyses.supplies.of(op), builder.add(nextNumber(builder, 0), position * repeats),
                      limit, [](Operation *, Value, Extents) {});
    if (port == Port::Produce)
      return limit;
    const Supply &supply = *analyses.supplies.of(op);
    auto load = [&](function_ref<Value()> getNumber) {
      return receive(builder, op, position, [&](Value tile) {
        return withView(builder, supply, getNumber(), limit, [&](Operation *, Value view, Extents size) {
          copyIn(builder, view, getStart(builder), tile, size);
        });
      });
    };
    if (!analyses.readAhead.contains(fifo) || supply.size() > 1)
      return load([&] { return nextNumber(builder, 1); });
    Value number = nextNumber(builder, 1), next = builder.add(number, 1);
    builder.when(builder.compare(CmpIPredicate::eq, number, builder.constant(0)),
                 [&] { load([&] { return number; }); });
    builder.when(builder.compare(CmpIPredicate::slt, next, GmEnd(supply.front()).getCount()),
                 [&] { load([&] { return next; }); });
    return withView(builder, supply, number, limit, [](Operation *, Value, Extents) {});
  }

  void end(CopyBuilder &builder, ReleaseOp op, Extents extents) override {
    Value tile = builder.acquire(ring, Port::Consume), number = nextNumber(builder, repeats);
    {
      OpBuilder::InsertionGuard guard(builder);
      if (repeats > 1) {
        Value last = builder.add(number, repeats);
        auto copies = builder.create<scf::ForOp>(number, last, builder.constant(1));
        builder.setInsertionPointToStart(copies.getBody());
        number = IndexBuilder::withName(copies.getInductionVar(), "copy");
      }
      withView(builder, *analyses.supplies.of(op), number, extents, [&](Operation *drain, Value view, Extents size) {
        OpBuilder::InsertionGuard beforeBranch(builder);
        if (cast<DrainOp>(drain).getFirstCoreOnly())
          builder.enterFirstCore();
        builder.copyOut(tile, view, getStart(builder), size);
      });
    }
    builder.release(ring, Port::Consume);
  }

  SmallVector<Supply *> supplies;
  int repeats;
};

/// An end that copies whole objects, or as a consumer pieces of them, to or from another FIFO on its core.
class Forwarder final : public EndRewriter {
public:
  using EndRewriter::EndRewriter;

  CreateOp other;
  Shape pieces = {1, 1};
  bool byColumns = false;
  /// The values of the first objects, which the consumer makes for itself.
  SmallVector<TypedAttr> initial;

private:
  Extents fetch(CopyBuilder &builder, Value tile, Extents limit) {
    int64_t total = pieces[0] * pieces[1];
    Extents start = builder.constants({0, 0});
    Value isLast;
    if (total > 1) {
      Value piece = advance(builder, "_piece", [&](Value number) { return builder.rotate(number, 1, total); });
      int minor = !byColumns;
      Value across = builder.constant(pieces[minor]);
      if (pieces[!minor] > 1)
        start[!minor] = builder.createOrFold<arith::DivUIOp>(piece, across);
      start[minor] = pieces[!minor] > 1 ? builder.createOrFold<arith::RemUIOp>(piece, across) : piece;
      for (auto [offset, extent] : llvm::zip(start, getLargestShape(type)))
        offset = builder.createOrFold<arith::MulIOp>(offset, builder.constant(extent));
      isLast = builder.compare(CmpIPredicate::eq, piece, builder.constant(total - 1));
    }
    Value source = IndexBuilder::withName(builder.acquire(other, Port::Consume), other.getSymName());
    if (isRagged(source.getType())) {
      auto extents = builder.create<UnrealizedConversionCastOp>(TypeRange(ValueRange(limit)), source);
      Extents left = builder.remaining({extents.getResult(0), extents.getResult(1)}, start, limit);
      for (int axis : {0, 1})
        if (ShapedType::isDynamic(getStatedShape(source.getType())[axis]))
          limit[axis] = left[axis];
    }
    copyIn(builder, source, start, tile, limit);
    builder.when(isLast, [&] { builder.release(other, Port::Consume); });
    return limit;
  }

  Extents begin(CopyBuilder &builder, AcquireOp op, int position, Extents limit) override {
    if (port == Port::Produce)
      return limit;
    return receive(builder, op, position, [&](Value tile) {
      if (initial.empty())
        return fetch(builder, tile, limit);
      OpBuilder::InsertionGuard guard(builder);
      Value number = advance(builder, "_object", [&](Value before) { return builder.add(before, 1); });
      auto isBelow = [&](size_t bound) { return builder.compare(CmpIPredicate::slt, number, builder.constant(bound)); };
      auto branch = builder.create<scf::IfOp>(isBelow(initial.size()), /*withElseRegion=*/true);
      builder.setInsertionPointToStart(branch.thenBlock());
      Value value = builder.create<arith::ConstantOp>(initial.back());
      for (size_t index = initial.size() - 1; index > 0; --index) {
        Value earlier = builder.create<arith::ConstantOp>(initial[index - 1]);
        value = builder.create<arith::SelectOp>(isBelow(index), earlier, value);
      }
      pad(builder, tile, limit);
      builder.splat(tile, value, limit);
      builder.setInsertionPointToStart(branch.elseBlock());
      return fetch(builder, tile, limit);
    });
  }

  void end(CopyBuilder &builder, ReleaseOp, Extents extents) override {
    Value tile = builder.acquire(ring, Port::Consume);
    Value slot = IndexBuilder::withName(builder.acquire(other, Port::Produce), name + "_slot");
    builder.copyOut(tile, slot, builder.constants({0, 0}), extents);
    builder.release(other, Port::Produce);
    builder.release(ring, Port::Consume);
  }
};

CreateOp buildRing(CreateOp fifo, Port port, const Twine &name, std::optional<uint32_t> depth) {
  return objectfifo::buildRing(fifo, port, name, getStorage(fifo.getObjectType(port)), depth);
}

/// Turns `fifo` itself into the ring of `port`, whose other end the rewritten accesses serve.
void becomeRing(CreateOp fifo, Port port) {
  CreateOp ring =
      buildRing(fifo, port, fifo.getSymName(), fifo.getLocalDepth(port) ? fifo.getLocalDepth(port) : fifo.getDepth());
  fifo.getProperties() = ring.getProperties();
  ring.erase();
}

/// Gives an end of a FIFO that stays a ring of its own.
CreateOp addRing(CreateOp fifo, Port port, SymbolTable &symbols) {
  CreateOp ring =
      buildRing(fifo, port, fifo.getSymName() + (port == Port::Produce ? "_out" : "_in"), fifo.getLocalDepth(port));
  symbols.insert(ring, fifo->getIterator());
  port == Port::Produce ? fifo.removeProducerDepthAttr() : fifo.removeConsumerDepthAttr();
  return ring;
}

LogicalResult expandGmEnd(CreateOp fifo, std::array<Accesses, 2> byPort, Analyses analyses) {
  Port port = fifo.getFrom() == End::Gm ? Port::Consume : Port::Produce;
  GmRewriter rewriter(fifo, port, byPort[static_cast<int>(port)], analyses);
  if (failed(rewriter.check()))
    return failure();
  becomeRing(fifo, port);
  if (analyses.readAhead.contains(fifo) && !fifo.getDepth())
    fifo.setDepth(2);
  rewriter.restartAtEachSupply();
  rewriter.rewrite(fifo);
  rewriter.eraseSupplies();
  return success();
}

/// Only loads, and copies of rows within UB, stop at an object's edge. Any other copy would overwrite the padding.
LogicalResult checkPadding(CreateOp fifo, LinkOp link, Accesses consumer, SymbolTable &symbols) {
  auto tile = dyn_cast<pto::TileType>(fifo.getObjectType(Port::Consume));
  Type source = link ? symbols.lookup<CreateOp>(link.getSource()).getObjectType(Port::Consume) : fifo.getProducerType();
  bool isMoved = !fifo.crossesCores() && isa<pto::TileType>(source) && (link || source != tile);
  if (!isMoved || !getPadValue(tile) || (tile.getMemory() == Memory::Vec && tile.isRowMajor()))
    return success();
  if (!(statesValid(consumer) || (link && isRagged(source))) ||
      llvm::all_of(getStatedShape(tile), ShapedType::isDynamic))
    return success();
  return fifo.emitOpError() << "cannot pad a ragged object that is moved from " << source
                            << "; only a load from GM, or a "
                            << "move between vec tiles that are row-major, leaves the padding alone";
}

void expandLink(CreateOp fifo, LinkOp link, Accesses accesses, Analyses analyses) {
  Forwarder consumer(fifo, Port::Consume, accesses, analyses);
  consumer.other = analyses.symbols.lookup<CreateOp>(link.getSource());
  consumer.pieces = countPieces(consumer.other, fifo);
  consumer.byColumns = link.getOrder() == Split::Cols;
  becomeRing(fifo, Port::Consume);
  consumer.rewrite(fifo);
  link.erase();
}

/// A FIFO between two ends of the author's stays, with static types.
void expandRagged(CreateOp fifo, std::array<Accesses, 2> byPort, Analyses analyses) {
  std::array<Type, 2> types = {fifo.getObjectType(Port::Produce), fifo.getObjectType(Port::Consume)};
  bool hasRaggedType = llvm::any_of(types, isRagged), isOneRing = types[0] == types[1];
  std::array<std::unique_ptr<EndRewriter>, 2> rewriters;
  std::array<CreateOp, 2> rings = {fifo, fifo};
  for (Port port : {Port::Produce, Port::Consume}) {
    int index = static_cast<int>(port);
    bool makesInitial = port == Port::Consume && fifo.countInitial();
    if (!isa<pto::TileType>(types[index]) || !(hasRaggedType || makesInitial || statesValid(byPort[index])))
      continue;
    if (!fifo.crossesCores() && (isOneRing || port == Port::Produce)) {
      rewriters[index] = std::make_unique<EndRewriter>(fifo, port, byPort[index], analyses);
      types[index] = getStorage(types[index]);
      continue;
    }
    auto forwarder = std::make_unique<Forwarder>(fifo, port, byPort[index], analyses);
    forwarder->other = fifo;
    for (int object = 0; makesInitial && object < fifo.countInitial(); ++object)
      forwarder->initial.push_back(fifo.getInitialValue(object));
    rewriters[index] = std::move(forwarder);
    rings[index] = addRing(fifo, port, analyses.symbols);
    types[index] = fifo.crossesCores() ? fifo.getSlotType(port) : types[0];
  }
  fifo.removeInitialAttr();
  fifo.setProducerType(types[0]);
  fifo.setConsumerType(types[1]);
  for (auto [rewriter, ring] : llvm::zip(rewriters, rings))
    if (rewriter)
      rewriter->rewrite(ring);
}

} // namespace

LogicalResult expand::expandEnds(CreateOp fifo, LinkOp link, std::array<Accesses, 2> byPort, Analyses analyses) {
  if (fifo.hasGmEnd())
    return expandGmEnd(fifo, byPort, analyses);
  if (failed(checkPadding(fifo, link, byPort[1], analyses.symbols)))
    return failure();
  if (link)
    expandLink(fifo, link, byPort[1], analyses);
  else
    expandRagged(fifo, byPort, analyses);
  return success();
}
