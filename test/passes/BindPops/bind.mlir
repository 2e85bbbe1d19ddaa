// RUN: sluice-opt %s --split-input-file --sluice-place-pops --sluice-bind-pops | FileCheck %s

!half = !pto.tile_buf<vec, 8x16xf32>

// A tile op follows the pop to its local slot, so nothing is counted.
// CHECK-LABEL: @tile_op
// CHECK-NOT: objectfifo
// CHECK: %[[TILE:.*]] = pto.declare_tile
// CHECK-NEXT: pto.tpop(%[[TILE]],
// CHECK-NEXT: pto.tabs ins(%[[TILE]] :
func.func @tile_op(%ring: !pto.ptr<f32>, %n: index) attributes {pto.entry} {
  pto.section.vector {
    %c1 = arith.constant 1 : index
    %slots = arith.constant 4096 : i32
    %pipe = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 4, local_slot_num = 3, flag_base = 0}
        (%ring : !pto.ptr<f32>, %slots : i32) -> !pto.pipe
    scf.for %i = %c1 to %n step %c1 {
      %tile = pto.declare_tile -> !half
      pto.tpop(%tile, %pipe : !half, !pto.pipe) {split = 1}
      pto.tabs ins(%tile : !half) outs(%tile : !half)
    }
  }
  return
}

// -----

!half = !pto.tile_buf<vec, 8x16xf32>
!flat = !pto.tile_buf<vec, 1x128xf32>

// An alias takes an address: that of local slot `pop mod 3`, where slots are `slot_size` apart.
// CHECK-LABEL: @alias
// CHECK: %[[POP:.*]] = objectfifo.get %popped
// CHECK-NEXT: objectfifo.set %tile_number, %[[POP]]
// CHECK: pto.tpop
// CHECK-NEXT: %[[LATEST:.*]] = objectfifo.get %tile_number
// CHECK-NEXT: %[[SLOT:.*]] = arith.remui %[[LATEST]], %c3
// CHECK-NEXT: %[[OFFSET:.*]] = arith.muli %[[SLOT]], %c1024
// CHECK-NEXT: %[[BYTES:.*]] = arith.index_cast %[[OFFSET]]
// CHECK-NEXT: %[[ADDRESS:.*]] = arith.addi %[[BYTES]], %c4096
// CHECK-NEXT: %[[PLACED:.*]] = pto.alloc_tile addr = %[[ADDRESS]]
// CHECK-NEXT: pto.treshape %[[PLACED]]
func.func @alias(%ring: !pto.ptr<f32>, %n: index) attributes {pto.entry} {
  pto.section.vector {
    %c1 = arith.constant 1 : index
    %slots = arith.constant 4096 : i32
    %pipe = pto.initialize_l2g2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 4, local_slot_num = 3, flag_base = 0}
        (%ring : !pto.ptr<f32>, %slots : i32) -> !pto.pipe
    scf.for %i = %c1 to %n step %c1 {
      %tile = pto.declare_tile -> !half
      pto.tpop(%tile, %pipe : !half, !pto.pipe) {split = 1}
      %flat = pto.treshape %tile : !half -> !flat
      pto.tabs ins(%flat : !flat) outs(%flat : !flat)
    }
  }
  return
}
