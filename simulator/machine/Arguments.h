// A kernel's arguments: what it takes, what the user gives, and the buffers in GM that come of the two.

#ifndef SLUICE_SIMULATOR_MACHINE_ARGUMENTS_H
#define SLUICE_SIMULATOR_MACHINE_ARGUMENTS_H

#include "simulator/machine/Storage.h"

namespace sluice::sim {

class Processor;

struct Parameter {
  /// The last two are pointers that the launcher supplies.
  enum class Kind { Integer, Float, Pointer, Workspace, Ffts };

  /// Without the `%`.
  std::string name;
  Kind kind;
  /// What a pointer points to.
  ElementType type = ElementType::F32;
  /// The width of an integer.
  int bits = 64;
  /// For a C++ pointer to bytes, whose buffer has the type of its array, or else of its first view.
  bool takesAnyType = false;

  bool isScalar() const { return kind == Kind::Integer || kind == Kind::Float; }
};

/// What the user gives, by name.
struct Inputs {
  struct Array {
    std::vector<int64_t> shape;
    std::vector<std::byte> bytes;
    /// Where it came from, for messages.
    std::string source;
    /// Null if it is the parameter's.
    std::optional<ElementType> type = {};
  };
  static constexpr int64_t defaultMaxBytes = int64_t(4) << 30;

  /// An integer 0 for a pointer makes it null.
  std::map<std::string, std::variant<int64_t, double>, std::less<>> scalars;
  std::map<std::string, Array, std::less<>> arrays;
  /// The buffers that will be saved or compared.
  std::vector<std::string> results;
  /// In bytes, for buffers that are not given: what views declare that this form of the kernel may no longer have.
  std::map<std::string, int64_t, std::less<>> declaredSizes;
  uint64_t seed = 0;
  /// For all the buffers together.
  int64_t maxBytes = defaultMaxBytes;
};

class Buffer : public Storage {
public:
  Buffer(const Parameter &parameter, Mark initial)
      : Storage(Memory::Global, "%" + parameter.name, 0, initial), type(parameter.type) {}

  /// Whether neither the user nor the kernel has put anything in it.
  bool holdsOnlySeededValues() const {
    auto isWritten = [](const auto &entry) { return entry.second.write.stamp.tick != 0; };
    return source.empty() && !isWorkspace && !isNull && std::ranges::none_of(history, isWritten);
  }

  ElementType type;
  /// That of the given array, or else of a view that is the whole buffer, or else flat.
  std::vector<int64_t> shape = {0};
  /// Where its contents came from. Empty if they are seeded values.
  std::string source;
  bool isNull = false;
  bool hasViews = false;

  struct Declaration {
    View view;
    uint32_t site;
  };
  /// The first few views that differ in their extents, their strides, or whether they start at the buffer's start.
  std::vector<Declaration> views;
};

class Arguments {
public:
  /// Every scalar must be among the inputs. Without `keepsData`, buffers have sizes but no contents.
  Arguments(std::span<const Parameter> parameters, const Inputs &inputs, bool keepsData);

  /// One for each parameter. A pointer is a view of one element.
  std::vector<Operand> values;

  /// Null if there is no such pointer argument.
  Buffer *find(std::string_view name) const;
  std::vector<Storage *> storages() const;

  /// The kernel declares a tensor whose dimensions are the last `rank` of `view`. A buffer that was not given grows to
  /// hold it. If that cannot be, the core reports why and stops.
  void declare(Processor &core, const View &view, int rank, const Where &where);

  /// Makes a buffer that was not given this long. The new part holds seeded values.
  void grow(Buffer &buffer, int64_t size);

private:
  std::vector<std::unique_ptr<Buffer>> buffers;
  uint64_t seed;
  int64_t maxBytes, totalBytes = 0;
  bool keepsData;
};

} // namespace sluice::sim

#endif // SLUICE_SIMULATOR_MACHINE_ARGUMENTS_H
