// The parts of an Ascend block, and their names.

#ifndef SLUICE_TARGET_HARDWARE_H
#define SLUICE_TARGET_HARDWARE_H

#include <array>
#include <optional>
#include <string_view>

namespace sluice {

/// A block is one cube core and two vector cores.
enum class Core { Cube, Vector };
inline constexpr int vectorCoresPerBlock = 2;

/// The queues of a core. Each starts its instructions in order, and they run concurrently. `All` exists only as the
/// argument of a barrier.
enum class Pipe { S, V, M, MTE1, MTE2, MTE3, FIX, All };
inline constexpr int numPipes = static_cast<int>(Pipe::All);
inline constexpr std::array<Pipe, numPipes> allPipes = {Pipe::S,    Pipe::V,    Pipe::M,  Pipe::MTE1,
                                                        Pipe::MTE2, Pipe::MTE3, Pipe::FIX};

enum class Memory { Global, Vec, Mat, Left, Right, Acc, Bias, Scaling };
inline constexpr int numMemories = static_cast<int>(Memory::Scaling) + 1;
inline constexpr std::array localMemories = {Memory::Vec, Memory::Mat,  Memory::Left,   Memory::Right,
                                             Memory::Acc, Memory::Bias, Memory::Scaling};

/// Local memories are addressed in blocks of this size, and a vector instruction works on eight at a time.
inline constexpr int blockBytes = 32;
inline constexpr int repeatBytes = 8 * blockBytes;
/// The cube's matrices are stored in fractals of this many lines. Outside the accumulator a line is one block.
inline constexpr int fractalLines = 16;
inline constexpr int fractalBytes = fractalLines * blockBytes;
/// The end of UB that pto-isa overwrites when an op needs scratch space and is given none.
inline constexpr int hiddenScratchBytes = 8 << 10;
/// The scalar unit reaches GM through a cache of its own, in lines of this size.
inline constexpr int cacheLineBytes = 64;

/// The spellings of PTO: `cube`, `PIPE_MTE2`, `vec`.
std::string_view spelling(Core core);
std::string_view spelling(Pipe pipe);
std::string_view spelling(Memory memory);

/// The inverse of `spelling`.
template <typename Part>
std::optional<Part> fromSpelling(std::string_view text);

/// The names that people use: `MTE2`, `UB`.
std::string_view shortName(Pipe pipe);
std::string_view shortName(Memory memory);

/// The core that owns a local memory.
inline Core coreOf(Memory memory) { return memory == Memory::Vec ? Core::Vector : Core::Cube; }

/// Whether `core` has `pipe` on some chip. `Target::hasPipe` answers for one.
bool hasPipe(Core core, Pipe pipe);

} // namespace sluice

#endif // SLUICE_TARGET_HARDWARE_H
