include "mlir/Pass/PassBase.td"

def UnrollShortLoops : Pass<"sluice-unroll-short-loops", "::mlir::ModuleOp"> {
  let summary = "Unrolls innermost loops of two trips whose tiles the author has placed";
  let description = [{
    Sync guards a nested loop at its two ends, so the pipes run dry between one such loop and the next. Sluice cannot
    give a placed tile another copy to hide that. Unrolled, each op waits only for what it touches, and the events of
    neighbouring loops take turns on the same ids. Branches on the loop's variable are decided on the way.

    A loop with anything but tile ops, scalar code and branches stays as it is.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}
