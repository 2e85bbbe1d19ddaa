// RUN: sluice run %s m=512 n=1024 k=1024 | FileCheck %s

// Three loops want ids from MTE1 to MTE2: the first pass, and the two stages of the second. Each must keep one for each
// copy of its tiles. If the second pass's loop over k is left with one, the ratio is 1.2.
// CHECK: 1.0{{[0-9]}} times the busiest pipe

!mat = !pto.tile_buf<mat, 128x128xf16, blayout=col_major, slayout=row_major>
!left = !pto.tile_buf<left, 128x128xf16, slayout=row_major>
!right = !pto.tile_buf<right, 128x128xf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 128x128xf32, blayout=col_major, slayout=row_major, fractal=1024>
!half = !pto.tile_buf<vec, 64x128xf32>
!half16 = !pto.tile_buf<vec, 64x128xf16>
!gm = !pto.tensor_view<?x?xf16>
!gm_f32 = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<128x128xf16>
!window_f32 = !pto.partition_tensor_view<128x128xf32>

objectfifo.create @scores cube -> vector split rows : !acc -> !half
objectfifo.create @weights vector -> cube split rows : !half16 -> !mat
func.func @two_passes(%a: !pto.ptr<f16>, %g: !pto.ptr<f16>, %u: !pto.ptr<f16>, %o: !pto.ptr<f32>, %m: index, %n: index, %k: index) attributes {pto.entry} {
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %a_gm = pto.make_tensor_view %a, shape = [%m, %k], strides = [%k, %c1] : !gm
  %g_gm = pto.make_tensor_view %g, shape = [%k, %n], strides = [%n, %c1] : !gm
  %u_gm = pto.make_tensor_view %u, shape = [%n, %n], strides = [%n, %c1] : !gm
  %o_gm = pto.make_tensor_view %o, shape = [%m, %n], strides = [%n, %c1] : !gm_f32
  pto.section.cube {
    %am = pto.alloc_tile : !mat
    %bm = pto.alloc_tile : !mat
    %l = pto.alloc_tile : !left
    %r = pto.alloc_tile : !right
    %d = pto.alloc_tile : !acc
    scf.for %i = %c0 to %m step %c128 {
      scf.for %j = %c0 to %n step %c128 {
        %c = objectfifo.acquire @scores (Produce, 1) : !acc
        scf.for %p = %c0 to %k step %c128 {
          %w6 = pto.partition_view %a_gm, offsets = [%i, %p], sizes = [%c128, %c128] : !gm -> !window
          pto.tload ins(%w6 : !window) outs(%am : !mat)
          %w7 = pto.partition_view %g_gm, offsets = [%p, %j], sizes = [%c128, %c128] : !gm -> !window
          pto.tload ins(%w7 : !window) outs(%bm : !mat)
          pto.tmov ins(%am : !mat) outs(%l : !left)
          pto.tmov ins(%bm : !mat) outs(%r : !right)
          %f8 = arith.cmpi eq, %p, %c0 : index
          scf.if %f8 {
            pto.tmatmul ins(%l, %r : !left, !right) outs(%c : !acc)
          } else {
            pto.tmatmul.acc ins(%c, %l, %r : !acc, !left, !right) outs(%c : !acc)
          }
        }
        objectfifo.release @scores (Produce, 1)
      }
      scf.for %j = %c0 to %n step %c128 {
        %c = objectfifo.acquire @scores (Produce, 1) : !acc
        scf.for %p = %c0 to %k step %c128 {
          %w9 = pto.partition_view %a_gm, offsets = [%i, %p], sizes = [%c128, %c128] : !gm -> !window
          pto.tload ins(%w9 : !window) outs(%am : !mat)
          %w10 = pto.partition_view %g_gm, offsets = [%p, %j], sizes = [%c128, %c128] : !gm -> !window
          pto.tload ins(%w10 : !window) outs(%bm : !mat)
          pto.tmov ins(%am : !mat) outs(%l : !left)
          pto.tmov ins(%bm : !mat) outs(%r : !right)
          %f11 = arith.cmpi eq, %p, %c0 : index
          scf.if %f11 {
            pto.tmatmul ins(%l, %r : !left, !right) outs(%c : !acc)
          } else {
            pto.tmatmul.acc ins(%c, %l, %r : !acc, !left, !right) outs(%c : !acc)
          }
        }
        objectfifo.release @scores (Produce, 1)
        %wm = objectfifo.acquire @weights (Consume, 1) : !mat
        %w12 = pto.partition_view %u_gm, offsets = [%j, %c0], sizes = [%c128, %c128] : !gm -> !window
        pto.tload ins(%w12 : !window) outs(%bm : !mat)
        pto.tmov ins(%wm : !mat) outs(%l : !left)
        pto.tmov ins(%bm : !mat) outs(%r : !right)
        objectfifo.release @weights (Consume, 1)
        %f13 = arith.cmpi eq, %j, %c0 : index
        scf.if %f13 {
          pto.tmatmul ins(%l, %r : !left, !right) outs(%d : !acc)
        } else {
          pto.tmatmul.acc ins(%d, %l, %r : !acc, !left, !right) outs(%d : !acc)
        }
      }
      %w14 = pto.partition_view %o_gm, offsets = [%i, %c0], sizes = [%c128, %c128] : !gm_f32 -> !window_f32
      pto.tstore ins(%d : !acc) outs(%w14 : !window_f32)
    }
  }
  pto.section.vector {
    %mx = pto.alloc_tile : !half
    scf.for %i = %c0 to %m step %c128 {
      pto.texpands ins(%one : f32) outs(%mx : !half)
      scf.for %j = %c0 to %n step %c128 {
        %x = objectfifo.acquire @scores (Consume, 1) : !half
        pto.tmax ins(%mx, %x : !half, !half) outs(%mx : !half)
        objectfifo.release @scores (Consume, 1)
      }
      scf.for %j = %c0 to %n step %c128 {
        %x = objectfifo.acquire @scores (Consume, 1) : !half
        pto.tsub ins(%x, %mx : !half, !half) outs(%x : !half)
        pto.texp ins(%x : !half) outs(%x : !half)
        pto.tadds ins(%x, %one : !half, f32) outs(%x : !half)
        %h = objectfifo.acquire @weights (Produce, 1) : !half16
        pto.tcvt ins(%x : !half) outs(%h : !half16)
        objectfifo.release @weights (Produce, 1)
        objectfifo.release @scores (Consume, 1)
      }
    }
  }
  return
}
