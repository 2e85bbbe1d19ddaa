// FIFOs as the language defines them, with no rings and no flags. A run with these is the reference for every lowering.

#ifndef SLUICE_SIMULATOR_INTERPRETER_FIFOS_H
#define SLUICE_SIMULATOR_INTERPRETER_FIFOS_H

#include "simulator/interpreter/Translator.h"

namespace sluice::sim {

/// Rows and columns.
using Size = std::array<int64_t, 2>;

/// What is the same for every instance of a FIFO.
struct FifoType {
  struct Side {
    /// For an end in GM, the core at the other end.
    Core core;
    bool isGm = false;
    /// What the end sees, at its largest. A view is kept as a tile without fractals.
    Tile tile;
    bool isView = false;
    /// The axes whose valid extent is given at run time.
    std::array<bool, 2> isOpen = {};
    /// The axis along which each vector core has a half.
    std::optional<int> splitAxis;
    /// The bits of the element that fills a tile outside a smaller object.
    std::optional<uint64_t> pad;

    Size largest() const { return {tile.validRows, tile.validCols}; }
  };

  /// With its `@`.
  std::string name;
  Side producer, consumer;
  int64_t depth;
  bool depthIsStated;
  /// The extents of an object that states none, before any split.
  Size whole;
  /// Whether both ends work on the same tiles.
  bool isOneRing;
  int64_t repeats;
  /// The bits of the element that fills each initial object.
  std::vector<uint64_t> initial;
  /// The FIFO that a link cuts into this one's objects, how many it cuts down and across, and in which order.
  std::shared_ptr<const FifoType> source;
  Size pieces = {1, 1};
  bool cutsByColumns = false;

  const Side &side(bool produces) const { return produces ? producer : consumer; }
  bool crossesCores() const { return producer.core != consumer.core; }
  /// Whether objects come about when the consumer asks for them.
  bool isPulled() const { return producer.isGm || source; }
  /// How many cores share an instance at the end that `core` has.
  int coresAt(Core core) const { return crossesCores() && core == Core::Vector ? vectorCoresPerBlock : 1; }
};

/// Where a fill or a drain puts one object.
struct Place {
  View view;
  /// The dimension of the rows, if they lie along one.
  std::optional<int> rowDimension;
  /// For a view that reaches outside its tensor: how, and how much of it is inside.
  std::shared_ptr<const std::string> overreach;
  View::Extents room = {};
  bool isForFirstCore = false;
};

/// One instance of a FIFO. A block has one of each, but its vector cores each have their own of one that does not cross
/// cores.
class Fifo {
public:
  explicit Fifo(FifoType type);

  /// Holds at least as many objects as there are `results`, and gives those the oldest.
  void acquire(Thread &thread, bool produces, const Slots &results, llvm::ArrayRef<const char *> names,
               std::optional<Size> valid, uint32_t site);
  void release(Thread &thread, bool produces, int64_t count, uint32_t site);
  /// Adds the places of a fill or a drain.
  void supply(Thread &thread, std::vector<Place> more, uint32_t site);
  void reportLeftovers(Machine &machine) const;

private:
  struct Object {
    /// Null for an initial object.
    std::shared_ptr<Allocation> allocation;
    /// Its acquire while it is held, and its producer's release while it waits for the consumer.
    Where where;
    /// What its holder calls it.
    const char *name = nullptr;
    /// The extents of the holder's part.
    Size size = {};
    int64_t readyAt = 0;
  };
  struct End {
    CoreId core;
    /// A consumer counts every copy of a repeated object.
    int64_t released = 0;
    std::deque<Object> held;
    /// At a consuming end: the objects that each producer has released and whose last copy it has not yet acquired.
    std::array<std::deque<Object>, vectorCoresPerBlock> incoming;

    int64_t acquired() const { return released + std::ssize(held); }
  };

  std::span<End> ends(bool produces) {
    return std::span(produces ? producers : consumers).first(type.coresAt(type.side(produces).core));
  }
  End &endOf(Thread &thread, bool produces, uint32_t site);
  /// The fewest objects that a core at one end has released.
  int64_t leastReleased(bool produces);
  std::string describeWait(bool produces, const End &end, int64_t count);
  End &hold(Thread &thread, bool produces, llvm::ArrayRef<const char *> names, std::optional<Size> valid,
            uint32_t site);
  void receive(Thread &thread, End &end, Object &object);
  void send(Thread &thread, End &end, Object object);

  Object cutPiece(Thread &thread, const Object &wanted);
  const Place &findPlace(Thread &thread, int64_t ahead, uint32_t site);
  /// Loads an object from the next place, or stores it there. Returns the extents that were moved.
  Size transfer(Thread &thread, const Object &object);

  FifoType type;
  std::array<End, vectorCoresPerBlock> producers, consumers;
  /// Stands for the initial objects in messages.
  Where latestAccess;
  int64_t piecesCut = 0;
  std::deque<Place> places;
  /// The fills or drains that the places are from, and whether any of their places has been used.
  std::vector<Where> suppliers;
  bool supplyIsInUse = false;
};

class Fifos {
public:
  Fifo &find(const FifoType &type, CoreId core);
  /// Reports what the block left in its FIFOs, and drops them.
  void finishBlock(Machine &machine, int block);

private:
  /// By block, then by name and subblock.
  std::map<int, std::map<std::pair<std::string, int>, Fifo>> instances;
};

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_INTERPRETER_FIFOS_H
