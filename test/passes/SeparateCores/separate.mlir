// RUN: sluice-opt %s --split-input-file --sluice-select-entry --sluice-separate-cores | FileCheck %s

// CHECK-LABEL: @shared_loop
// CHECK: pto.section.cube
// CHECK: scf.for
// CHECK-NEXT: pto.barrier <PIPE_M>
// CHECK-NEXT: }
// CHECK: pto.section.vector
// CHECK: scf.for
// CHECK-NEXT: pto.barrier <PIPE_V>
// CHECK-NEXT: }
func.func @shared_loop(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    pto.section.vector { pto.barrier <PIPE_V> }
    pto.section.cube { pto.barrier <PIPE_M> }
  }
  return
}

// -----

// CHECK-NOT: func.func
// CHECK-LABEL: func.func @calls
// CHECK-NEXT: pto.section.cube
// CHECK-NEXT: %[[ID:.*]] = arith.muli %n, %n
// CHECK-NEXT: pto.sync.set <PIPE_FIX>, %[[ID]]
// CHECK: pto.section.vector
// CHECK-NEXT: pto.sync.wait <PIPE_MTE2>, %m
// CHECK-NOT: call
func.func @square(%x: index) -> index {
  %square = arith.muli %x, %x : index
  return %square : index
}
func.func @send(%x: index) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
  %id = call @square(%x) : (index) -> index
  pto.sync.set <PIPE_FIX>, %id
  return
}
func.func @receive(%id: index) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  pto.sync.wait <PIPE_MTE2>, %id
  return
}
func.func @calls(%m: index, %n: index) {
  call @send(%n) : (index) -> ()
  call @receive(%m) : (index) -> ()
  return
}

// -----

// Without sections, the ops choose the core.
// CHECK-LABEL: @cube_only
// CHECK-NEXT: pto.section.cube
// CHECK-NOT: pto.section
func.func @cube_only() {
  pto.barrier <PIPE_M>
  return
}

// -----

// CHECK-LABEL: @switch
// CHECK-NEXT: pto.section.vector
// CHECK-DAG: %[[THREE:.*]] = arith.constant 3 : index
// CHECK-DAG: %[[IS_THREE:.*]] = arith.cmpi eq, %n, %[[THREE]]
// CHECK: %[[ID:.*]] = scf.if %[[IS_THREE]]
// CHECK-NEXT: pto.barrier <PIPE_V>
// CHECK-NEXT: scf.yield %a
// CHECK: %[[REST:.*]] = scf.if
// CHECK-NEXT: pto.barrier <PIPE_MTE2>
// CHECK-NEXT: scf.yield %b
// CHECK-NEXT: else
// CHECK-NEXT: scf.yield %n
// CHECK: scf.yield %[[REST]]
// CHECK: pto.sync.set <PIPE_V>, %[[ID]]
func.func @switch(%n: index, %a: index, %b: index) {
  %id = scf.index_switch %n -> index
  case 3 {
    pto.barrier <PIPE_V>
    scf.yield %a : index
  }
  case 5 {
    pto.barrier <PIPE_MTE2>
    scf.yield %b : index
  }
  default {
    scf.yield %n : index
  }
  pto.sync.set <PIPE_V>, %id
  return
}

// -----

// Each precondition stands once above the sections, even where one line of source states two.
// CHECK-LABEL: @preconditions
// CHECK: cf.assert %flag, "shared"
// CHECK: %[[M:.*]] = arith.cmpi sgt, %m
// CHECK: cf.assert %[[M]], "positive"
// CHECK-NOT: cf.assert
// CHECK: %[[N:.*]] = arith.cmpi sgt, %n
// CHECK: cf.assert %[[N]], "positive"
// CHECK-NEXT: pto.section.cube
// CHECK-NOT: cf.assert
func.func @require_positive(%x: index) {
  %c0 = arith.constant 0 : index
  %holds = arith.cmpi sgt, %x, %c0 : index
  cf.assert %holds, "positive"
  return
}
func.func @preconditions(%flag: i1, %m: index, %n: index) {
  cf.assert %flag, "shared"
  pto.section.cube {
    func.call @require_positive(%m) : (index) -> ()
    pto.barrier <PIPE_M>
  }
  pto.section.vector {
    func.call @require_positive(%n) : (index) -> ()
    pto.barrier <PIPE_V>
  }
  return
}

// -----

// Asking for the sub-block gives a vector kernel two cores, so the question stays even if the answer is unused.
// CHECK-LABEL: @two_cores
// CHECK: pto.get_subblock_idx
func.func @two_cores() {
  %core = pto.get_subblock_idx
  pto.barrier <PIPE_V>
  return
}

// -----

// The chip tells only a vector core its sub-block and their count.
// CHECK-LABEL: @subblocks_on_the_cube_core
// CHECK-NEXT: pto.section.cube
// CHECK-NOT: pto.get_subblock
// CHECK: %id = arith.constant 2
// CHECK-NEXT: pto.sync.set <PIPE_FIX>, %id
// CHECK: pto.section.vector
// CHECK: pto.get_subblock_num
func.func @subblocks_on_the_cube_core() {
  %core = pto.get_subblock_idx
  %cores = pto.get_subblock_num
  %sum = arith.addi %core, %cores : i64
  %id = arith.index_cast %sum : i64 to index
  pto.section.cube { pto.sync.set <PIPE_FIX>, %id }
  pto.section.vector { pto.sync.wait <PIPE_MTE2>, %id }
  return
}
