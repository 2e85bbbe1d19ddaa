// One execution of an Ascend C call. Each lists the bytes of its operands, reads them, computes and writes.

#ifndef SLUICE_SIMULATOR_ASCENDC_INSTRUCTION_H
#define SLUICE_SIMULATOR_ASCENDC_INSTRUCTION_H

#include "simulator/machine/Machine.h"
#include "simulator/machine/Text.h"

#include <functional>

namespace sluice::sim {

/// The elements of a tensor that a call touches, in the order in which it uses them.
struct Stream {
  /// Appends `length` bytes that start `offset` bytes into the tensor.
  void add(int64_t offset, int64_t length);
  /// Appends a matrix row by row. It is stored in groups of 16 rows, `bandStride` bytes apart, whose rows are cut into
  /// pieces of `pieceBytes`. The pieces of a row are `pieceStride` apart, and those of a group follow each other.
  void addFractals(int64_t offset, int64_t rows, int64_t cols, int64_t bandStride, int64_t pieceStride,
                   int64_t pieceBytes = blockBytes);

  int64_t elementBytes() const { return bytesOf(type); }
  int64_t size() const { return totalBytes / elementBytes(); }

  /// Takes over the contents of a stream of the same length.
  void moveFrom(Stream &source);
  /// Transposes each of the `rows` x `cols` matrices that the contents consist of.
  void transpose(int64_t rows, int64_t cols);
  /// The greatest mark of the bytes of `count` elements.
  Mark markOf(int64_t first, int64_t count = 1) const;
  /// Raises the mark of an element.
  void raiseMark(int64_t element, Mark mark);

  void decode(Matrix &values, int64_t rows, int64_t cols) const { values.decode(type, bytes.data(), rows, cols); }
  void encode(Matrix &values) { values.encode(type, bytes.data()); }

  Memory memory;
  ElementType type;
  Storage *storage;
  const char *name;
  /// The tensor's first byte, and the bytes that it may reach.
  int64_t base;
  ByteRange bounds;
  std::vector<ByteRange> runs;
  int64_t totalBytes;
  /// The contents, and a mark for each byte. There are no marks while all are defined.
  std::vector<uint8_t> bytes, marks;
};

/// The arguments of a call, by the names of the vendor's documents. A local tensor is a `Tile` of one row, which starts
/// at its `firstCol`, and a global one is a `View`. A bit mask is two integers, `mask` and `maskHigh`.
using NamedOperands = std::span<const std::pair<std::string_view, const Operand *>>;

class Instruction {
public:
  /// `origin` is the same for all the calls that come from one place in the source.
  Instruction(Processor &core, NamedOperands arguments, const Where &where, const void *origin);

  const Operand *find(std::string_view name) const;
  int64_t operator[](std::string_view name) const { return std::get<int64_t>(*find(name)); }
  bool isSet(std::string_view name) const { return find(name) && (*this)[name] != 0; }

  /// An empty stream on a tensor, which must be in one of `memories` and aligned as that memory, or `alignment`, asks.
  /// `peer` is the index of the core that has the memory, if that is another.
  Stream &open(std::string_view name, std::initializer_list<Memory> memories, int64_t alignment = 0,
               std::optional<int> peer = {});

  /// Puts the instruction on its pipe, after which it may read and write.
  void issue(Pipe pipe, int64_t cycles, bool followsItsPipe = false) {
    core.issue(pipe, cycles, where, followsItsPipe);
  }
  /// It costs as much as the tile op `like` does for this many rows of one repeat.
  void issueOnVector(OpCost like, int64_t repeats);
  void read(Stream &stream, Mode mode = Mode::Read);
  /// Makes room for the contents of a stream that is to be written. They count as defined, and start as `scalar`.
  void prepare(Stream &stream, const Operand *scalar = nullptr);
  /// Writes the stream with contents that nothing may rely on.
  void destroy(Stream &stream);
  void write(Stream &stream, Mode mode = Mode::Write);

  /// Runs the arithmetic of a tile op on `values`, as one of `rows` x `cols`.
  void compute(const Opcode &opcode, ElementType from, Operand to, int64_t rows, int64_t cols, size_t inputs,
               bool atomic = false);

  /// Ends the launch unless `holds`.
  template <typename... Parts>
  void require(bool holds, const Parts &...predicate) {
    if (holds)
      return;
    core.report(FaultKind::Bounds, where, text(predicate...));
    core.stop();
  }

  Processor &core;
  const Launch &launch;
  const Target &target = *launch.target;
  const Where &where;
  Values &values;

private:
  /// Checks and records the access, and returns where it ends.
  int64_t touch(Stream &stream, Mode mode);

  NamedOperands arguments;
  const void *origin;
  size_t openStreams = 0;
};

using Semantics = std::function<void(Instruction &)>;

/// What the op called `name`, such as "add_l0", does. Each is empty if it does not know the op.
Semantics findCopy(std::string_view name);
Semantics findCubeInstruction(std::string_view name);
Semantics findReduction(std::string_view name);
Semantics findVectorInstruction(std::string_view name);

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_ASCENDC_INSTRUCTION_H
