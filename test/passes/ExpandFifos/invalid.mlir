// RUN: sluice-opt %s --split-input-file --sluice-select-entry --sluice-separate-cores --sluice-expand-fifos --verify-diagnostics

!vec = !pto.tile_buf<vec, 8x16xf32>
!tensor = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<8x16xf32>

objectfifo.create @f gm -> vector : !vec
func.func @kernel(%p: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %x = pto.make_tensor_view %p, shape = [%n, %c16], strides = [%c16, %c1] : !tensor
  scf.for %j = %c0 to %n step %c1 {
    objectfifo.fill @f count %c1 {
    ^bb0(%i: index):
      %view = pto.partition_view %x, offsets = [%i, %c0], sizes = [%c8, %c16] : !tensor -> !part
      objectfifo.yield %view : !part
    }
    %first = objectfifo.acquire @f (Consume, 1) : !vec
  }
  // expected-error @below {{also serves later accesses if none follows it in there}}
  %a = objectfifo.acquire @f (Consume, 1) : !vec
  objectfifo.release @f (Consume, 1)
  return
}

// -----

!open = !pto.tile_buf<vec, 8x16xf32, valid=?x?>
!tensor = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<8x16xf32>

objectfifo.create @f vector -> gm : !open
func.func @kernel(%p: !pto.ptr<f32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %x = pto.make_tensor_view %p, shape = [%n, %c16], strides = [%c16, %c1] : !tensor
  objectfifo.drain @f count %c1 {
  ^bb0(%i: index):
    %view = pto.partition_view %x, offsets = [%i, %c0], sizes = [%c8, %c16] : !tensor -> !part
    objectfifo.yield %view : !part
  }
  // expected-error @below {{needs valid [rows, cols]}}
  %a, %next = objectfifo.acquire @f (Produce, 2) : !open, !open
  objectfifo.release @f (Produce, 1)
  objectfifo.drain @f count %c1 {
  ^bb0(%i: index):
    %view = pto.partition_view %x, offsets = [%i, %c0], sizes = [%c8, %c16] : !tensor -> !part
    objectfifo.yield %view : !part
  }
  %b = objectfifo.acquire @f (Produce, 1) : !open
  objectfifo.release @f (Produce, 1)
  return
}

// -----

!vec = !pto.tile_buf<vec, 8x16xf32>

objectfifo.create @f vector -> vector {repeat = 2 : i32} : !vec
func.func @kernel(%p: !pto.ptr<f32>, %n: index) {
  %a = objectfifo.acquire @f (Consume, 1) : !vec
  // expected-error @below {{read-only because it repeats}}
  pto.tabs ins(%a : !vec) outs(%a : !vec)
  return
}

// -----

!whole = !pto.tile_buf<vec, 16x16xf32>
!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!slot = !pto.partition_tensor_view<16x16xf32>

objectfifo.create @f cube -> vector : !acc -> !slot
func.func @kernel(%p: !pto.ptr<f32>, %n: index) {
  %a = objectfifo.acquire @f (Consume, 1) : !slot
  %t = pto.alloc_tile : !whole
  // expected-error @below {{read-only because both vector cores read it}}
  pto.tstore ins(%t : !whole) outs(%a : !slot)
  return
}

// -----

!whole = !pto.tile_buf<vec, 16x16xf32>
!mat = !pto.tile_buf<mat, 16x16xf32, blayout=col_major, slayout=row_major>
!slot = !pto.partition_tensor_view<16x16xf32>

objectfifo.create @f vector -> cube : !slot -> !mat
func.func @kernel(%p: !pto.ptr<f32>, %n: index) {
  %a = objectfifo.acquire @f (Produce, 1) : !slot
  %t = pto.alloc_tile : !whole
  // expected-error @below {{only vector core 0 fills it}}
  pto.tload ins(%a : !slot) outs(%t : !whole)
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!slot = !pto.partition_tensor_view<16x16xf32>

!columns = !pto.tile_buf<vec, 16x16xf32, blayout=col_major>
objectfifo.create @f cube -> vector : !acc -> !slot
func.func @kernel(%p: !pto.ptr<f32>, %n: index) {
  %a = objectfifo.acquire @f (Consume, 1) : !slot
  %t = pto.alloc_tile : !columns
  // expected-error @below {{cannot transpose}}
  pto.tload ins(%a : !slot) outs(%t : !columns)
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!slot = !pto.partition_tensor_view<16x16xf32>
!whole = !pto.tile_buf<vec, 16x16xf32>

objectfifo.create @f cube -> vector : !acc -> !slot
objectfifo.create @copies gm -> vector : !whole
func.func @kernel(%p: !pto.ptr<f32>, %n: index) {
  %a = objectfifo.acquire @f (Consume, 1) : !slot
  // expected-error @below {{takes views of the kernel's arguments, not of a slot}}
  objectfifo.fill @copies count %n {
  ^bb0(%i: index):
    objectfifo.yield %a : !slot
  }
  objectfifo.release @f (Consume, 1)
  %late = objectfifo.acquire @copies (Consume, 1) : !whole
  return
}

// -----

!acc = !pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>
!padded = !pto.tile_buf<mat, 16x16xf16, blayout=col_major, slayout=row_major, pad=1>

// expected-error @below {{cannot pad a ragged object that is moved from}}
objectfifo.create @f cube -> cube : !acc -> !padded
func.func @kernel(%p: !pto.ptr<f32>, %n: index) {
  %a = objectfifo.acquire @f (Consume, 1) valid [%n, %n] : !padded
  return
}
