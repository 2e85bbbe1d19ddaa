// Telling ptoas whether a view's rows or its columns are adjacent.

#ifndef SLUICE_PASSES_EMITPTO_LAYOUTS_H
#define SLUICE_PASSES_EMITPTO_LAYOUTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace sluice {

/// ptoas guesses a layout from a view's extents and strides. It takes columns with gaps between them for rows, and some
/// views of three or more dimensions for fractals. So each copy that it could misjudge gets a view that states one.
void stateLayouts(mlir::func::FuncOp function);

} // namespace sluice

#endif // SLUICE_PASSES_EMITPTO_LAYOUTS_H
