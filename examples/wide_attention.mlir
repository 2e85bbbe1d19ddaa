// The same result as attention.mlir, for kv_len a positive multiple of 512, with a third less vector work.
//
// - The four tiles of a span of 512 keys share one running maximum. So the cube adds up their products in its
//   accumulator, and the vector cores rescale the result once per span.
// - The maximum must then run three tiles ahead of the weights. Those scores do not fit in UB, so they stay in GM:
//   the ends of @scores are views of its slots, and the vector cores read most slots twice.
// - The cube sums each row of weights, by multiplying with a column of ones.
//
// Looking ahead is part of this algorithm, so its loops are skewed in the source, not by Sluice.

!mat     = !pto.tile_buf<mat, 128x128xf16, blayout=col_major, slayout=row_major>
!kt_mat  = !pto.tile_buf<mat, 128x128xf16, slayout=col_major>
!q_left  = !pto.tile_buf<left, 128x128xf16, slayout=row_major>
!kt_part = !pto.tile_buf<right, 128x32xf16, slayout=col_major>
!s_acc   = !pto.tile_buf<acc, 128x32xf32, blayout=col_major, slayout=row_major, fractal=1024>
!p_part  = !pto.tile_buf<left, 128x64xf16, slayout=row_major>
!v_part  = !pto.tile_buf<right, 64x128xf16, slayout=col_major>
!acc     = !pto.tile_buf<acc, 128x128xf32, blayout=col_major, slayout=row_major, fractal=1024>
!sum_acc = !pto.tile_buf<acc, 128x16xf32, valid=128x1, blayout=col_major, slayout=row_major, fractal=1024>
!half    = !pto.tile_buf<vec, 64x128xf32>
!half16  = !pto.tile_buf<vec, 64x128xf16>
!column  = !pto.tile_buf<vec, 64x1xf32, blayout=col_major>
!row     = !pto.tile_buf<vec, 1x64xf32>

!ones_vec   = !pto.tile_buf<vec, 64x16xf16>
!ones_mat   = !pto.tile_buf<mat, 64x16xf16, blayout=col_major, slayout=row_major>
!ones_right = !pto.tile_buf<right, 64x16xf16, valid=64x1, slayout=col_major>

!gm_f16    = !pto.tensor_view<?x?xf16>
!gm_f32    = !pto.tensor_view<?x?xf32>
!gm_in     = !pto.partition_tensor_view<128x128xf16>
!gm_half   = !pto.partition_tensor_view<64x128xf32>
!gm_piece  = !pto.partition_tensor_view<128x32xf32>
!gm_scores = !pto.partition_tensor_view<128x128xf32>

objectfifo.create @ones vector -> cube depth 1 : !ones_vec -> !ones_mat
objectfifo.create @scores cube -> vector depth 10 split rows : !gm_scores -> !gm_half
objectfifo.create @probs vector -> cube depth 4 split rows : !half16 -> !gm_in
objectfifo.create @partial cube -> vector depth 2 split rows : !acc -> !gm_half
objectfifo.create @weight cube -> vector depth 2 split rows {producer_depth = 1} : !sum_acc -> !column
// With a third piece, the matrix unit is done with a tile's scores before FIX holds it up.
objectfifo.create @pieces cube -> cube depth 3 : !s_acc
// Beside the result, UB has room for three f32 tiles. All loads take turns on them.
objectfifo.create @loaded vector -> vector depth 3 : !half

func.func private @load_keys(%kt_gm: !gm_f16, %tile: index, %kt_mat: !kt_mat) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %key = arith.muli %tile, %c128 : index
  %src = pto.partition_view %kt_gm, offsets = [%c0, %key], sizes = [%c128, %c128] : !gm_f16 -> !gm_in
  pto.tload ins(%src : !gm_in) outs(%kt_mat : !kt_mat)
  return
}

// In pieces of 32 keys, since @partial and @weight leave little of the accumulator.
func.func private @send_scores(%q_left: !q_left, %kt_mat: !kt_mat) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c128 = arith.constant 128 : index
  %scores = objectfifo.acquire @scores (Produce, 1) : !gm_scores
  scf.for %part = %c0 to %c128 step %c32 {
    %kt_part = pto.alloc_tile : !kt_part
    %s = objectfifo.acquire @pieces (Produce, 1) : !s_acc
    pto.textract ins(%kt_mat, %c0, %part : !kt_mat, index, index) outs(%kt_part : !kt_part)
    pto.tmatmul ins(%q_left, %kt_part : !q_left, !kt_part) outs(%s : !s_acc)
    %dst = pto.partition_view %scores, offsets = [%c0, %part], sizes = [%c128, %c32] : !gm_scores -> !gm_piece
    objectfifo.release @pieces (Produce, 1)
    %piece = objectfifo.acquire @pieces (Consume, 1) : !s_acc
    pto.tstore ins(%piece : !s_acc) outs(%dst : !gm_piece)
    objectfifo.release @pieces (Consume, 1)
  }
  objectfifo.release @scores (Produce, 1)
  return
}

func.func private @load(%slot: !gm_half) {
  %tile = objectfifo.acquire @loaded (Produce, 1) : !half
  pto.tload ins(%slot : !gm_half) outs(%tile : !half)
  objectfifo.release @loaded (Produce, 1)
  return
}

// Leaves the scores in @loaded.
func.func private @raise_max(%scores: !gm_half, %max: !row) {
  %tile_max = pto.alloc_tile : !column
  %tile_max_row = pto.treshape %tile_max : !column -> !row
  func.call @load(%scores) : (!gm_half) -> ()
  %s = objectfifo.acquire @loaded (Consume, 1) : !half
  pto.trowmax ins(%s : !half) outs(%tile_max : !column)
  pto.tmax ins(%max, %tile_max_row : !row, !row) outs(%max : !row)
  return
}

func.func private @look_ahead(%scores: !gm_half, %max: !row) {
  func.call @raise_max(%scores, %max) : (!gm_half, !row) -> ()
  objectfifo.release @loaded (Consume, 1)
  return
}

// Adds the cube's totals for one span.
func.func private @add_span(%result: !half, %sum: !row) {
  %weight = objectfifo.acquire @weight (Consume, 1) : !column
  %weight_row = pto.treshape %weight : !column -> !row
  pto.tadd ins(%sum, %weight_row : !row, !row) outs(%sum : !row)
  objectfifo.release @weight (Consume, 1)
  %partial = objectfifo.acquire @partial (Consume, 1) : !gm_half
  func.call @load(%partial) : (!gm_half) -> ()
  objectfifo.release @partial (Consume, 1)
  %pv = objectfifo.acquire @loaded (Consume, 1) : !half
  pto.tadd ins(%result, %pv : !half, !half) outs(%result : !half)
  objectfifo.release @loaded (Consume, 1)
  return
}

func.func @wide_attention(%q: !pto.ptr<f16>, %k: !pto.ptr<f16>, %v: !pto.ptr<f16>, %out: !pto.ptr<f32>,
                          %q_len: index {objectfifo.multiple_of = 128}, %kv_len: index {objectfifo.multiple_of = 512})
    attributes {pto.entry} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %has_keys = arith.cmpi sgt, %kv_len, %c0 : index
  cf.assert %has_keys, "kv_len must be positive"
  %block_i64 = pto.get_block_idx
  %blocks_i64 = pto.get_block_num
  %block = arith.index_cast %block_i64 : i64 to index
  %blocks = arith.index_cast %blocks_i64 : i64 to index
  %q_tiles = arith.divui %q_len, %c128 : index
  %kv_tiles = arith.divui %kv_len, %c128 : index

  pto.section.cube {
    // The products with v trail the scores by the three tiles of look-ahead, and by four for the round trip.
    %lag = arith.constant 7 : index
    %trips = arith.addi %kv_tiles, %lag : index
    %q_gm = pto.make_tensor_view %q, shape = [%q_len, %c128], strides = [%c128, %c1] : !gm_f16
    %kt_gm = pto.make_tensor_view %k, shape = [%c128, %kv_len], strides = [%c1, %c128] {layout = #pto.layout<dn>} : !gm_f16
    %v_gm = pto.make_tensor_view %v, shape = [%kv_len, %c128], strides = [%c128, %c1] : !gm_f16
    %q_mat = pto.alloc_tile : !mat
    %q_left = pto.alloc_tile : !q_left
    %ones = pto.alloc_tile : !ones_right
    scf.for %q_tile = %block to %q_tiles step %blocks {
      %row = arith.muli %q_tile, %c128 : index
      %q_src = pto.partition_view %q_gm, offsets = [%row, %c0], sizes = [%c128, %c128] : !gm_f16 -> !gm_in
      pto.tload ins(%q_src : !gm_in) outs(%q_mat : !mat)
      pto.tmov ins(%q_mat : !mat) outs(%q_left : !q_left)
      %kt_mat = pto.alloc_tile : !kt_mat
      func.call @load_keys(%kt_gm, %c0, %kt_mat) : (!gm_f16, index, !kt_mat) -> ()
      scf.for %trip = %c0 to %trips step %c1 {
        %has_scores = arith.cmpi slt, %trip, %kv_tiles : index
        %has_probs = arith.cmpi sge, %trip, %lag : index
        %tile = arith.subi %trip, %lag : index
        %phase = arith.remui %tile, %c4 : index
        // Waiting for these any earlier would hold up the first scores.
        %needs_ones = arith.cmpi eq, %trip, %lag : index
        scf.if %needs_ones {
          %ones_mat = objectfifo.acquire @ones (Consume, 1) : !ones_mat
          pto.textract ins(%ones_mat, %c0, %c0 : !ones_mat, index, index) outs(%ones : !ones_right)
          objectfifo.release @ones (Consume, 1)
        }
        // A pipe's queue is short, so each load is issued half a trip before its use.
        %v_mat = pto.alloc_tile : !mat
        %p = pto.alloc_tile : !mat
        scf.if %has_probs {
          // A span's weights arrive in the order 3, 0, 1, 2.
          %span = arith.subi %tile, %phase : index
          %turned = arith.addi %phase, %c3 : index
          %in_span = arith.remui %turned, %c4 : index
          %v_tile = arith.addi %span, %in_span : index
          %key = arith.muli %v_tile, %c128 : index
          %v_src = pto.partition_view %v_gm, offsets = [%key, %c0], sizes = [%c128, %c128] : !gm_f16 -> !gm_in
          pto.tload ins(%v_src : !gm_in) outs(%v_mat : !mat)
          %probs = objectfifo.acquire @probs (Consume, 1) : !gm_in
          pto.tload ins(%probs : !gm_in) outs(%p : !mat)
          objectfifo.release @probs (Consume, 1)
        }
        scf.if %has_scores {
          func.call @send_scores(%q_left, %kt_mat) : (!q_left, !kt_mat) -> ()
        }
        %next = arith.addi %trip, %c1 : index
        %has_next = arith.cmpi slt, %next, %kv_tiles : index
        scf.if %has_next {
          func.call @load_keys(%kt_gm, %next, %kt_mat) : (!gm_f16, index, !kt_mat) -> ()
        }
        scf.if %has_probs {
          // The same two objects for all four tiles: they are not released in between.
          %pv = objectfifo.acquire @partial (Produce, 1) : !acc
          %weight = objectfifo.acquire @weight (Produce, 1) : !sum_acc
          scf.for %part = %c0 to %c128 step %c64 {
            %v_part = pto.alloc_tile : !v_part
            %p_part = pto.alloc_tile : !p_part
            pto.textract ins(%v_mat, %part, %c0 : !mat, index, index) outs(%v_part : !v_part)
            pto.textract ins(%p, %c0, %part : !mat, index, index) outs(%p_part : !p_part)
            %progress = arith.addi %phase, %part : index
            %first = arith.cmpi eq, %progress, %c0 : index
            scf.if %first {
              pto.tmatmul ins(%p_part, %v_part : !p_part, !v_part) outs(%pv : !acc)
              pto.tmatmul ins(%p_part, %ones : !p_part, !ones_right) outs(%weight : !sum_acc)
            } else {
              pto.tmatmul.acc ins(%pv, %p_part, %v_part : !acc, !p_part, !v_part) outs(%pv : !acc)
              pto.tmatmul.acc ins(%weight, %p_part, %ones : !sum_acc, !p_part, !ones_right) outs(%weight : !sum_acc)
            }
          }
          %ends_span = arith.cmpi eq, %phase, %c3 : index
          scf.if %ends_span {
            objectfifo.release @weight (Produce, 1)
            objectfifo.release @partial (Produce, 1)
          }
        }
      }
    }
  }

  pto.section.vector {
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f16
    %lowest = arith.constant -1.0e30 : f32
    %scale = arith.constant 0.0883883476 : f32
    %core_i64 = pto.get_subblock_idx
    %core = arith.index_cast %core_i64 : i64 to index
    %half_row = arith.muli %core, %c64 : index
    %out_gm = pto.make_tensor_view %out, shape = [%q_len, %c128], strides = [%c128, %c1] : !gm_f32
    %result = pto.alloc_tile : !half
    %max = pto.alloc_tile : !column
    %sum = pto.alloc_tile : !column
    %max_ahead = pto.alloc_tile : !row
    %rescale = pto.alloc_tile : !column
    %max_row = pto.treshape %max : !column -> !row
    %sum_row = pto.treshape %sum : !column -> !row
    %rescale_row = pto.treshape %rescale : !column -> !row
    scf.for %q_tile = %block to %q_tiles step %blocks {
      %ones = objectfifo.acquire @ones (Produce, 1) : !ones_vec
      pto.texpands ins(%one : f16) outs(%ones : !ones_vec)
      objectfifo.release @ones (Produce, 1)
      pto.texpands ins(%lowest : f32) outs(%max_row : !row)
      pto.texpands ins(%zero : f32) outs(%sum_row : !row)
      pto.texpands ins(%zero : f32) outs(%result : !half)
      pto.texpands ins(%lowest : f32) outs(%max_ahead : !row)
      %one_held = objectfifo.acquire @scores (Consume, 1) : !gm_half
      func.call @look_ahead(%one_held, %max_ahead) : (!gm_half, !row) -> ()
      %two_held:2 = objectfifo.acquire @scores (Consume, 2) : !gm_half, !gm_half
      func.call @look_ahead(%two_held#1, %max_ahead) : (!gm_half, !row) -> ()
      %three_held:3 = objectfifo.acquire @scores (Consume, 3) : !gm_half, !gm_half, !gm_half
      func.call @look_ahead(%three_held#2, %max_ahead) : (!gm_half, !row) -> ()
      scf.for %tile = %c0 to %kv_tiles step %c1 {
        %phase = arith.remui %tile, %c4 : index
        %starts_span = arith.cmpi eq, %phase, %c0 : index
        scf.if %starts_span {
          // The span's last tile completes its maximum. It is in UB now, so its weights go first.
          %span:4 = objectfifo.acquire @scores (Consume, 4) : !gm_half, !gm_half, !gm_half, !gm_half
          func.call @raise_max(%span#3, %max_ahead) : (!gm_half, !row) -> ()
          pto.tsub ins(%max_row, %max_ahead : !row, !row) outs(%rescale_row : !row)
          pto.tmuls ins(%rescale_row, %scale : !row, f32) outs(%rescale_row : !row)
          pto.texp ins(%rescale_row : !row) outs(%rescale_row : !row)
          pto.tmov ins(%max_ahead : !row) outs(%max_row : !row)
        } else {
          %ahead = arith.addi %tile, %c3 : index
          %has_ahead = arith.cmpi slt, %ahead, %kv_tiles : index
          scf.if %has_ahead {
            %held:5 = objectfifo.acquire @scores (Consume, 5) : !gm_half, !gm_half, !gm_half, !gm_half, !gm_half
            func.call @look_ahead(%held#4, %max_ahead) : (!gm_half, !row) -> ()
          }
          %scores = objectfifo.acquire @scores (Consume, 1) : !gm_half
          func.call @load(%scores) : (!gm_half) -> ()
          objectfifo.release @scores (Consume, 1)
        }
        %s = objectfifo.acquire @loaded (Consume, 1) : !half
        pto.trowexpandsub ins(%s, %max : !half, !column) outs(%s : !half)
        pto.tmuls ins(%s, %scale : !half, f32) outs(%s : !half)
        pto.texp ins(%s : !half) outs(%s : !half)
        %p = objectfifo.acquire @probs (Produce, 1) : !half16
        pto.tcvt ins(%s : !half) outs(%p : !half16)
        objectfifo.release @loaded (Consume, 1)
        objectfifo.release @probs (Produce, 1)

        // By now the cube has finished the span before this one. Add that, and move to this span's maximum.
        %ends_span = arith.cmpi eq, %phase, %c3 : index
        scf.if %ends_span {
          objectfifo.release @scores (Consume, 1)
        }
        %has_earlier = arith.cmpi sge, %tile, %c4 : index
        %updates = arith.andi %ends_span, %has_earlier : i1
        scf.if %updates {
          func.call @add_span(%result, %sum_row) : (!half, !row) -> ()
          pto.tmul ins(%sum_row, %rescale_row : !row, !row) outs(%sum_row : !row)
          pto.trowexpandmul ins(%result, %rescale : !half, !column) outs(%result : !half)
        }
      }
      func.call @add_span(%result, %sum_row) : (!half, !row) -> ()
      pto.trecip ins(%sum_row : !row) outs(%rescale_row : !row)
      pto.trowexpandmul ins(%result, %rescale : !half, !column) outs(%result : !half)
      %tile_row = arith.muli %q_tile, %c128 : index
      %row = arith.addi %tile_row, %half_row : index
      %dst = pto.partition_view %out_gm, offsets = [%row, %c0], sizes = [%c64, %c128] : !gm_f32 -> !gm_half
      pto.tstore ins(%result : !half) outs(%dst : !gm_half)
    }
  }
  return
}
