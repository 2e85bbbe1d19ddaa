include "mlir/Pass/PassBase.td"

def SelectEntry : Pass<"sluice-select-entry", "::mlir::ModuleOp"> {
  let summary = "Leaves one entry, and what it uses";
  let description = [{
    The entry is the function that `entry` names, else the one marked `pto.entry`, else the one that nothing calls. A
    cube function and a vector function that nothing calls get an entry that pairs their arguments by name.
    `objectfifo.multiple_of` becomes a `cf.assert`. FIFOs that the entry does not use are dropped. A `fill` or
    `drain` leaves the loops and branches in which none of its accesses follows it, and moves before its accesses if it
    stands after them. Two FIFOs become one if a link passes whole objects on and
    the second leaves the core.

    The pass also refuses what no later stage can run: foreign ops, recursion, and calls to functions without a body.
  }];
  let options = [Option<"entryName", "entry", "std::string", "", "The name of the entry, if there are several">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::scf::SCFDialect"];
}
