include "mlir/Pass/PassBase.td"

def SeparateCores : Pass<"sluice-separate-cores", "::mlir::ModuleOp"> {
  let summary = "Gives each kind of core one section that holds its whole program";
  let description = [{
    Every call is inlined, and `scf.index_switch` becomes `scf.if`. What stood outside the sections is copied into each
    of them. Only the preconditions stay above: the `cf.assert`s on the arguments and the block count. The cube
    core's sub-block number and count become the constants 0 and 2.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::sluice::pto::PTODialect"];
}
