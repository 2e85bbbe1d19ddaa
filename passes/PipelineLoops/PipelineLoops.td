include "mlir/Pass/PassBase.td"

def PipelineLoops : Pass<"sluice-pipeline-loops", "::mlir::ModuleOp"> {
  let summary = "Overlaps the trips of loops that wait for the other core, or for their loads";
  let description = [{
    Where a cube loop and a vector loop send each other objects, their ops are cut into stages at each reply. A stage
    with lag L runs trip t - L in trip t, so each core has other work while a reply is on its way. The cuts fall where
    the fewest bytes of tiles cross them; those tiles get L + 1 copies. Where it can, the pipeline stays full from one
    trip of the enclosing loop to the next.

    The lag follows from the ops' costs, within the stated depths and the local memories. `{objectfifo.lag = N}` on
    either loop sets it, and 0 turns pipelining off. A remark gives the choice, or the reason for leaving a loop alone.

    A loop that is left, and whose trip has more instructions than a pipe's queue holds, gets two stages in the same way:
    its loads from tensors that nothing writes, and one trip later the rest.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
    "::sluice::objectfifo::ObjectFifoDialect"
  ];
}
