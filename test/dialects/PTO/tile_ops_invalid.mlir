// RUN: sluice-opt %s --split-input-file --verify-diagnostics

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @too_few(%tile: !tile) {
  // expected-error @below {{takes 2 inputs, but has 1}}
  pto.tadd ins(%tile : !tile) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @too_many(%tile: !tile) {
  // expected-error @below {{takes 1 or 2 inputs}}
  pto.trsqrt ins(%tile, %tile, %tile : !tile, !tile, !tile) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @scalar_for_tile(%tile: !tile, %x: f32) {
  // expected-error @below {{needs a tile as input 2, not 'f32'}}
  pto.tadd ins(%tile, %x : !tile, f32) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @tile_for_scalar(%tile: !tile) {
  // expected-error @below {{needs a scalar as input 2}}
  pto.tadds ins(%tile, %tile : !tile, !tile) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @tile_for_view(%tile: !tile) {
  // expected-error @below {{needs a partition_tensor_view as input 1}}
  pto.tload ins(%tile : !tile) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!low = !pto.tile_buf<vec, 8x64xf32>

func.func @integer_for_index(%tile: !tile, %k: i32, %n: index, %low: !low) {
  // expected-error @below {{needs an index as input 2}}
  pto.textract ins(%tile, %k, %n : !tile, i32, index) outs(%low : !low)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!view = !pto.partition_tensor_view<16x64xf32>

func.func @view_as_output(%tile: !tile, %view: !view) {
  // expected-error @below {{needs a tile as its output}}
  pto.texp ins(%tile : !tile) outs(%view : !view)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @tile_as_output(%tile: !tile) {
  // expected-error @below {{needs a partition_tensor_view as its output}}
  pto.tstore ins(%tile : !tile) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @unknown_option(%tile: !tile) {
  // expected-error @below {{no option called "precise"}}
  pto.texp ins(%tile : !tile) outs(%tile : !tile) {precise}
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!row = !pto.tile_buf<vec, 1x64xf32>

func.func @option_twice(%tile: !tile, %row: !row) {
  // expected-error @below {{"isBinary" is given twice}}
  pto.tcolsum ins(%tile {isBinary = false} : !tile) outs(%row : !row) {isBinary = true}
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x64xf16>

func.func @option_of_wrong_kind(%tile: !tile, %half: !half) {
  // expected-error @below {{'rmode' failed to satisfy constraint}}
  pto.tcvt ins(%tile {rmode = "RINT"} : !tile) outs(%half : !half)
  return
}

// -----

!mat = !pto.tile_buf<mat, 16x64xf16, blayout=col_major, slayout=row_major>
!right = !pto.tile_buf<right, 64x64xf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @matmul_memories(%mat: !mat, %right: !right, %acc: !acc) {
  // expected-error @below {{multiplies a left tile by a right tile into an acc tile, not}}
  pto.tmatmul ins(%mat, %right : !mat, !right) outs(%acc : !acc)
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf16, slayout=row_major>
!right_bf16 = !pto.tile_buf<right, 64x64xbf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @matmul_types(%left: !left, %right_bf16: !right_bf16, %acc: !acc) {
  // expected-error @below {{not 'f16' by 'bf16' into 'f32'}}
  pto.tmatmul ins(%left, %right_bf16 : !left, !right_bf16) outs(%acc : !acc)
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf16, slayout=row_major>
!right = !pto.tile_buf<right, 64x64xf16, slayout=col_major>
!acc_i32 = !pto.tile_buf<acc, 16x64xi32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @matmul_sum_type(%left: !left, %right: !right, %acc_i32: !acc_i32) {
  // expected-error @below {{not 'f16' by 'f16' into 'i32'}}
  pto.tmatmul ins(%left, %right : !left, !right) outs(%acc_i32 : !acc_i32)
  return
}

// -----

!tall_acc = !pto.tile_buf<acc, 32x64xf32, blayout=col_major, slayout=row_major, fractal=1024>
!left = !pto.tile_buf<left, 16x64xf16, slayout=row_major>
!right = !pto.tile_buf<right, 64x64xf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @accumulate_other_type(%tall_acc: !tall_acc, %left: !left, %right: !right, %acc: !acc) {
  // expected-error @below {{first input must be its output}}
  pto.tmatmul.acc ins(%tall_acc, %left, %right : !tall_acc, !left, !right) outs(%acc : !acc)
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf16, slayout=row_major>
!right = !pto.tile_buf<right, 64x64xf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @accumulate_other_tile(%left: !left, %right: !right) {
  %old = pto.alloc_tile : !acc
  %new = pto.alloc_tile : !acc
  // expected-error @below {{first input must be its output}}
  pto.tmatmul.acc ins(%old, %left, %right : !acc, !left, !right) outs(%new : !acc)
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf16, slayout=row_major>
!right = !pto.tile_buf<right, 64x64xf16, slayout=col_major>
!short_bias = !pto.tile_buf<bias, 1x8xf32>
!acc = !pto.tile_buf<acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @matmul_bias(%left: !left, %right: !right, %short_bias: !short_bias, %acc: !acc) {
  // expected-error @below {{bias tile of 64 elements of 'f32'}}
  pto.tmatmul.bias ins(%left, %right, %short_bias : !left, !right, !short_bias) outs(%acc : !acc)
  return
}

// -----

!tall_left = !pto.tile_buf<left, 4096x64xf16, slayout=row_major>
!right = !pto.tile_buf<right, 64x64xf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @matmul_extent(%tall_left: !tall_left, %right: !right, %acc: !acc) {
  // expected-error @below {{at most 4095}}
  pto.tmatmul ins(%tall_left, %right : !tall_left, !right) outs(%acc : !acc)
  return
}

// -----

!left_part = !pto.tile_buf<left, 16x32xf16, slayout=row_major>
!right = !pto.tile_buf<right, 64x64xf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @matmul_k(%left_part: !left_part, %right: !right, %acc: !acc) {
  // expected-error @below {{the right tile's rows to agree, but they are 32 and 64}}
  pto.tmatmul ins(%left_part, %right : !left_part, !right) outs(%acc : !acc)
  return
}

// -----

!ragged_left = !pto.tile_buf<left, 16x64xf16, valid=16x60, slayout=row_major>
!right = !pto.tile_buf<right, 64x64xf16, slayout=col_major>
!acc = !pto.tile_buf<acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @matmul_valid_k(%ragged_left: !ragged_left, %right: !right, %acc: !acc) {
  // expected-error @below {{valid rows to agree, but they are 60 and 64}}
  pto.tmatmul ins(%ragged_left, %right : !ragged_left, !right) outs(%acc : !acc)
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf16, slayout=row_major>
!right = !pto.tile_buf<right, 64x64xf16, slayout=col_major>
!tall_acc = !pto.tile_buf<acc, 32x64xf32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @matmul_m(%left: !left, %right: !right, %tall_acc: !tall_acc) {
  // expected-error @below {{rows of the left tile and the result to agree}}
  pto.tmatmul ins(%left, %right : !left, !right) outs(%tall_acc : !tall_acc)
  return
}

// -----

!left = !pto.tile_buf<left, 16x64xf16, slayout=row_major>
!right = !pto.tile_buf<right, 64x64xf16, slayout=col_major>
!narrow_acc = !pto.tile_buf<acc, 16x32xf32, blayout=col_major, slayout=row_major, fractal=1024>

func.func @matmul_n(%left: !left, %right: !right, %narrow_acc: !narrow_acc) {
  // expected-error @below {{columns of the right tile and the result to agree}}
  pto.tmatmul ins(%left, %right : !left, !right) outs(%narrow_acc : !narrow_acc)
  return
}

// -----

!ints = !pto.tile_buf<vec, 16x64xi32>

func.func @element_type(%ints: !ints) {
  // expected-error @below {{supports f16, f32, not 'i32'}}
  pto.texp ins(%ints : !ints) outs(%ints : !ints)
  return
}

// -----

!half = !pto.tile_buf<vec, 16x64xf16>
!mat = !pto.tile_buf<mat, 16x64xf16, blayout=col_major, slayout=row_major>

func.func @vector_memory(%half: !half, %mat: !mat) {
  // expected-error @below {{needs vec tiles without fractals}}
  pto.tadd ins(%half, %mat : !half, !mat) outs(%half : !half)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 16x64xf16>

func.func @mixed_tiles(%tile: !tile, %half: !half) {
  // expected-error @below {{one element type, but has 'f16' and 'f32'}}
  pto.tadd ins(%tile, %half : !tile, !half) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @mixed_scalar(%tile: !tile, %k: i32) {
  // expected-error @below {{one element type, but has 'i32' and 'f32'}}
  pto.tmuls ins(%tile, %k : !tile, i32) outs(%tile : !tile)
  return
}

// -----

!column = !pto.tile_buf<vec, 16x1xf32, blayout=col_major>

func.func @column_operand(%column: !column) {
  // expected-error @below {{pto.treshape turns a column into a row}}
  pto.tadd ins(%column, %column : !column, !column) outs(%column : !column)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!low = !pto.tile_buf<vec, 8x64xf32>

func.func @valid_rows(%tile: !tile, %low: !low) {
  // expected-error @below {{valid rows of its tiles to agree, but they are 8 and 16}}
  pto.tadd ins(%tile, %low : !tile, !low) outs(%tile : !tile)
  return
}

// -----

!narrow = !pto.tile_buf<vec, 16x32xf32>
!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @valid_columns(%x: f32, %narrow: !narrow, %tile: !tile) {
  // expected-error @below {{valid columns of its tiles to agree, but they are 32 and 64}}
  pto.tdivs ins(%x, %narrow : f32, !narrow) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @reciprocal_in_place(%tile: !tile) {
  // expected-error @below {{cannot work in place}}
  pto.trecip ins(%tile : !tile) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @diagonal(%x: f32, %tile: !tile) {
  // expected-error @below {{an integer as its diagonal}}
  pto.ttri ins(%x : f32) outs(%tile : !tile)
  return
}

// -----

!unsigned = !pto.tile_buf<vec, 16x64xui16>
!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @convert_from(%unsigned: !unsigned, %tile: !tile) {
  // expected-error @below {{no conversion from 'ui16'}}
  pto.tcvt ins(%unsigned : !unsigned) outs(%tile : !tile)
  return
}

// -----

!brain = !pto.tile_buf<vec, 16x64xbf16>
!half = !pto.tile_buf<vec, 16x64xf16>

func.func @convert_to(%brain: !brain, %half: !half) {
  // expected-error @below {{converts 'bf16' to f32, i32, not 'f16'}}
  pto.tcvt ins(%brain : !brain) outs(%half : !half)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!block = !pto.tile_buf<vec, 16x8xf32>

func.func @reduce_output(%tile: !tile, %tile_in: !tile, %block: !block) {
  // expected-error @below {{needs a column as its output}}
  pto.trowsum ins(%tile, %tile_in : !tile, !tile) outs(%block : !block)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!short_column = !pto.tile_buf<vec, 8x1xf32, blayout=col_major>

func.func @reduce_rows(%tile: !tile, %tile_in: !tile, %short_column: !short_column) {
  // expected-error @below {{they are 16 and 8}}
  pto.trowmax ins(%tile, %tile_in : !tile, !tile) outs(%short_column : !short_column)
  return
}

// -----

!narrow = !pto.tile_buf<vec, 16x32xf32>
!row = !pto.tile_buf<vec, 1x64xf32>

func.func @column_reduce(%narrow: !narrow, %row: !row) {
  // expected-error @below {{they are 32 and 64}}
  pto.tcolmax ins(%narrow : !narrow) outs(%row : !row)
  return
}

// -----

!short_column = !pto.tile_buf<vec, 8x1xf32, blayout=col_major>
!tile = !pto.tile_buf<vec, 16x64xf32>

func.func @row_expand(%short_column: !short_column, %tile: !tile) {
  // expected-error @below {{they are 8 and 16}}
  pto.trowexpand ins(%short_column : !short_column) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!narrow = !pto.tile_buf<vec, 16x32xf32>

func.func @per_row_operand(%tile: !tile, %narrow: !narrow) {
  // expected-error @below {{or a tile of 8 columns}}
  pto.trowexpandmul ins(%tile, %narrow : !tile, !narrow) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!block = !pto.tile_buf<vec, 16x8xf32>
!low = !pto.tile_buf<vec, 8x64xf32>

func.func @per_row_scratch(%tile: !tile, %block: !block, %low: !low) {
  // expected-error @below {{scratch tile only with a column}}
  pto.trowexpandmul ins(%tile, %block, %low : !tile, !block, !low) outs(%tile : !tile)
  return
}

// -----

!tile = !pto.tile_buf<vec, 16x64xf32>
!narrow = !pto.tile_buf<vec, 16x32xf32>

func.func @per_column_operand(%tile: !tile, %narrow: !narrow) {
  // expected-error @below {{they are 32 and 64}}
  pto.tcolexpandadd ins(%tile, %narrow : !tile, !narrow) outs(%tile : !tile)
  return
}
