#include "simulator/machine/Storage.h"

#include "target/Target.h"

#include <cstring>
#include <memory>
#include <sys/mman.h>

namespace sluice::sim {
namespace {

/// Tiles start and end at multiples of this.
constexpr int64_t chunkBytes = blockBytes;
/// In `chunkMarks`, for a chunk about which nothing is known.
constexpr Mark unknown = UINT8_MAX;

bool allAre(const Mark *first, int64_t count, Mark mark) {
  // All the marks are equal if each equals the next.
  return *first == mark && std::memcmp(first, first + 1, count - 1) == 0;
}

/// Mapping a large tensor page by page takes longer than most kernels work on it. This is only advice.
void preferHugePages(std::byte *data, size_t size) {
  constexpr size_t hugePage = 2 << 20;
  if (void *start = data; std::align(hugePage, hugePage, start, size))
    madvise(start, size / hugePage * hugePage, MADV_HUGEPAGE);
}

} // namespace

std::byte *Storage::data(int64_t end) {
  constexpr int64_t leastGrowth = 4096;
  int64_t begin = std::ssize(bytes);
  if (begin >= end)
    return bytes.data();
  end = std::max(end, std::min(roundUp(end, leastGrowth), size));
  if (static_cast<size_t>(end) > bytes.capacity()) {
    bytes.reserve(std::max<size_t>(std::max(end, size), 2 * bytes.capacity()));
    preferHugePages(bytes.data(), bytes.capacity());
  }
  bytes.resize(end);
  if (fill)
    fill(bytes.data(), begin, end);
  return bytes.data();
}

const Mark *Storage::marks(int64_t end) {
  if (std::ssize(byteMarks) < end) {
    byteMarks.resize(roundUp(end, chunkBytes), initial);
    chunkMarks.resize(byteMarks.size() / chunkBytes, initial);
  }
  return byteMarks.data();
}

Mark *Storage::changeMarks(std::span<const ByteRange> ranges) {
  for (ByteRange range : ranges) {
    marks(range.end);
    std::fill(chunkMarks.begin() + range.begin / chunkBytes,
              chunkMarks.begin() + roundUp(range.end, chunkBytes) / chunkBytes, unknown);
  }
  return byteMarks.data();
}

bool Storage::isKnownToHave(ByteRange range, Mark mark) const {
  int64_t first = range.begin / chunkBytes;
  return mark != unknown && allAre(&chunkMarks[first], (range.end - 1) / chunkBytes + 1 - first, mark);
}

bool Storage::isDefined(std::span<const ByteRange> ranges) const {
  return std::ranges::all_of(ranges, [&](ByteRange range) {
    int64_t end = std::min<int64_t>(range.end, std::ssize(byteMarks));
    if (end < range.end && initial != defined)
      return false;
    return range.begin >= end || isKnownToHave({range.begin, end}, defined) ||
           allAre(&byteMarks[range.begin], end - range.begin, defined);
  });
}

void Storage::mark(std::span<const ByteRange> ranges, Mark mark) {
  for (ByteRange range : ranges) {
    if (mark == initial)
      range.end = std::min<int64_t>(range.end, std::ssize(byteMarks));
    if (range.begin >= range.end || (range.end <= std::ssize(byteMarks) && isKnownToHave(range, mark)))
      continue;
    std::memset(changeMarks({&range, 1}) + range.begin, mark, range.end - range.begin);
    if (int64_t first = roundUp(range.begin, chunkBytes) / chunkBytes, end = range.end / chunkBytes; first < end)
      std::fill(chunkMarks.begin() + first, chunkMarks.begin() + end, mark);
  }
}

Storage::History::iterator Storage::split(History::iterator segment, int64_t at) {
  auto tail = history.emplace_hint(std::next(segment), at, segment->second);
  segment->second.end = at;
  return tail;
}

Storage::History::iterator Storage::cover(ByteRange range) {
  auto at = history.lower_bound(range.begin);
  if (at != history.begin() && (at == history.end() || at->first != range.begin))
    if (auto before = std::prev(at); before->second.end > range.begin)
      at = split(before, range.begin);

  auto first = history.end();
  for (int64_t byte = range.begin;; ++at) {
    if (at == history.end() || at->first > byte)
      at = history.emplace_hint(at, byte, Segment{at == history.end() ? range.end : std::min(range.end, at->first)});
    if (at->second.end > range.end)
      split(at, range.end);
    if (byte == range.begin)
      first = at;
    byte = at->second.end;
    if (byte == range.end)
      return first;
  }
}

} // namespace sluice::sim
