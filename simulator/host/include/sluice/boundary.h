// All that passes between Sluice and a compiled kernel. It is plain C, because another compiler may build the kernel.

#ifndef SLUICE_HOST_BOUNDARY_H
#define SLUICE_HOST_BOUNDARY_H

#include <stdint.h>

// NOLINTBEGIN: the naming rules and idioms of C++ do not apply.

/// A line of the kernel's source.
struct sluice_place {
  const char *file;
  int32_t line;
};

/// The template arguments of a `Tile`. Element types have MLIR's spelling, here and below.
struct sluice_tile_type {
  const char *element;
  int32_t memory, rows, cols, valid_rows, valid_cols, block_layout, fractal_layout, fractal_bytes, pad, compact;
};

enum { SLUICE_DYNAMIC = -1, SLUICE_RANK = 5 };

/// The template arguments of a `GlobalTensor`.
struct sluice_view_type {
  const char *element;
  int32_t layout;
  int64_t shape[SLUICE_RANK];
};

enum sluice_operand_kind { SLUICE_TILE, SLUICE_VIEW, SLUICE_INTEGER, SLUICE_REAL, SLUICE_OPTION };

/// An argument of a tile op. Those of its template arguments that are values follow the others.
struct sluice_operand {
  int32_t kind;
  /// A `sluice_tile_type` or a `sluice_view_type`.
  const void *type;
  /// A tile's address, which is negative until it has one; a view's pointer; an integer; or an enumerator.
  int64_t integer;
  double real;
  /// A tile's valid rows and columns, or a view's shape.
  int64_t extents[SLUICE_RANK];
  int64_t strides[SLUICE_RANK];
};

enum sluice_sync {
  SLUICE_SET_FLAG,
  SLUICE_WAIT_FLAG,
  SLUICE_BARRIER,
  SLUICE_SET_FFTS,
  SLUICE_SIGNAL,
  SLUICE_AWAIT_SIGNAL,
  SLUICE_INVALIDATE,
  SLUICE_FINISH_WRITE_BACKS,
  SLUICE_SYNC_ALL,
  SLUICE_SET_INTRA_BLOCK,
  SLUICE_WAIT_INTRA_BLOCK
};

/// The template and constructor arguments of a `TPipe`. Its address is the pipe's name.
struct sluice_pipe {
  int32_t flag, directions;
  int64_t slot_bytes;
  int32_t slots, local_slots;
  uint64_t ring;
  int64_t in_ub, in_l1;
  int32_t uses_unit_flag;
};

enum sluice_pipe_op { SLUICE_OPEN, SLUICE_CLOSE, SLUICE_ALLOCATE, SLUICE_PUSH, SLUICE_POP, SLUICE_FREE };

enum sluice_position { SLUICE_BLOCK, SLUICE_BLOCKS, SLUICE_SUBBLOCK, SLUICE_SUBBLOCKS };

/// What Sluice offers. A call acts on the core that is running, and never returns if that core cannot go on.
struct sluice_machine {
  void (*tile_op)(struct sluice_place, const char *name, const struct sluice_operand *operands, int32_t count);
  /// The operands are a tile, an index, and the value to write or room for the one that is read.
  void (*element)(struct sluice_place, struct sluice_operand *operands, int32_t writes);
  void (*sync)(struct sluice_place, int32_t what, int32_t from, int32_t to, int64_t value);
  /// Leaves the entry's new address in it.
  void (*pipe_op)(struct sluice_place, int32_t what, const struct sluice_pipe *, int32_t split,
                  struct sluice_operand *entry);
  int64_t (*position)(int32_t which);
  /// Queues the kernel. Each argument is given as its bits.
  void (*launch)(uint32_t blocks, const uint64_t *arguments);
  uint64_t ffts_address;
};

struct sluice_parameter {
  /// The type of the scalar, or of what the pointer points to. Null for `void`, a class or a pointer.
  const char *element;
  int32_t is_pointer;
};

struct sluice_function {
  const struct sluice_parameter *parameters;
  int32_t count;
  /// Returns the function's result if that is an integer.
  uint64_t (*call)(const uint64_t *arguments);
};

/// A kernel's library exports one of these, as `sluice_library`. The launcher's two functions may be null.
struct sluice_exports {
  const struct sluice_machine **machine;
  const struct sluice_function *kernel, *launch, *workspace_size;
};

/// A library also exports one of these, as `sluice_accesses`. It calls `access` before its own code touches these
/// addresses, with the return addresses of that code's call and of the function around it.
struct sluice_watch {
  uint64_t begin, bytes;
  void (*access)(uint64_t address, uint64_t bytes, int32_t writes, const void *code, const void *caller);
};

// A library holds each of these strings only if its kernel can reach such a call. They decide which cores run it.
#define SLUICE_USES_CUBE "sluice uses cube tiles"
#define SLUICE_USES_VECTOR "sluice uses vector tiles"
#define SLUICE_USES_SIGNALS "sluice uses cross-core flags"
#define SLUICE_USES_BARRIER "sluice uses the all-core barrier"
#define SLUICE_USES_ELEMENTS "sluice uses single elements"
#define SLUICE_USES_SUBBLOCK "sluice uses its sub-block"

// NOLINTEND

#endif // SLUICE_HOST_BOUNDARY_H
