// Each core is a process and each pipe one of its threads. A cycle is written as a microsecond, the format's unit.

#include "simulator/machine/Text.h"
#include "simulator/timeline/Timeline.h"

#include "llvm/Support/JSON.h"

using namespace sluice;
using namespace sluice::sim;
namespace json = llvm::json;

namespace {

/// A block's FIFOs are a process too, after its cores. Perfetto gives ids of 0 a meaning of its own.
int processOf(int block, int index) { return 1 + block * (coresPerBlock + 1) + index; }

class TraceWriter {
public:
  TraceWriter(const Timeline &timeline, json::OStream &out) : timeline(timeline), out(out) {}

  void write(const Timeline::Lane &lane) {
    int process = processOf(lane.core.block, lane.core.index());
    int thread = 1000 * process + static_cast<int>(lane.pipe);
    nameProcess(process, text("block ", lane.core.block, " ", lane.core.shortName()));
    event("M", "thread_name", process, "name", std::string(shortName(lane.pipe)),
          [&] { out.attribute("tid", thread); });
    for (const Timeline::Slice &slice : lane.slices) {
      const Timeline::Label &label = timeline.labels[slice.site];
      bool works = slice.activity == Timeline::Activity::Work;
      event("X", works ? label.name : "stall: " + label.name, process, "source", label.place, [&] {
        out.attribute("tid", thread);
        out.attribute("cat", works ? "work" : "stall");
        out.attribute("ts", slice.start);
        out.attribute("dur", slice.end - slice.start);
      });
    }
  }

  void write(const Timeline::Occupancy &fifo) {
    int process = processOf(fifo.block, coresPerBlock);
    nameProcess(process, text("block ", fifo.block, " FIFOs"));
    for (auto [time, count] : fifo.steps)
      event("C", fifo.fifo, process, "objects", count, [&] { out.attribute("ts", time); });
  }

  /// A mark at the start, for the whole trace. Perfetto does not show `otherData`.
  void writeCaption() {
    event("i", timeline.caption(timeline.recordedBlocks), processOf(0, 0), "unit", "1 us is 1 modelled cycle", [&] {
      out.attribute("s", "g");
      out.attribute("ts", 0);
    });
  }

private:
  void event(llvm::StringRef phase, llvm::StringRef name, int process, llvm::StringRef key, const json::Value &value,
             llvm::function_ref<void()> addFields) {
    out.object([&] {
      out.attribute("ph", phase);
      out.attribute("name", name);
      out.attribute("pid", process);
      addFields();
      out.attributeObject("args", [&] { out.attribute(key, value); });
    });
  }

  void nameProcess(int process, const std::string &name) {
    if (std::exchange(lastNamed, process) != process)
      event("M", "process_name", process, "name", name, [] {});
  }

  const Timeline &timeline;
  json::OStream &out;
  int lastNamed = 0;
};

} // namespace

std::string sim::toTrace(const Timeline &timeline) {
  std::string trace;
  llvm::raw_string_ostream stream(trace);
  json::OStream out(stream);
  TraceWriter writer(timeline, out);
  out.object([&] {
    out.attributeArray("traceEvents", [&] {
      writer.writeCaption();
      for (const Timeline::Lane &lane : timeline.lanes)
        writer.write(lane);
      for (const Timeline::Occupancy &fifo : timeline.fifos)
        writer.write(fifo);
    });
  });
  return trace + "\n";
}
