#include "simulator/machine/Arguments.h"

#include "simulator/machine/Processor.h"
#include "simulator/machine/Simd.h"
#include "simulator/machine/Text.h"

#include <utility>

namespace sluice::sim {
namespace {

/// Floats lie in [-1, 1), signed integers in [-8, 8) and unsigned ones in [0, 16). An element depends only on the
/// seed, the buffer's name and its place, and not on the steps in which the buffer grew.
void fillSeeded(const Buffer &buffer, uint64_t seed, std::byte *data, ByteRange range) {
  for (char letter : buffer.name)
    seed = scramble(seed + letter);
  constexpr int64_t batch = 2048;
  int64_t element = bytesOf(buffer.type), count = range.end / element;
  Matrix values;
  for (int64_t first = range.begin / element; first < count; first += batch) {
    values.reset(1, std::min(batch, count - first), isFloat(buffer.type));
    uint64_t next = seed + first;
    if (values.holdsFloats)
      scrambleToFloats(next, values.values<float>().data(), values.size());
    else
      for (int64_t &value : values.values<int64_t>())
        value = static_cast<int64_t>(scramble(next++) >> 60) - (isUnsigned(buffer.type) ? 0 : 8);
    values.encode(buffer.type, data + first * element);
  }
}

/// The extents of `view` in the order of memory, if its elements fill `bytes` without a gap.
std::optional<std::vector<int64_t>> denseShape(const View &view, int rank, int64_t bytes) {
  std::vector<int> dims;
  for (int dim = View::rank - rank; dim < View::rank; ++dim)
    dims.push_back(dim);
  auto fills = [&] {
    int64_t stride = 1;
    for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim) {
      if (view.shape[*dim] != 1 && view.strides[*dim] != stride)
        return false;
      stride *= view.shape[*dim];
    }
    return stride * bytesOf(view.type) == bytes;
  };
  if (!fills())
    std::ranges::stable_sort(dims, std::greater(), [&](int dim) { return view.strides[dim]; });
  if (!fills())
    return std::nullopt;
  std::vector<int64_t> shape;
  for (int dim : dims)
    shape.push_back(view.shape[dim]);
  return shape;
}

void noteView(Buffer &buffer, const View &view, const Where &where) {
  constexpr size_t maxViews = 16;
  auto isAlike = [&](const Buffer::Declaration &other) {
    return other.view.shape == view.shape && other.view.strides == view.strides && !other.view.offset == !view.offset;
  };
  if (buffer.views.size() < maxViews && std::ranges::none_of(buffer.views, isAlike))
    buffer.views.push_back({view, where.site});
}

} // namespace

Arguments::Arguments(std::span<const Parameter> parameters, const Inputs &inputs, bool keepsData)
    : seed(inputs.seed), maxBytes(inputs.maxBytes), keepsData(keepsData) {
  for (const Parameter &parameter : parameters) {
    auto scalar = inputs.scalars.find(parameter.name);
    if (parameter.isScalar()) {
      std::visit([&](auto value) { values.emplace_back(value); }, scalar->second);
      continue;
    }
    auto array = inputs.arrays.find(parameter.name);
    bool isWorkspace = parameter.kind == Parameter::Kind::Workspace;
    Buffer &buffer = *buffers.emplace_back(std::make_unique<Buffer>(parameter, isWorkspace ? neverWritten : defined));
    buffer.isWorkspace = isWorkspace;
    buffer.isResult = std::ranges::count(inputs.results, parameter.name) != 0;
    buffer.isNull = scalar != inputs.scalars.end();
    if (array != inputs.arrays.end()) {
      buffer.size = std::ssize(array->second.bytes);
      buffer.shape = array->second.shape;
      buffer.type = array->second.type.value_or(buffer.type);
      buffer.source = array->second.source.empty() ? "the given array" : array->second.source;
      if (keepsData)
        std::ranges::copy(array->second.bytes, buffer.data(buffer.size));
      totalBytes += buffer.size;
    } else if (auto declared = inputs.declaredSizes.find(parameter.name); declared != inputs.declaredSizes.end()) {
      grow(buffer, declared->second);
    }
    values.emplace_back(View{&buffer, parameter.type});
  }
}

Buffer *Arguments::find(std::string_view name) const {
  auto found = std::ranges::find_if(buffers, [&](const auto &buffer) { return buffer->name.substr(1) == name; });
  return found == buffers.end() ? nullptr : found->get();
}

std::vector<Storage *> Arguments::storages() const {
  std::vector<Storage *> all;
  for (const auto &buffer : buffers)
    all.push_back(buffer.get());
  return all;
}

void Arguments::grow(Buffer &buffer, int64_t size) {
  if (size <= buffer.size)
    return;
  totalBytes += size - std::exchange(buffer.size, size);
  buffer.shape = {size / bytesOf(buffer.type)};
  if (keepsData && !buffer.isWorkspace)
    buffer.fill = [&buffer, seed = seed](std::byte *data, int64_t begin, int64_t end) {
      fillSeeded(buffer, seed, data, {begin, end});
    };
}

void Arguments::declare(Processor &core, const View &view, int rank, const Where &where) {
  auto &buffer = static_cast<Buffer &>(*view.buffer);
  buffer.hasViews = true;
  auto refuse = [&](FaultKind kind, const auto &...reason) {
    // The core's stack is abandoned, so the text must be gone by then.
    {
      std::string extents;
      for (int64_t extent : std::span(view.shape).last(rank))
        extents += text(extents.empty() ? "" : "x", extent);
      core.report(kind, where, text("declares ", buffer.name, " as ", extents, reason...));
    }
    core.stop();
  };
  // Nothing can be touched through an empty view, and ragged tails make negative extents that go unused.
  if (std::ranges::min(view.shape) <= 0)
    return;
  std::optional<int64_t> reach = reachOf(view);
  if (!reach)
    return refuse(FaultKind::Bounds, ", with a negative stride or beyond all memory");
  int64_t element = bytesOf(buffer.type), needed = (*reach - 1) / element + 1;
  if (*reach > buffer.size) {
    if (buffer.isNull)
      refuse(FaultKind::Argument, ", but it is a null pointer");
    if (!buffer.source.empty())
      refuse(FaultKind::Argument, ", which takes ", needed, " elements, but ", buffer.source, " has ",
             buffer.size / element);
    if (*reach - buffer.size > maxBytes - totalBytes)
      refuse(FaultKind::Limit, ", which takes the buffers past ", maxBytes >> 20, " MiB; raise --max-memory");
    grow(buffer, needed * element);
  }
  noteView(buffer, view, where);
  if (buffer.source.empty() && buffer.shape.size() == 1 && view.offset == 0 && view.type == buffer.type &&
      *reach == buffer.size)
    buffer.shape = denseShape(view, rank, buffer.size).value_or(buffer.shape);
}

} // namespace sluice::sim
