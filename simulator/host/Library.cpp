#include "simulator/host/Library.h"

#include "simulator/host/Headers.h"
#include "support/Files.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"

#include <csignal>

#include <dlfcn.h>

using namespace mlir;
using namespace sluice;
using namespace sluice::host;
namespace sys = llvm::sys;

namespace {

constexpr Core cores[] = {Core::Cube, Core::Vector};

template <typename T>
using PerCore = std::array<T, std::size(cores)>;

/// `text` as it may stand between the quotes of a `#line`.
std::string escape(StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream(escaped).write_escaped(text);
  return escaped;
}

/// Holds back the signals that end the process while it lives. A compiler that it starts still gets them.
class DeferredSignals {
public:
  DeferredSignals() {
    for (auto [signal, earlier] : llvm::zip(signals, earlierActions)) {
      struct sigaction action = {};
      action.sa_handler = [](int number) { received = number; };
      action.sa_flags = SA_RESTART;
      sigaction(signal, nullptr, &earlier);
      if (earlier.sa_handler != SIG_IGN)
        sigaction(signal, &action, nullptr);
    }
  }
  DeferredSignals(const DeferredSignals &) = delete;
  ~DeferredSignals() {
    for (auto [signal, earlier] : llvm::zip(signals, earlierActions))
      sigaction(signal, &earlier, nullptr);
    if (received)
      raise(received);
  }

  static inline volatile std::sig_atomic_t received = 0;

private:
  static constexpr std::array signals = {SIGINT, SIGTERM, SIGHUP};
  std::array<struct sigaction, signals.size()> earlierActions = {};
};

class Loader {
public:
  Loader(MLIRContext &context, const Source &source) : context(context), source(source) {}
  Loader(const Loader &) = delete;
  ~Loader() {
    if (!folder.empty())
      (void)sys::fs::remove_directories(folder);
  }

  std::optional<Library> run() {
    if (failed(findCompiler()) || failed(writeInputs()) || failed(preprocess()))
      return std::nullopt;
    PerCore<std::string> texts = {read(path(Core::Cube, ".ii")), read(path(Core::Vector, ".ii"))};
    bool hasGuards = texts.front() != texts.back();
    for (std::string &text : texts)
      llvm::append_range(functions, scanAndAdapt(text));
    if (failed(selectKernel()))
      return std::nullopt;
    for (auto [core, text] : llvm::zip(cores, texts))
      if (failed(write(path(core, ".ii"), text + exportFunctions())))
        return std::nullopt;
    if (failed(compile(StringRef(texts.front()).contains("sluice_compiler_is_clang"))) || failed(load()))
      return std::nullopt;
    chooseCores(hasGuards);
    if (failed(checkKernelType(texts.back())))
      return std::nullopt;
    return library;
  }

private:
  InFlightDiagnostic error() { return emitError(FileLineColLoc::get(&context, source.path, 1, 1)); }
  Location locate(const Declaration &declaration) {
    return FileLineColLoc::get(&context, declaration.file, declaration.line, 1);
  }

  StringRef path(const Twine &name) { return saver.save(folder + "/" + name); }
  StringRef path(Core core, StringRef extension) { return path(StringRef(spelling(core)) + extension); }

  static std::string read(StringRef file) {
    auto contents = llvm::MemoryBuffer::getFile(file);
    return contents ? (*contents)->getBuffer().str() : "";
  }

  LogicalResult write(StringRef file, StringRef text) {
    (void)sys::fs::create_directories(sys::path::parent_path(file));
    if (llvm::Error failure = writeFile(file, text))
      return error() << "cannot write " << toString(std::move(failure));
    return success();
  }

  void appendWords(StringRef variable, SmallVectorImpl<StringRef> &words) {
    SmallVector<const char *> split;
    llvm::cl::TokenizeGNUCommandLine(sys::Process::GetEnv(variable).value_or(""), saver, split);
    words.append(split.begin(), split.end());
  }

  LogicalResult findCompiler() {
    appendWords("CXX", compiler);
    bool isGiven = !compiler.empty();
    SmallVector<StringRef> candidates = {"clang++", "c++", "g++"};
    if (isGiven)
      candidates = {compiler.front()};
    compiler.resize(std::max<size_t>(compiler.size(), 1));
    for (StringRef candidate : candidates) {
      if (llvm::ErrorOr<std::string> found = sys::findProgramByName(candidate); found && sys::fs::can_execute(*found)) {
        compiler.front() = saver.save(*found);
        compilerWords = compiler.size();
        // Fused multiplications would round otherwise than the kernel says.
        compiler.append({"-std=c++17", "-w", "-fPIC", "-ffp-contract=off"});
        appendWords("CXXFLAGS", compiler);
        return success();
      }
    }
    return error() << "a C++ kernel needs a compiler, but there is no " << llvm::join(candidates, " or ")
                   << "; set CXX to one for C++17";
  }

  LogicalResult writeInputs() {
    if (std::error_code failure = sys::fs::createUniqueDirectory("sluice", folder)) {
      folder.clear();
      return error() << "cannot make a temporary folder: " << failure.message();
    }
    for (auto &[name, text] : getHeaders(context))
      if (failed(write(path("include/" + name), text)))
        return failure();
    // It comes first, in case CXXFLAGS names the real headers.
    compiler.insert(compiler.begin() + compilerWords, saver.save("-I" + path("include")));
    return source.text ? write(path("kernel.cpp"), "#line 1 \"" + escape(source.path) + "\"\n" + *source.text)
                       : success();
  }

  /// Runs the compiler for both kinds of core at once.
  LogicalResult runCompiler(function_ref<SmallVector<StringRef>(Core)> getArguments) {
    PerCore<sys::ProcessInfo> jobs;
    for (auto [core, job] : llvm::zip(cores, jobs)) {
      SmallVector<StringRef> command = compiler;
      command.append(getArguments(core));
      StringRef log = path(core, ".log");
      job = sys::ExecuteNoWait(command.front(), command, std::nullopt, {StringRef(), log, log});
    }
    std::optional<Core> failedFor;
    for (auto [core, job] : llvm::zip(cores, jobs))
      if (!job.Pid || sys::Wait(job, std::nullopt).ReturnCode != 0)
        failedFor = failedFor.value_or(core);
    if (DeferredSignals::received)
      return failure();
    return failedFor ? explain(read(path(*failedFor, ".log")), *failedFor) : success();
  }

  /// An unknown name is most likely a part of pto-isa that we lack, so that gets an error of our own.
  LogicalResult explain(StringRef log, Core core) {
    static const llvm::Regex firstError("^(.*):([0-9]+):([0-9]+): error: (.*)$", llvm::Regex::Newline);
    static const llvm::Regex unknownName(
        "^(use of undeclared identifier|no template named|unknown type name|.*no member named) (‘|')([A-Za-z0-9_]+)|"
        "^(‘|')([A-Za-z0-9_]+)(’|') (was not declared|is not a member|has not been declared|does not name a)");
    SmallVector<StringRef> place, name;
    unsigned line = 0, column = 0;
    if (firstError.match(log, &place) && unknownName.match(place[4], &name) && llvm::to_integer(place[2], line) &&
        llvm::to_integer(place[3], column))
      return emitError(FileLineColLoc::get(&context, place[1], line, column))
             << "'" << name[3] << name[5] << "' is not declared, and is not in the part of pto-isa that the simulator "
             << "offers; docs/cpp-kernels.md lists that part";
    llvm::errs() << log;
    return error() << sys::path::filename(compiler.front()) << " cannot compile this kernel for the " << spelling(core)
                   << " core";
  }

  LogicalResult preprocess() {
    StringRef input = source.text                               ? path("kernel.cpp")
                      : StringRef(source.path).starts_with("-") ? saver.save("./" + source.path)
                                                                : source.path;
    return runCompiler([&](Core core) -> SmallVector<StringRef> {
      bool isCube = core == Core::Cube;
      return {"-E",
              saver.save("-D__CCE_AICORE__=" + Twine(source.target->coreVersion)),
              saver.save("-D__NPU_ARCH__=" + Twine(source.target->npuArch)),
              isCube ? "-D__DAV_CUBE__" : "-D__DAV_VEC__",
              saver.save("-D__DAV_C" + Twine(source.target->coreVersion) + (isCube ? "_CUBE__" : "_VEC__")),
              "-include",
              "sluice/core.hpp",
              "-o",
              path(core, ".ii"),
              "-xc++",
              input};
    });
  }

  const FunctionDefinition *findFunction(const Twine &name) {
    auto found = llvm::find_if(functions, [&](const FunctionDefinition &each) { return each.name == name.str(); });
    return found == functions.end() ? nullptr : &*found;
  }

  LogicalResult selectKernel() {
    SetVector<StringRef> names;
    for (const FunctionDefinition &function : functions)
      if (function.isKernel)
        names.insert(function.name);
    if (names.empty())
      return error() << "there is no __global__ function here";
    auto [wanted, arguments] = StringRef(source.entry).split('<');
    // Sluice calls the kernel of the entry NAME `NAME_kernel`, or `NAME_kernel_mix_aiv`.
    auto unsuffixed = [](StringRef symbol) { return symbol.drop_back(symbol.ends_with("_mix_aiv") ? 8 : 0); };
    const auto *name = llvm::find_if(names, [&](StringRef each) {
      return wanted.empty() ? names.size() == 1 : each == wanted || unsuffixed(each) == (wanted + "_kernel").str();
    });
    if (name == names.end())
      return error() << "choose a kernel with --entry: " << llvm::join(names, ", ");
    library.kernel = *findFunction(*name);
    if (library.kernel.isTemplate && arguments.empty())
      return emitError(locate(library.kernel))
             << *name << " is a template; give its arguments, as in --entry '" << *name << "<...>'";
    kernel = arguments.empty() ? name->str() : (*name + "<" + arguments).str();

    stem = unsuffixed(*name);
    if (stem.consume_back("_kernel") && findFunction(stem + "_workspace_size"))
      if (const FunctionDefinition *launcher = findFunction(stem + "_launch"))
        library.launcher = *launcher;
    return success();
  }

  std::string exportFunctions() {
    auto describe = [](const Twine &name) { return ("&sluice_host::Exported<&::" + name + ">::description, ").str(); };
    return "\n# " + std::to_string(library.kernel.line) + " \"" + escape(library.kernel.file) +
           "\"\nextern \"C\" __attribute__((visibility(\"default\"))) const sluice_exports sluice_library = " +
           "{&sluice_host::machine, " + describe(kernel) +
           (library.launcher ? describe(stem + "_launch") + describe(stem + "_workspace_size") : "") + "};\n";
  }

  LogicalResult compile(bool isClang) {
    // The sanitizer's flag and the line table are for include/sluice/accesses.hpp.
    auto translate = [&](Core core) -> SmallVector<StringRef> {
      SmallVector<StringRef> words = {
          "-c", "-fsanitize=thread", "-g1", "-fno-threadsafe-statics", "-o", path(core, ".o"), path(core, ".ii")};
      if (isClang)
        words.append({"-mllvm", "-tsan-instrument-read-before-write"});
      return words;
    };
    // The linker drops whatever the kernel cannot reach, such as host code that calls the vendor's runtime.
    auto link = [&](Core core) -> SmallVector<StringRef> {
      return {"-shared",        "-O1",   "-Wl,--gc-sections,--as-needed,-z,defs", "-o", path(core, ".so"),
              path(core, ".o"), "-xc++", path("include/sluice/accesses.hpp")};
    };
    compiler.append({"-fvisibility=hidden", "-ffunction-sections", "-fdata-sections", "-fno-exceptions"});
    return failure(failed(runCompiler(translate)) || failed(runCompiler(link)));
  }

  LogicalResult load() {
    for (auto [core, exports, watch, image] : llvm::zip(cores, library.exports, library.watches, library.images)) {
      void *handle = dlopen(path(core, ".so").str().c_str(), RTLD_NOW | RTLD_LOCAL);
      exports = handle ? static_cast<const sluice_exports *>(dlsym(handle, "sluice_library")) : nullptr;
      watch = exports ? static_cast<sluice_watch *>(dlsym(handle, "sluice_accesses")) : nullptr;
      if (!watch)
        return error() << "cannot load the compiled kernel: " << StringRef(dlerror());
      image = read(path(core, ".so"));
    }
    return success();
  }

  /// The vendor's compiler is told this by a flag.
  void chooseCores(bool hasGuards) {
    StringRef cube = library.images.front(), vector = library.images.back();
    auto works = [&](StringRef code, StringRef tiles, StringRef ownFunction) {
      if (library.launcher)
        return findFunction(stem + ownFunction) != nullptr;
      return code.contains(tiles) || (hasGuards && code.contains(SLUICE_USES_SIGNALS));
    };
    library.hasCube = works(cube, SLUICE_USES_CUBE, "_cube");
    library.usesElements = vector.contains(SLUICE_USES_ELEMENTS);
    if (works(vector, SLUICE_USES_VECTOR, "_vector") || !library.hasCube)
      library.vectorCores = library.hasCube || vector.contains(SLUICE_USES_SUBBLOCK) ? vectorCoresPerBlock : 1;
  }

  /// Refuses cross-core flags in a file that says it is compiled for one kind of core, unless it has the metadata.
  LogicalResult checkKernelType(StringRef preprocessed) {
    static const llvm::Regex singleKind("--cce-aicore-arch=dav-c[0-9]+-(vec|cube)");
    StringRef code = library.hasCube ? library.images.front() : library.images.back();
    SmallVector<StringRef> found;
    std::string text = source.text ? *source.text : read(source.path);
    if (!source.target->needsFftsBase || !(code.contains(SLUICE_USES_SIGNALS) || code.contains(SLUICE_USES_BARRIER)) ||
        !singleKind.match(text, &found) || preprocessed.contains("sluice_mixed_" + library.kernel.name + ";"))
      return success();
    InFlightDiagnostic diagnostic = emitError(locate(library.kernel))
                                    << "ffts: " << library.kernel.name << " uses cross-core flags, but " << found[0]
                                    << " gives it no FFTS context; ";
    if (found[1] == "cube")
      return diagnostic << "compile it without the -cube";
    return diagnostic << "add PTO_SYNCALL_AIV_KERNEL_META(" << library.kernel.name << ");";
  }

  MLIRContext &context;
  const Source &source;
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver{allocator};
  SmallString<64> folder;
  /// The program, and the arguments that it always gets.
  SmallVector<StringRef> compiler;
  size_t compilerWords = 0;

  std::vector<FunctionDefinition> functions;
  /// The kernel as C++ names it, and the start of the launcher's names.
  std::string kernel;
  StringRef stem;
  Library library = {};
};

} // namespace

std::optional<Library> host::loadLibrary(MLIRContext &context, const Source &source) {
  // An interrupt must not leave the temporary folder behind.
  DeferredSignals deferred;
  return Loader(context, source).run();
}
