#include "passes/EmitCpp/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace sluice;

namespace {

constexpr StringLiteral keywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield "
    "compl concept const const_cast consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace "
    "new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "restrict return short signed sizeof static static_assert static_cast struct switch template this thread_local "
    "throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile while xor "
    "xor_eq";

/// The macros of the compilers and libraries that are not in capitals, and bisheng's built-in variables.
constexpr StringLiteral macros =
    "aclFloat16ToFloat aicore alloca assert assert_perror be16toh be32toh be64toh block_idx block_num complex errno "
    "htobe16 htobe32 htobe64 htole16 htole32 htole64 imaginary issubnormal le16toh le32toh le64toh linux major "
    "math_errhandling minor noreturn offsetof sched_priority setjmp sigmask stderr stdin stdout strdupa strndupa "
    "timeradd timerclear timercmp timerisset timersub unix CommMpiFinalize CommMpiInit HcclHostBarrier";
constexpr StringLiteral macroPrefixes[] = {"pthread_", "sa_", "si_", "sigev_", "st_", "va_"};

/// What the generated code names, beyond types that end in `_t` and names in capitals. A local name may hide the rest.
constexpr StringLiteral used =
    "half pto std fprintf get_block_idx get_block_num get_subblockid get_subblockdim set_flag wait_flag pipe_barrier "
    "set_mask_norm set_vector_mask set_ffts_base_addr ffts_cross_core_sync wait_flag_dev getFFTSMsg rtGetC2cCtrlAddr "
    "Tile TileType BLayout SLayout PadValue CompactMode GlobalTensor Shape Stride Layout RoundMode SaturationMode "
    "AtomicType ReluPreMode AccToVecMode CmpMode Direction MaskPattern QuantType SyncCoreType TPipe TileSplitAxis "
    "dcci dsb set_intra_block wait_intra_block";

bool isReserved(StringRef name) {
  static const StringSet<> reserved = [] {
    StringSet<> words;
    for (StringRef list : {keywords, macros, used})
      words.insert_range(split(list, ' '));
    return words;
  }();
  if (reserved.contains(name) || any_of(macroPrefixes, [&](StringRef prefix) { return name.starts_with(prefix); }))
    return true;
  if (!name.consume_back("_t"))
    return false;
  name = name.rtrim("0123456789");
  return is_contained({"int", "uint", "bfloat", "char", "wchar", "event", "size", "cache_line"}, name);
}

/// Letters, digits and single underscores, starting with a letter.
std::string sanitize(StringRef name) {
  std::string identifier;
  for (char letter : name)
    if (isAlnum(letter) || (!identifier.empty() && identifier.back() != '_'))
      identifier += isAlnum(letter) ? letter : '_';
  return identifier.empty() || isDigit(identifier.front()) ? "v" + identifier : identifier;
}

} // namespace

std::string cpp::variableName(StringRef name) {
  std::string identifier = sanitize(name);
  // Capitals are left to types, macros and pto-isa's instructions. <complex.h> takes I.
  if (isUpper(identifier.front()) && (identifier.size() > 1 || identifier == "I"))
    identifier = StringRef(identifier).lower();
  return isReserved(identifier) ? identifier + "_" : identifier;
}

std::string cpp::typeName(StringRef name, StringRef fallback) {
  std::string identifier, words = sanitize(name);
  for (StringRef word : split(words, '_'))
    identifier += word.take_front().upper() + word.substr(1).str();
  return !fallback.empty() && (isReserved(identifier) || none_of(identifier, isLower)) ? typeName(fallback, "")
                                                                                       : identifier;
}

std::string cpp::functionName(StringRef name) {
  return sanitize(name) == name && !isReserved(name) && name != "main" && any_of(name, isLower)
             ? name.str()
             : symbolName(name, "kernel");
}

std::string cpp::symbolName(StringRef kernel, StringRef suffix) { return sanitize((kernel + "_" + suffix).str()); }

std::string cpp::stringLiteral(StringRef text) {
  std::string literal = "\"";
  for (unsigned char letter : text) {
    // Two question marks could start a trigraph.
    if (letter == '"' || letter == '\\' || (letter == '?' && literal.back() == '?'))
      literal += {'\\', static_cast<char>(letter)};
    else if (letter == '\n')
      literal += "\\n";
    else if (isPrint(letter))
      literal += static_cast<char>(letter);
    else
      literal += formatv("\\{0}{1}{2}", letter >> 6, letter >> 3 & 7, letter & 7);
  }
  return literal + '"';
}
