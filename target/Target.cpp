#include "target/Target.h"

#include <algorithm>

namespace sluice {
namespace {

constexpr int64_t kib = 1024;

using enum Pipe;
constexpr std::pair<Pipe, Pipe> cubeEventPairs[] = {
    {M, MTE1},    {M, MTE2},   {M, FIX},     {MTE1, M},    {MTE1, MTE2}, {MTE1, MTE3},
    {MTE1, FIX},  {MTE2, M},   {MTE2, MTE1}, {MTE2, MTE3}, {MTE2, FIX},  {MTE3, MTE1},
    {MTE3, MTE2}, {MTE3, FIX}, {FIX, M},     {FIX, MTE1},  {FIX, MTE2},  {FIX, MTE3}};

// pto-isa uses the last 8 KiB of UB as scratch, and Ascend C withholds 256 bytes of UB and of L1 in mixed kernels.
constexpr Target a3 = {
    .name = "a3",
    .coreVersion = 220,
    .npuArch = 2201,
    .ptoIsaPort = PtoIsaPort::A2A3,
    .residentBlocks = 24,
    .memories = {{
        /*Global=*/{},
        /*Vec=*/{.bytes = 192 * kib, .usableBytes = 184 * kib - 256},
        /*Mat=*/{.bytes = 512 * kib, .usableBytes = 512 * kib - 256},
        /*Left=*/{.bytes = 64 * kib, .usableBytes = 64 * kib, .alignment = 512, .placement = 512},
        /*Right=*/{.bytes = 64 * kib, .usableBytes = 64 * kib, .alignment = 512, .placement = 512},
        /*Acc=*/{.bytes = 128 * kib, .usableBytes = 128 * kib, .alignment = 64, .placement = 512},
        /*Bias=*/{.bytes = kib, .usableBytes = kib, .alignment = 64, .placement = 64},
        /*Scaling=*/{.bytes = 2 * kib, .usableBytes = 2 * kib, .alignment = 64, .placement = 128},
    }},
    // S, V, M, MTE1, MTE2, MTE3, FIX
    .queueDepths = {{{32, 0, 16, 32, 32, 32, 32}, {16, 64, 0, 0, 16, 16, 0}}},
    .events = 8,
    .usableEvents = 6,
    .cubeEventPairs = cubeEventPairs,
    .flags = 16,
    .usableFlags = 11,
    .maxPendingSignals = 15,
    .needsFftsBase = true,
    .needsVectorBarriers = true,
    .matmulBarrierFractals = 10,
    .hasIntraBlockFlags = false,
    .hasDirectPaths = false,
    .hasSafeSlotPipes = true,
    .leftIsRowMajor = true,
    .loadsGlobalToL0 = true,
    .hasRectangleLoads = false,
    .hasVectorRegisters = false,
    .biasCopyUnit = 2 * blockBytes,
};

// The last 8 KiB of UB are for register spills and Ascend C. No table of event pairs is published, so we take A3's.
constexpr Target a5 = [] {
  Target chip = a3;
  chip.name = "a5";
  chip.coreVersion = 310;
  chip.npuArch = 3510;
  chip.ptoIsaPort = PtoIsaPort::A5;
  chip.residentBlocks = 28;
  auto resize = [&](Memory memory, int64_t bytes, int64_t withheld = 0) {
    chip.memories[static_cast<int>(memory)].bytes = bytes;
    chip.memories[static_cast<int>(memory)].usableBytes = bytes - withheld;
  };
  resize(Memory::Vec, 256 * kib, 8 * kib);
  resize(Memory::Mat, 512 * kib);
  resize(Memory::Acc, 256 * kib);
  resize(Memory::Bias, 4 * kib);
  resize(Memory::Scaling, 4 * kib);
  chip.queueDepths = {{{32, 0, 16, 32, 16, 0, 32}, {16, 32, 0, 0, 16, 16, 0}}};
  chip.needsFftsBase = false;
  chip.needsVectorBarriers = false;
  chip.hasIntraBlockFlags = true;
  chip.hasDirectPaths = true;
  chip.hasSafeSlotPipes = false;
  chip.leftIsRowMajor = false;
  chip.loadsGlobalToL0 = false;
  chip.hasRectangleLoads = true;
  chip.hasVectorRegisters = true;
  chip.biasCopyUnit = blockBytes;
  return chip;
}();

} // namespace

bool Target::hasEvents(Core core, Pipe from, Pipe to) const {
  if (from == to || from == All || to == All || !hasPipe(core, from) || !hasPipe(core, to))
    return false;
  return core == Core::Vector || std::ranges::count(cubeEventPairs, std::pair(from, to)) != 0;
}

const Target *findTarget(std::string_view name) {
  if (name == a5.name)
    return &a5;
  return name == "a3" || name == "a2" || name == "a2a3" ? &a3 : nullptr;
}

const Target &defaultTarget() { return a3; }

} // namespace sluice
