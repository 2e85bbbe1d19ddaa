// Arguments from the command line and .npy files, and the comparison of results.

#include "tools/Run.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace sluice;
using sim::ElementType;
using sim::Parameter;

namespace {

npy::ElementType toNpy(ElementType type) {
  npy::Kind kind = type == ElementType::BF16 ? npy::Kind::BFloat
                   : isFloat(type)           ? npy::Kind::Float
                   : isUnsigned(type)        ? npy::Kind::Unsigned
                                             : npy::Kind::Signed;
  return {kind, static_cast<unsigned>(bytesOf(type))};
}

/// The machine's type for the elements of a file. Null for floats of more than 32 bits.
std::optional<ElementType> fromNpy(npy::ElementType type) {
  if (type.kind == npy::Kind::Bool)
    return ElementType::U8;
  for (int candidate = 0; candidate <= static_cast<int>(ElementType::U64); ++candidate)
    if (toNpy(static_cast<ElementType>(candidate)) == type)
      return static_cast<ElementType>(candidate);
  return std::nullopt;
}

/// `count` elements from `first` on. A long double holds every value of every type, on the hosts that matter.
std::vector<long double> widen(npy::ElementType type, const std::byte *data, int64_t first, int64_t count) {
  data += first * type.bytes;
  auto copyAs = [&]<typename T>(T) {
    return std::vector<long double>(reinterpret_cast<const T *>(data), reinterpret_cast<const T *>(data) + count);
  };
  std::optional<ElementType> known = fromNpy(type);
  if (!known)
    return type.bytes == sizeof(double) ? copyAs(0.0) : copyAs(0.0L);
  sim::Matrix matrix;
  matrix.decode(*known, data, 1, count);
  std::vector<long double> values;
  matrix.withType([&]<typename T>(T) { values.assign(matrix.values<T>().begin(), matrix.values<T>().end()); });
  return values;
}

std::string formatIndex(int64_t flat, ArrayRef<int64_t> shape) {
  SmallVector<std::string> index(shape.size());
  for (auto [text, extent] : llvm::zip(llvm::reverse(index), llvm::reverse(shape))) {
    text = std::to_string(flat % extent);
    flat /= extent;
  }
  return "[" + llvm::join(index, ", ") + "]";
}

class Reader {
public:
  Reader(const sim::Signature &signature, Data &data) : signature(signature), data(data), inputs(data.inputs) {}

  LogicalResult read(const Request &request) {
    bool fine = true;
    for (Binding binding : request.given)
      fine &= succeeded(give(binding));
    for (Binding binding : request.saved)
      fine &= findResult(binding, "--save") != nullptr;
    for (Binding binding : request.expected) {
      const Parameter *parameter = findResult(binding, "--expect");
      fine &= parameter && succeeded(readArray(*parameter, binding.value, data.expected.emplace_back()));
    }
    for (const Parameter &parameter : signature.parameters)
      if (parameter.isScalar() && !std::ranges::count(request.given, StringRef(parameter.name), &Binding::name)) {
        error(parameter) << "needs a value; give " << parameter.name << "=NUMBER";
        fine = false;
      }
    return success(fine);
  }

private:
  InFlightDiagnostic error(const Parameter &parameter) {
    return emitError(signature.locations[&parameter - signature.parameters.data()]) << "%" << parameter.name << " ";
  }

  const Parameter *find(StringRef name) {
    auto found = std::ranges::find(signature.parameters, name, &Parameter::name);
    if (found != signature.parameters.end())
      return &*found;
    SmallVector<StringRef> names;
    for (const Parameter &parameter : signature.parameters)
      names.push_back(parameter.name);
    emitError(signature.loc) << "the kernel has no argument called '" << name << "'; it has "
                             << (names.empty() ? "none" : llvm::join(names, ", "));
    return nullptr;
  }

  const Parameter *findResult(Binding binding, StringRef option) {
    const Parameter *parameter = find(binding.name);
    if (parameter && parameter->isScalar()) {
      error(*parameter) << "is a scalar, but " << option << " takes a buffer";
      return nullptr;
    }
    inputs.results.push_back(binding.name.str());
    return parameter;
  }

  LogicalResult readArray(const Parameter &parameter, StringRef path, npy::Array &array) {
    llvm::Expected<npy::Array> read = npy::read(path, inputs.maxBytes - bytesRead);
    if (!read)
      return error(parameter) << "needs a .npy file of " << toNpy(parameter.type).name() << ", but cannot read "
                              << toString(read.takeError());
    array = std::move(*read);
    return success();
  }

  LogicalResult giveInteger(const Parameter &parameter, StringRef text) {
    int64_t value = 0;
    uint64_t unsignedValue = 0;
    unsigned radix = text.starts_with("0x") ? 0 : 10;
    if (!text.getAsInteger(radix, value) && llvm::isIntN(parameter.bits, value))
      inputs.scalars[parameter.name] = value;
    else if (!text.getAsInteger(radix, unsignedValue) && llvm::isUIntN(parameter.bits, unsignedValue))
      inputs.scalars[parameter.name] = static_cast<int64_t>(unsignedValue);
    else
      return error(parameter) << "needs an integer of " << parameter.bits << " bits, not '" << text << "'";
    return success();
  }

  LogicalResult give(Binding binding) {
    const Parameter *found = find(binding.name);
    if (!found)
      return failure();
    const Parameter &parameter = *found;
    if (inputs.scalars.contains(parameter.name) || inputs.arrays.contains(parameter.name))
      return error(parameter) << "is given twice";
    if (parameter.kind == Parameter::Kind::Integer)
      return giveInteger(parameter, binding.value);
    double number = 0;
    bool isNumber = !binding.value.getAsDouble(number);
    if (parameter.kind == Parameter::Kind::Float) {
      inputs.scalars[parameter.name] = number;
      return isNumber ? success() : error(parameter) << "needs a number, not '" << binding.value << "'";
    }
    if (binding.value == "0") {
      inputs.scalars[parameter.name] = int64_t(0);
      return success();
    }
    npy::ElementType wanted = toNpy(parameter.type);
    if (isNumber)
      return error(parameter) << "is a buffer, so it needs a .npy file of " << wanted.name() << ", not a number";
    npy::Array array;
    if (failed(readArray(parameter, binding.value, array)))
      return failure();
    std::optional<ElementType> ownType = parameter.takesAnyType ? fromNpy(array.type) : std::nullopt;
    if (!ownType && !array.type.fills(wanted))
      return error(parameter) << "needs elements of " << wanted.name() << ", but '" << binding.value << "' has "
                              << array.type.name() << ", in shape " << npy::formatShape(array.shape)
                              << "; convert it with astype";
    bytesRead += std::ssize(array.data);
    std::string source = llvm::formatv("'{0}', of shape {1},", binding.value, npy::formatShape(array.shape));
    inputs.arrays[parameter.name] = {std::move(array.shape), std::move(array.data), std::move(source), ownType};
    return success();
  }

  const sim::Signature &signature;
  Data &data;
  sim::Inputs &inputs;
  int64_t bytesRead = 0;
};

} // namespace

LogicalResult sluice::readData(const sim::Signature &signature, const Request &request, Data &data) {
  return Reader(signature, data).read(request);
}

std::string sluice::serialize(sim::Buffer &buffer) {
  return npy::serialize(toNpy(buffer.type), buffer.shape, ArrayRef(buffer.data(buffer.size), buffer.size));
}

LogicalResult sluice::compare(const sim::Signature &signature, sim::Buffer &buffer, Binding binding,
                              const npy::Array &expected, Tolerance tolerance) {
  auto parameter = std::ranges::find(signature.parameters, binding.name, &Parameter::name);
  auto error = [&] {
    return emitError(signature.locations[parameter - signature.parameters.begin()]) << buffer.name << " ";
  };
  int64_t count = buffer.size / bytesOf(buffer.type);
  if (static_cast<int64_t>(expected.size()) != count)
    return error() << "has " << count << " elements, in shape " << npy::formatShape(buffer.shape) << ", but '"
                   << binding.value << "' has shape " << npy::formatShape(expected.shape);

  double usual = !isFloat(buffer.type) ? 0 : buffer.type == ElementType::BF16 ? 1e-2 : 1e-3;
  double absolute = tolerance.absolute.value_or(usual), relative = tolerance.relative.value_or(usual);
  npy::ElementType type = toNpy(buffer.type), expectedType = expected.type.fills(type) ? type : expected.type;
  struct {
    int64_t index = 0;
    long double actual = 0, wanted = 0, distance = -1;
  } worst;
  int64_t wrong = 0;
  constexpr int64_t batch = 4096;
  for (int64_t first = 0; first < count; first += batch) {
    int64_t size = std::min(batch, count - first);
    for (auto [index, actual, wanted] : llvm::enumerate(widen(type, buffer.data(buffer.size), first, size),
                                                        widen(expectedType, expected.data.data(), first, size))) {
      if (actual == wanted || (std::isnan(actual) && std::isnan(wanted)))
        continue;
      long double distance = std::isfinite(actual - wanted) ? std::abs(actual - wanted) : HUGE_VALL;
      if (std::isfinite(distance) && distance <= absolute + relative * std::abs(wanted))
        continue;
      ++wrong;
      if (distance > worst.distance)
        worst = {first + static_cast<int64_t>(index), actual, wanted, distance};
    }
  }
  if (wrong == 0)
    return success();
  std::string numbers;
  llvm::raw_string_ostream(numbers) << llvm::format("is %.9Lg and not %.9Lg (--atol %g, --rtol %g)", worst.actual,
                                                    worst.wanted, absolute, relative);
  return error() << "differs from '" << binding.value << "' in " << wrong << " of " << count
                 << " elements; the worst, at " << formatIndex(worst.index, expected.shape) << ", " << numbers;
}
