#include "simulator/npy/Npy.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <optional>

using namespace llvm;
using namespace sluice::npy;

namespace {

constexpr StringLiteral magic = "\x93NUMPY";
constexpr uint32_t maxHeaderBytes = 1 << 20;
/// numpy's own limit.
constexpr size_t maxRank = 64;
constexpr char hostOrder = endianness::native == endianness::little ? '<' : '>';
/// By Kind. ml_dtypes saves bfloat16 as two bytes of void.
constexpr StringLiteral kindLetters = "biufV";

struct Header {
  ElementType type;
  bool swapped = false;
  bool columnMajor = false;
  std::vector<int64_t> shape;
};

/// Reads the Python dictionary that numpy puts before the data.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  Expected<Header> parse() {
    std::optional<StringRef> description;
    bool hasOrder = false, hasShape = false;
    if (!take("{"))
      return malformed();
    while (!take("}")) {
      std::optional<StringRef> key = takeString();
      if (!take(":"))
        return malformed();
      bool fine = false;
      if (key == "descr") {
        if (take("["))
          return createStringError("its elements are records; save one field of them");
        description = takeString();
        fine = description.has_value();
      } else if (key == "fortran_order") {
        header.columnMajor = take("True");
        fine = hasOrder = header.columnMajor || take("False");
      } else if (key == "shape") {
        fine = hasShape = takeShape();
      }
      if (!fine || (!take(",") && !rest.starts_with("}")))
        return malformed();
    }
    if (description && !setType(*description)) {
      std::string shown;
      raw_string_ostream stream(shown);
      printEscapedString(description->take_front(32), stream);
      return createStringError("its elements (" + shown + ") are not integers, floats, booleans or bfloat16");
    }
    if (!description || !hasOrder || !hasShape || !rest.trim().empty())
      return malformed();
    return header;
  }

private:
  static Error malformed() {
    return createStringError("its header is not a dictionary of 'descr', 'fortran_order' and 'shape'");
  }

  bool take(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  std::optional<StringRef> takeString() {
    StringRef quote = take("'") ? "'" : take("\"") ? "\"" : "";
    if (quote.empty() || !rest.contains(quote))
      return std::nullopt;
    StringRef text;
    std::tie(text, rest) = rest.split(quote);
    return text;
  }

  bool takeShape() {
    header.shape.clear();
    if (!take("("))
      return false;
    while (!take(")")) {
      int64_t extent = 0;
      if (rest.consumeInteger(10, extent) || extent < 0 || header.shape.size() == maxRank)
        return false;
      header.shape.push_back(extent);
      take("L"); // Python 2's long integers.
      if (!take(",") && !rest.starts_with(")"))
        return false;
    }
    return true;
  }

  bool setType(StringRef text) {
    if (!text.empty() && StringRef("<>|=").contains(text.front())) {
      header.swapped = (text.front() == '<' || text.front() == '>') && text.front() != hostOrder;
      text = text.drop_front();
    }
    size_t letter = text.empty() ? StringRef::npos : kindLetters.find(text.front());
    unsigned bytes = 0;
    if (letter == StringRef::npos || text.drop_front().getAsInteger(10, bytes) || !isPowerOf2_32(bytes))
      return false;
    header.type = {Kind(letter), bytes};
    switch (header.type.kind) {
    case Kind::Bool:
      return bytes == 1;
    case Kind::BFloat:
      return bytes == 2;
    case Kind::Float:
      return bytes >= 2 && bytes <= 16;
    default:
      return bytes <= 8;
    }
  }

  StringRef rest;
  Header header{};
};

/// Reads exactly `count` bytes, which `part` names.
Error readBytes(sys::fs::file_t file, uint64_t count, StringRef part, std::vector<std::byte> &bytes) {
  constexpr uint64_t step = 1 << 20;
  bytes.clear();
  for (uint64_t done = 0; done < count;) {
    bytes.resize(std::min(count, done + step));
    Expected<size_t> got =
        sys::fs::readNativeFile(file, {reinterpret_cast<char *>(bytes.data()) + done, bytes.size() - done});
    if (!got)
      return got.takeError();
    if (*got == 0)
      return createStringError("it is cut short: its " + part + " needs " + Twine(count) + " bytes, and only " +
                               Twine(done) + " are there");
    done += *got;
  }
  return Error::success();
}

StringRef asText(ArrayRef<std::byte> bytes) { return {reinterpret_cast<const char *>(bytes.data()), bytes.size()}; }

Expected<Header> readHeader(sys::fs::file_t file) {
  std::vector<std::byte> bytes;
  if (Error error = readBytes(file, magic.size() + 2, "signature", bytes))
    return error;
  if (asText(bytes).starts_with("PK"))
    return createStringError("it is a zip archive, as numpy.savez and torch.save write; use numpy.save");
  if (!asText(bytes).starts_with(magic))
    return createStringError("it is not an .npy file; write it with numpy.save");
  int version = int(bytes[magic.size()]);
  if (version < 1 || version > 3)
    return createStringError("its format version is " + Twine(version) + ", and only 1, 2 and 3 are known");

  if (Error error = readBytes(file, version == 1 ? 2 : 4, "header's length", bytes))
    return error;
  bytes.resize(4);
  uint32_t length = support::endian::read32le(bytes.data());
  if (length > maxHeaderBytes)
    return createStringError("its header has " + Twine(length) + " bytes, and the limit is " + Twine(maxHeaderBytes));
  if (Error error = readBytes(file, length, "header", bytes))
    return error;
  return HeaderParser(asText(bytes)).parse();
}

void makeRowMajor(Array &array) {
  size_t rank = array.shape.size(), width = array.type.bytes;
  std::vector<size_t> strides(rank, width);
  for (size_t axis = 1; axis < rank; ++axis)
    strides[axis] = strides[axis - 1] * array.shape[axis - 1];

  std::vector<std::byte> result(array.data.size());
  std::vector<int64_t> index(rank);
  for (size_t to = 0, from = 0; to < result.size(); to += width) {
    std::copy_n(&array.data[from], width, &result[to]);
    for (size_t axis = rank; axis--;) {
      from += strides[axis];
      if (++index[axis] < array.shape[axis])
        break;
      from -= strides[axis] * array.shape[axis];
      index[axis] = 0;
    }
  }
  array.data = std::move(result);
}

Expected<Array> readArray(StringRef path, uint64_t maxBytes) {
  Expected<sys::fs::file_t> file = sys::fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  auto close = make_scope_exit([&] { (void)sys::fs::closeFile(*file); });
  Expected<Header> header = readHeader(*file);
  if (!header)
    return header.takeError();

  Array array{header->type, header->shape, {}};
  uint64_t bytes = array.type.bytes;
  for (int64_t extent : array.shape)
    bytes = SaturatingMultiply(bytes, uint64_t(extent));
  if (bytes > maxBytes)
    return createStringError("its " + formatShape(array.shape) + " " + array.type.name() +
                             " array is larger than the limit of " + Twine(maxBytes) + " bytes");
  if (Error error = readBytes(*file, bytes, formatShape(array.shape) + " " + array.type.name() + " array", array.data))
    return error;
  if (header->swapped)
    for (auto element = array.data.begin(); element != array.data.end(); element += array.type.bytes)
      std::reverse(element, element + array.type.bytes);
  if (header->columnMajor)
    makeRowMajor(array);
  return array;
}

} // namespace

std::string ElementType::name() const {
  constexpr const char *names[] = {"bool", "int", "uint", "float", "bfloat"};
  return names[int(kind)] + (kind == Kind::Bool ? "" : std::to_string(8 * bytes));
}

bool ElementType::fills(ElementType wanted) const {
  return *this == wanted || (wanted.kind == Kind::BFloat && *this == ElementType{Kind::Unsigned, 2});
}

std::string sluice::npy::formatShape(ArrayRef<int64_t> shape) {
  return "(" + join(map_range(shape, itostr), ", ") + (shape.size() == 1 ? ",)" : ")");
}

Expected<Array> sluice::npy::read(StringRef path, uint64_t maxBytes) {
  Expected<Array> array = readArray(path, maxBytes);
  return array ? std::move(array) : createFileError(path, array.takeError());
}

std::string sluice::npy::serialize(ElementType type, ArrayRef<int64_t> shape, ArrayRef<std::byte> data) {
  std::string header = ("{'descr': '" + Twine(type.bytes == 1 ? '|' : hostOrder) + Twine(kindLetters[int(type.kind)]) +
                        Twine(type.bytes) + "', 'fortran_order': False, 'shape': " + formatShape(shape) + ", }")
                           .str();
  // The data starts at a multiple of 64 bytes, after the version, the length and a newline.
  size_t used = magic.size() + 4 + header.size() + 1;
  header.append(alignTo(used, 64) - used, ' ').push_back('\n');
  const char versionAndLength[] = {1, 0, char(header.size()), char(header.size() >> 8)};
  std::string file = (magic + StringRef(versionAndLength, 4) + header).str();
  file += asText(data);
  return file;
}
