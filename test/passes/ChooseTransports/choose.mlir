// RUN: sluice-opt %s --split-input-file --verify-diagnostics --sluice-select-entry --sluice-separate-cores \
// RUN:   --sluice-split-fifos --sluice-choose-transports | FileCheck %s

!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!half = !pto.tile_buf<vec, 8x16xf32>
!slot = !pto.partition_tensor_view<8x16xf32>

// The consumer's ring becomes the FIFO. A view end needs its slot in GM.
// CHECK: objectfifo.pool @tiles depth 2 fixed {{.*}}transport = "direct"} : !pto.tile_buf<vec, 8x16xf32>
// CHECK: objectfifo.endpoint @tiles_consumer vector drains @tiles split rows
// CHECK: objectfifo.pool @views {{.*}} : !pto.partition_tensor_view<16x16xf32>
// CHECK-LABEL: @direct_where_possible
module attributes {pto.target_arch = "a5"} {
  // expected-remark @below {{@tiles goes direct: it fits in the consumer's memory}}
  objectfifo.create @tiles cube -> vector depth 2 split rows : !acc -> !half
  // expected-remark @below {{@views goes through GM: an end works on the slot in GM}}
  objectfifo.create @views cube -> vector split rows : !acc -> !slot
  func.func @direct_where_possible() {
    pto.section.cube {
      %a = objectfifo.acquire @tiles (Produce, 1) : !acc
      objectfifo.release @tiles (Produce, 1)
      %b = objectfifo.acquire @views (Produce, 1) : !acc
      objectfifo.release @views (Produce, 1)
    }
    pto.section.vector {
      %a = objectfifo.acquire @tiles (Consume, 1) : !half
      objectfifo.release @tiles (Consume, 1)
      %b = objectfifo.acquire @views (Consume, 1) : !slot
      objectfifo.release @views (Consume, 1)
    }
    return
  }
}

// -----

!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!whole = !pto.tile_buf<vec, 16x16xf32>

// Only core 0 uses the objects of @first, and only core 1 those of @second.
// CHECK: objectfifo.pool @first {{.*}}{first_core_only,
// CHECK-NOT: first_core_only
// CHECK-LABEL: @an_idle_core_is_left_out
module attributes {pto.target_arch = "a5"} {
  objectfifo.create @first cube -> vector {transport = "flags"} : !acc -> !whole
  objectfifo.create @second cube -> vector {transport = "flags"} : !acc -> !whole
  func.func @an_idle_core_is_left_out() {
    pto.section.vector {
      %c0 = arith.constant 0 : i64
      %minus_one = arith.constant -1 : index
      %core = pto.get_subblock_idx
      %is_first = arith.cmpi eq, %core, %c0 : i64
      %bit = arith.trunci %core : i64 to i1
      %signed = arith.index_cast %bit : i1 to index
      %is_second = arith.cmpi eq, %signed, %minus_one : index
      %a = objectfifo.acquire @first (Consume, 1) : !whole
      %b = objectfifo.acquire @second (Consume, 1) : !whole
      scf.if %is_first { pto.tabs ins(%a : !whole) outs(%a : !whole) }
      scf.if %is_second { pto.tabs ins(%b : !whole) outs(%b : !whole) }
    }
    return
  }
}
