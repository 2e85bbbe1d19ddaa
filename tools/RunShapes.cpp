// Whether the arrays that the user gives have the shapes in which the kernel views them.
//
// A shape cuts a flat buffer at multiples of its strides. A view may merge an array's dimensions, as when it sees a
// batch as one matrix, or split them, as it does a flat array's. Where both cut one stretch, and in different places,
// the kernel would take other elements for a row than the user did.

#include "tools/Run.h"

#include "mlir/IR/Diagnostics.h"

#include <set>

using namespace mlir;
using namespace sluice;

namespace {

struct Dimension {
  int64_t extent, stride;
};

/// Innermost first, without those of one element. Empty for a view that fixes no shape: a single line, a broadcast, or
/// windows that overlap.
SmallVector<Dimension> getDimensions(const sim::View &view) {
  SmallVector<Dimension> dimensions;
  for (auto [extent, stride] : llvm::zip(view.shape, view.strides))
    if (extent > 1)
      dimensions.push_back({extent, stride});
  std::ranges::sort(dimensions, {}, &Dimension::stride);
  int64_t end = 1;
  for (auto [extent, stride] : dimensions) {
    if (stride < end)
      return {};
    end = extent * stride;
  }
  return dimensions.size() > 1 ? dimensions : SmallVector<Dimension>();
}

/// A view of a piece of the buffer is judged only as far as it ends where a dimension of the array does.
bool fits(ArrayRef<int64_t> shape, ArrayRef<Dimension> view, bool isPiece) {
  std::set<int64_t> arrayCuts, viewCuts, viewEnds;
  int64_t size = 1;
  for (int64_t extent : llvm::reverse(shape))
    arrayCuts.insert(std::exchange(size, size * extent));
  for (auto [extent, stride] : view) {
    viewCuts.insert(stride);
    viewEnds.insert(extent * stride);
  }
  std::set<int64_t> places = arrayCuts;
  places.insert(viewCuts.begin(), viewCuts.end());
  places.insert(size);

  bool arrayHasCut = false, viewHasCut = false;
  for (int64_t place : places) {
    bool ofArray = arrayCuts.contains(place) || place == size;
    if (place == 1 || (ofArray && (viewCuts.contains(place) || viewEnds.contains(place)))) {
      if (arrayHasCut && viewHasCut)
        return false;
      arrayHasCut = viewHasCut = false;
    } else if (place != size) {
      (ofArray ? arrayHasCut : viewHasCut) = true;
    }
  }
  return isPiece || !arrayHasCut || !viewHasCut;
}

/// The shape of the array that a view expects, with any gaps between its lines.
SmallVector<int64_t> getShape(ArrayRef<Dimension> view) {
  SmallVector<int64_t> shape = {view.back().extent};
  for (size_t outer = view.size() - 1; outer > 0; --outer)
    shape.push_back(view[outer].stride / (outer > 1 ? view[outer - 1].stride : 1));
  return shape;
}

/// A kernel may view a buffer in several ways, and an array has to suit only one.
LogicalResult checkShape(const sim::Simulation &simulation, Binding binding, ArrayRef<int64_t> shape) {
  const sim::Buffer &buffer = *simulation.arguments.find(binding.name);
  bool isInPieces = llvm::any_of(buffer.views, [](const auto &declared) { return declared.view.offset != 0; });
  const sim::Buffer::Declaration *misfit = nullptr;
  for (const sim::Buffer::Declaration &declared : buffer.views) {
    SmallVector<Dimension> view = getDimensions(declared.view);
    if (view.empty() || bytesOf(declared.view.type) != bytesOf(buffer.type))
      continue;
    if (fits(shape, view, isInPieces))
      return success();
    misfit = misfit ? misfit : &declared;
  }
  if (!misfit)
    return success();
  SmallVector<Dimension> view = getDimensions(misfit->view);
  return emitError(simulation.sites[misfit->site].loc)
         << buffer.name << " is viewed as an array of shape " << npy::formatShape(getShape(view))
         << (misfit->view.cols() > 1 && misfit->view.strides.back() != view.front().stride ? ", transposed" : "")
         << ", but '" << binding.value << "' has shape " << npy::formatShape(shape)
         << "; check the sizes, transpose the array, or flatten it if its elements are in the right order";
}

} // namespace

LogicalResult sluice::checkShapes(const sim::Simulation &simulation, const Request &request, const Data &data) {
  bool fine = true;
  for (Binding binding : request.given)
    if (auto array = data.inputs.arrays.find(binding.name); array != data.inputs.arrays.end())
      fine &= succeeded(checkShape(simulation, binding, array->second.shape));
  for (auto [binding, array] : llvm::zip(request.expected, data.expected))
    if (array.size() > 0)
      fine &= succeeded(checkShape(simulation, binding, array.shape));
  return success(fine);
}
