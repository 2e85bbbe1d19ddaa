// RUN: sluice-opt %s --sluice-choose-depths | FileCheck %s

!tile = !pto.tile_buf<vec, 80x128xf32>
!tensor = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<80x128xf32>

// Four tiles fit. The spare one goes to the tile that is in use for longest; one pipe's tile needs none.
// CHECK: %brief = pto.alloc_tile :
// CHECK: %long = pto.alloc_tile {objectfifo.copies = 2 : i32}
// CHECK: %own = pto.alloc_tile :
func.func @kernel(%x: !pto.ptr<f32>, %n: index) attributes {pto.entry} {
  pto.section.vector {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c80 = arith.constant 80 : index
    %c128 = arith.constant 128 : index
    %tensor = pto.make_tensor_view %x, shape = [%c80, %c128], strides = [%c128, %c1] : !tensor
    %window = pto.partition_view %tensor, offsets = [%c0, %c0], sizes = [%c80, %c128] : !tensor -> !window
    scf.for %i = %c0 to %n step %c1 {
      %brief = pto.alloc_tile : !tile
      %long = pto.alloc_tile : !tile
      %own = pto.alloc_tile : !tile
      pto.tload ins(%window : !window) outs(%long : !tile)
      pto.tload ins(%window : !window) outs(%brief : !tile)
      pto.tadd ins(%brief, %long : !tile, !tile) outs(%own : !tile)
      pto.texp ins(%own : !tile) outs(%own : !tile)
      pto.tmul ins(%own, %long : !tile, !tile) outs(%own : !tile)
    }
  }
  return
}
