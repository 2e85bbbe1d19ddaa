// `sluice run` and `sluice check`.

#include "tools/Run.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/Source/Source.h"
#include "passes/EmitCpp/EmitCpp.h"
#include "passes/EmitPto/EmitPto.h"
#include "simulator/host/CppKernel.h"
#include "simulator/interpreter/Interpreter.h"
#include "simulator/machine/Text.h"
#include "simulator/timeline/Timeline.h"
#include "support/Files.h"
#include "tools/Commands.h"
#include "tools/Frontend.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Path.h"

#include <chrono>

using namespace mlir;
using namespace sluice;
using sim::text;
namespace cl = llvm::cl;

namespace {

enum class Form { Lowered, Pto, PtoCpp, AscendC };

cl::SubCommandGroup bothCommands = {&checkCommand(), &runCommand()};
const cl::sub both(bothCommands), runOnly(runCommand());
const cl::cat shown(optionCategory());

cl::opt<int> blocks("blocks", cl::desc("How many blocks to launch (default: 1)"), cl::value_desc("N"), cl::init(1),
                    both, shown);
cl::opt<int> launches("launches", cl::desc("Launch this often, without clearing flags or buffers (default: 1)"),
                      cl::value_desc("N"), cl::init(1), both, shown);
cl::opt<bool> asWritten("as-written", cl::desc("Take a lowered kernel, and add or repair nothing"), both, shown);
cl::opt<bool> unlowered("unlowered", cl::desc("Take the FIFO program itself, one op at a time on each core"), both,
                        shown);
cl::opt<Form>
    form("emit", cl::desc("Take the kernel as this back end prints it"), cl::init(Form::Lowered),
         cl::values(clEnumValN(Form::PtoCpp, "pto-cpp", "pto-isa C++, compiled with $CXX and started by its launcher"),
                    clEnumValN(Form::Pto, "pto", "IR for ptoas"),
                    clEnumValN(Form::AscendC, "ascendc", "The calls of Ascend C, on bytes")),
         both, shown);
cl::opt<int64_t> maxSteps("max-steps",
                          cl::desc("Stop a core after this many scalar ops and pipe cycles (default: 500000000)"),
                          cl::value_desc("N"), cl::init(sim::Launch::defaultMaxSteps), both, shown);
cl::opt<int> maxMemory("max-memory", cl::desc("Refuse buffers larger than this in all (default: 4096)"),
                       cl::value_desc("MiB"), cl::init(sim::Inputs::defaultMaxBytes >> 20), both, shown);

cl::list<std::string> saved("save", cl::desc("Write a buffer after the run"), cl::value_desc("NAME=X.npy"), runOnly,
                            shown);
cl::list<std::string> expected("expect", cl::desc("Compare a buffer after the run"), cl::value_desc("NAME=X.npy"),
                               runOnly, shown);
cl::opt<double> absoluteTolerance("atol", cl::desc("For --expect (default: 1e-3; 1e-2 for bf16, 0 for integers)"),
                                  runOnly, shown);
cl::opt<double> relativeTolerance("rtol", cl::desc("For --expect (default: the same)"), runOnly, shown);
cl::opt<uint64_t> seed("seed", cl::desc("Chooses the contents of the buffers that are not given (default: 0)"),
                       cl::value_desc("N"), runOnly, shown);
cl::opt<std::string> reportPath("report", cl::desc("Write the cycles and the faults as JSON"), cl::value_desc("R.json"),
                                runOnly, shown);
cl::opt<std::string> tracePath("trace", cl::desc("Write each pipe's ops for Perfetto"), cl::value_desc("T.json"),
                               runOnly, shown);
cl::opt<std::string> timelinePath("timeline", cl::desc("Draw the pipes, the stalls and the FIFOs"),
                                  cl::value_desc("T.svg"), runOnly, shown);
cl::opt<Bandwidths> bandwidths("bandwidths", cl::desc("The rates of copies"), cl::init(Bandwidths::Nominal),
                               cl::values(clEnumValN(Bandwidths::Nominal, "nominal", "fixed rates (default)"),
                                          clEnumValN(Bandwidths::Fitted, "fitted", "the vendor's fit to a board")),
                               runOnly, shown);
cl::opt<int> crossCoreLatency("cross-core-latency", cl::desc("How long a cross-core signal travels (default: 0)"),
                              cl::value_desc("cycles"), runOnly, shown);

/// Splits each NAME=VALUE, and returns what is wrong, if anything.
std::string parseBindings(ArrayRef<std::string> words, std::vector<Binding> &bindings) {
  for (StringRef word : words) {
    auto [name, value] = word.split('=');
    name.consume_front("%");
    if (name.empty() || value.empty())
      return text("'", word, "' is not of the form NAME=VALUE");
    bindings.push_back({name, value});
  }
  return {};
}

SmallVector<StringRef> reportPaths() {
  SmallVector<StringRef> paths = {reportPath, tracePath, timelinePath};
  llvm::erase(paths, "");
  return paths;
}

/// The files that the run will write.
SmallVector<StringRef> outputPaths(const Request &request) {
  SmallVector<StringRef> paths = llvm::to_vector(llvm::map_range(request.saved, std::mem_fn(&Binding::value)));
  paths.append(reportPaths());
  return paths;
}

/// Fills `request`, and returns what is wrong with the options, if anything.
std::string checkUsage(Request &request) {
  for (std::string complaint : {parseBindings(kernelArguments(), request.given), parseBindings(saved, request.saved),
                                parseBindings(expected, request.expected)})
    if (!complaint.empty())
      return complaint;
  if (blocks < 1 || blocks > sim::Launch::maxBlocks)
    return text("--blocks must be from 1 to ", sim::Launch::maxBlocks);
  if (launches < 1)
    return "--launches must be positive";
  if (asWritten + unlowered + (form != Form::Lowered) > 1)
    return "give only one of --as-written, --unlowered and --emit";
  if (inputIsCpp() && (unlowered || form != Form::Lowered))
    return "a C++ kernel is always taken as written, so it cannot have --unlowered or --emit";
  // The machine counts each pipe's instructions in 32 bits.
  constexpr int64_t mostSteps = 50'000'000'000;
  if (maxSteps < 1 || maxSteps > mostSteps)
    return text("--max-steps must be from 1 to ", mostSteps);
  if (maxMemory < 1)
    return "--max-memory must be positive";
  if (crossCoreLatency < 0 || !(absoluteTolerance >= 0) || !(relativeTolerance >= 0))
    return "--cross-core-latency, --atol and --rtol cannot be negative";
  for (StringRef path : outputPaths(request))
    for (Binding binding : request.expected)
      if (isSameFile(path, binding.value))
        return text("an output would overwrite '", path, "', which --expect reads");
  // --save may, so that one run's result can be the next one's input.
  for (StringRef path : reportPaths())
    for (Binding binding : request.given)
      if (isSameFile(path, binding.value))
        return text("an output would overwrite '", path, "', which is given as ", binding.name);
  return {};
}

/// A line on a terminal that says how far a long run has got.
class Progress {
public:
  ~Progress() { clear(); }

  void show(int block, int64_t cycle) {
    if (Clock::now() < due)
      return;
    due = Clock::now() + std::chrono::milliseconds(250);
    llvm::errs() << "\r\x1b[K" << activity << " block " << block + 1 << " of " << blocks << ", at cycle " << cycle;
    isShown = true;
  }

  void clear() {
    if (std::exchange(isShown, false))
      llvm::errs() << "\r\x1b[K";
  }

  StringRef activity = "simulating";

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point due = Clock::now() + std::chrono::seconds(1);
  bool isShown = false;
};

/// Prints a lowered module for ptoas, and reads that back.
OwningOpRef<ModuleOp> throughPto(ModuleOp module) {
  std::string printed;
  llvm::raw_string_ostream stream(printed);
  if (failed(emitPto(module, stream)))
    return {};
  llvm::SourceMgr source;
  source.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(printed, "<emitted .pto>"), {});
  OwningOpRef<ModuleOp> parsed = parseKernel(source, module.getContext());
  PassManager passes(module.getContext());
  buildFrontEnd(passes);
  return parsed && succeeded(passes.run(*parsed)) ? std::move(parsed) : nullptr;
}

class Session {
public:
  explicit Session(Request request) : request(std::move(request)) {
    launch.costs = {bandwidths, crossCoreLatency};
    launch.blocks = blocks;
    launch.repeats = launches;
    launch.computes = bool(runCommand());
    launch.sequential = unlowered;
    launch.maxSteps = maxSteps;
    launch.recordsSpans = !tracePath.empty() || !timelinePath.empty();
    if (llvm::errs().is_displayed())
      launch.showProgress = [this](int block, int64_t cycle) { progress.show(block, cycle); };
    data.inputs.seed = seed;
    data.inputs.maxBytes = int64_t(maxMemory) << 20;
  }

  ExitStatus run() { return inputIsCpp() ? runCpp() : runIr(); }

private:
  ExitStatus runCpp() {
    auto text = readSource(inputPath());
    if (!text)
      return reportFileError("read", text.takeError());
    // Our own files, like many others, say how they are to be compiled.
    if (!targetName().empty() || (*text)->getBuffer().contains("arch=dav-c310"))
      launch.target = findTarget(targetName().empty() ? "a5" : targetName());
    auto kernel = host::CppKernel::load(*frontend.context, frontend.sources,
                                        {inputPath().str(), {}, entryName().str(), launch.target});
    if (!kernel || failed(readData(kernel->signature, request, data)))
      return KernelAtFault;
    std::optional<sim::Simulation> simulation = report(kernel->run(launch, data.inputs));
    return isUsable(simulation) ? conclude(kernel->signature, *simulation) : KernelAtFault;
  }

  /// Runs the C++ that `compile` prints for a lowered module. Its lines are those of FILE.cpp in diagnostics.
  std::optional<sim::Simulation> runThroughCpp(ModuleOp module) {
    host::Source source = {(inputPath() + ".cpp").str(), ""};
    llvm::raw_string_ostream stream(*source.text);
    if (failed(emitCpp(module, stream)))
      return std::nullopt;
    launch.target = source.target = &pto::getTarget(module);
    std::optional<host::CppKernel> kernel = host::CppKernel::load(*frontend.context, frontend.sources, source);
    if (!kernel)
      return std::nullopt;
    kernel->takeNames(*sim::getSignature(module));
    return report(kernel->run(launch, data.inputs));
  }

  ExitStatus runIr() {
    ScopedDiagnosticHandler notes = completeCommandsInNotes(frontend.context.get(), entryName());
    OwningOpRef<ModuleOp> module = frontend.load();
    std::optional<sim::Signature> signature = module ? sim::getSignature(*module) : std::nullopt;
    if (!signature || failed(readData(*signature, request, data)))
      return KernelAtFault;

    // The source's own faults come first, since they are in the author's terms.
    std::optional<sim::Simulation> source;
    if (!asWritten && !unlowered) {
      sim::Launch checkOnly = launch;
      checkOnly.sequential = true;
      checkOnly.computes = false;
      checkOnly.repeats = 1;
      checkOnly.recordsSpans = false;
      StringRef activity = std::exchange(progress.activity, "checking the source in");
      source = interpret(*module, checkOnly);
      progress.activity = activity;
      if (!isUsable(source) || (!launch.computes && !faultKinds.empty()) ||
          failed(frontend.lower(*module, {.forAscendC = form == Form::AscendC})) ||
          (form == Form::AscendC && failed(frontend.selectAscendC(*module))))
        return KernelAtFault;
      // Lowering drops the view of a buffer that only scalar accesses use.
      for (const sim::Parameter &parameter : signature->parameters)
        if (parameter.kind == sim::Parameter::Kind::Pointer)
          data.inputs.declaredSizes[parameter.name] = source->arguments.find(parameter.name)->size;
      if (form == Form::Pto && !(module = throughPto(*module)))
        return KernelAtFault;
    }
    std::optional<sim::Simulation> simulation =
        form == Form::PtoCpp ? runThroughCpp(*module) : interpret(*module, launch);
    if (!isUsable(simulation))
      return KernelAtFault;
    if (source)
      adopt(*source, *simulation);
    return conclude(*signature, *simulation);
  }

  /// Whether a run has ended, and on arrays that suit the kernel. The first run has the author's own views.
  bool isUsable(const std::optional<sim::Simulation> &simulation) {
    return simulation && simulation->outcome.finished &&
           (std::exchange(hasCheckedShapes, true) || succeeded(checkShapes(*simulation, request, data)));
  }

  std::optional<sim::Simulation> interpret(ModuleOp module, const sim::Launch &how) {
    return report(sim::interpret(module, how, data.inputs));
  }

  /// Prints the faults of a run, but for the kinds that an earlier run has explained.
  std::optional<sim::Simulation> report(std::optional<sim::Simulation> simulation) {
    progress.clear();
    if (!simulation)
      return simulation;
    std::vector<sim::Fault> &faults = simulation->outcome.faults;
    std::erase_if(faults, [&](const sim::Fault &fault) { return faultKinds.contains(fault.kind); });
    for (const sim::Fault &fault : faults) {
      simulation->emit(fault);
      faultKinds.insert(fault.kind);
    }
    if (!hasWarned)
      for (const sim::Note &warning : simulation->outcome.warnings)
        emitWarning(simulation->sites[warning.where.site].loc) << warning.message;
    hasWarned |= !simulation->outcome.warnings.empty();
    return simulation;
  }

  /// Carries over what lowering may have lost: the source's faults, and views that it declares but does not use.
  void adopt(const sim::Simulation &source, sim::Simulation &lowered) {
    for (const sim::Fault &fault : source.outcome.faults) {
      lowered.outcome.faults.push_back({fault.kind, {static_cast<uint32_t>(lowered.sites.size())}, fault.message});
      lowered.sites.push_back(source.sites[fault.where.site]);
    }
    for (const std::string &name : data.inputs.results) {
      const sim::Buffer &declared = *source.arguments.find(name);
      sim::Buffer &buffer = *lowered.arguments.find(name);
      lowered.arguments.grow(buffer, declared.size);
      if (buffer.size == declared.size)
        buffer.shape = declared.shape;
    }
  }

  ExitStatus conclude(const sim::Signature &signature, sim::Simulation &simulation) {
    bool fine = faultKinds.empty();
    if (checkCommand()) {
      if (fine)
        llvm::outs() << "no faults on " << sim::counted(blocks, "block") << "\n";
      return fine ? Fine : KernelAtFault;
    }
    SmallVector<StringRef> paths = outputPaths(request);
    raw_ostream &summary = llvm::is_contained(paths, "-") ? llvm::errs() : llvm::outs();
    printTiming(simulation, launch, summary);
    summary.flush();
    auto given = [](cl::opt<double> &option) {
      return option.getNumOccurrences() ? std::optional<double>(option) : std::nullopt;
    };
    for (auto [binding, array] : llvm::zip(request.expected, data.expected)) {
      bool matches = succeeded(compare(signature, *simulation.arguments.find(binding.name), binding, array,
                                       {given(absoluteTolerance), given(relativeTolerance)}));
      if (matches)
        summary << "%" << binding.name << " matches '" << binding.value << "'\n";
      fine &= matches;
    }

    std::vector<std::string> contents;
    for (Binding binding : request.saved)
      contents.push_back(serialize(*simulation.arguments.find(binding.name)));
    if (!reportPath.empty())
      contents.push_back(formatReport(simulation, launch));
    if (launch.recordsSpans) {
      sim::Timeline timeline(simulation, llvm::sys::path::filename(inputPath()), blocks);
      if (!tracePath.empty())
        contents.push_back(toTrace(timeline));
      if (!timelinePath.empty())
        contents.push_back(toSvg(timeline));
    }
    SmallVector<Output> outputs;
    for (auto [path, content] : llvm::zip_equal(paths, contents))
      outputs.push_back({path, content});
    fine &= reportFileError("write", writeOutputs(outputs)) == Fine;
    return fine ? Fine : KernelAtFault;
  }

  Frontend frontend;
  bool hasWarned = false, hasCheckedShapes = false;
  Request request;
  Data data;
  sim::Launch launch;
  Progress progress;
  std::set<sim::FaultKind> faultKinds;
};

} // namespace

ExitStatus sluice::simulate() {
  Request request;
  if (std::string complaint = checkUsage(request); !complaint.empty())
    return reportUsageError(complaint);
  if (ExitStatus status = checkOutputs(outputPaths(request), inputPath()))
    return status;
  ExitStatus status = Session(std::move(request)).run();
  llvm::outs().flush();
  std::error_code error = llvm::outs().error();
  llvm::outs().clear_error();
  return error ? reportFileError("write", llvm::createFileError("-", error)) : status;
}
