// RUN: sluice-opt %s --split-input-file --sluice-select-entry --sluice-separate-cores --sluice-expand-fifos | FileCheck %s

!vec = !pto.tile_buf<vec, 8x16xf32>
!tensor = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<8x16xf32>

// CHECK: objectfifo.create @f vector -> vector depth 3
// CHECK-LABEL: @whole_objects_need_no_guard
// CHECK-NOT: {{scf.if|pto.subview|objectfifo.fill}}
// CHECK: %[[TILE:.*]] = objectfifo.acquire @f (Produce, 1)
// CHECK-NOT: {{scf.if|pto.subview}}
// CHECK: pto.tload ins({{.*}}) outs(%[[TILE]] :
// CHECK-NEXT: objectfifo.release @f (Produce, 1)
// CHECK-NEXT: objectfifo.acquire @f (Consume, 1)
objectfifo.create @f gm -> vector depth 3 : !vec
func.func @whole_objects_need_no_guard(%p: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %x = pto.make_tensor_view %p, shape = [%n, %c16], strides = [%c16, %c1] : !tensor
  objectfifo.fill @f count %c1 {
  ^bb0(%i: index):
    %view = pto.partition_view %x, offsets = [%i, %c0], sizes = [%c8, %c16] : !tensor -> !part
    objectfifo.yield %view : !part
  }
  %a = objectfifo.acquire @f (Consume, 1) : !vec
  objectfifo.release @f (Consume, 1)
  return
}

// -----

!open = !pto.tile_buf<vec, 8x16xf32, valid=?x?>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>

// CHECK: objectfifo.create @f cube -> vector split rows : {{.*}}view<16x16xf32> -> {{.*}}view<8x16xf32>
// CHECK-LABEL: @an_empty_half_still_signals
// CHECK: objectfifo.acquire @f (Consume, 1)
// CHECK: scf.if
// CHECK: pto.tload
// CHECK-NEXT: }
// CHECK-NEXT: objectfifo.release @f (Consume, 1)
objectfifo.create @f cube -> vector split rows : !acc -> !open
func.func @an_empty_half_still_signals(%p: !pto.ptr<f32>, %n: index) {
  %c16 = arith.constant 16 : index
  %a = objectfifo.acquire @f (Consume, 1) valid [%n, %c16] : !open
  objectfifo.release @f (Consume, 1)
  return
}

// -----

!wide = !pto.tile_buf<mat, 16x64xf32, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 16x16xf32, slayout=row_major>

// CHECK-NOT: objectfifo.link
// CHECK-LABEL: @a_link_frees_its_source_after_the_last_piece
// CHECK: %[[LAST:.*]] = arith.cmpi eq, %{{.*}}, %c3
// CHECK: %[[LARGE:.*]] = objectfifo.acquire @large (Consume, 1)
// CHECK: pto.textract ins(%[[LARGE]],
// CHECK-NEXT: scf.if %[[LAST]]
// CHECK-NEXT: objectfifo.release @large (Consume, 1)
objectfifo.create @large cube -> cube : !wide
objectfifo.create @small cube -> cube : !left
objectfifo.link @large -> @small
func.func @a_link_frees_its_source_after_the_last_piece(%p: !pto.ptr<f32>, %n: index) {
  %a = objectfifo.acquire @small (Consume, 1) : !left
  objectfifo.release @small (Consume, 1)
  return
}
