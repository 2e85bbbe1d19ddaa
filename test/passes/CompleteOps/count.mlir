// RUN: sluice-opt --sluice-complete-ops --verify-each=false %s | FileCheck %s

!signed = !pto.tile_buf<vec, 1x64xi32>
!unsigned = !pto.tile_buf<vec, 1x64xui32>
!scratch = !pto.tile_buf<vec, 1x192xf32>

func.func @k(%x: i32) attributes {pto.entry} {
  pto.section.vector {
    %signed = pto.alloc_tile : !signed
    %unsigned = pto.alloc_tile : !unsigned
    %scratch = pto.alloc_tile : !scratch

    // pto-isa's vector form does not compile for unsigned elements.
    // CHECK: pto.tci ins(%x : i32) outs(%unsigned
    pto.tci ins(%x, %scratch : i32, !scratch) outs(%unsigned : !unsigned)

    // It counts down from -x.
    // CHECK: %[[NEGATED:.*]] = arith.muli %x, %[[MINUS_ONE:.*]] : i32
    // CHECK-NEXT: pto.tci ins(%[[NEGATED]], %scratch :
    // CHECK-NOT: descending
    // CHECK-NEXT: pto.tmuls ins(%signed, %[[MINUS_ONE]] :
    pto.tci ins(%x, %scratch : i32, !scratch) outs(%signed : !signed) {descending = true}
  }
  return
}
