#include "passes/Analysis/FlagIds.h"

#include "dialects/PTO/Kernel.h"
#include "dialects/PTO/PipeOps.h"
#include "dialects/Source/Names.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sluice;

FlagIds::FlagIds(ModuleOp module) : usable(pto::getTarget(module).usableFlags) {
  Bounds bounds;
  module.walk([&](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<pto::SyncSetOp, pto::SyncWaitOp>([&](auto sync) {
          Value id = sync.getDynamicId();
          users.push_back({op, id ? bounds.of(id) : Interval{*sync.getStaticId(), *sync.getStaticId()}});
        })
        .Case<pto::SetIntraBlockOp, pto::WaitIntraBlockOp>([&](auto sync) {
          Value id = sync.getDynamicId();
          Interval ids = id ? bounds.of(id) : Interval{*sync.getStaticId(), *sync.getStaticId()};
          int64_t secondCore = pto::getTarget(module).flags;
          users.push_back({op, ids});
          if (ids.most >= secondCore)
            users.push_back({op, ids + Interval{-secondCore, -secondCore}});
        })
        .Case([&](pto::InitializePipeOp pipe) {
          if (std::optional<int64_t> first = pipe.getFlagBase())
            users.push_back({op, {*first, *first + pipe.getFlagCount() - 1}});
        })
        .Case([&](pto::SyncAllOp barrier) {
          // pto-isa fixes these for a barrier of the vector cores, of the cube cores, and of both.
          constexpr Interval byCoreType[] = {{14, 14}, {11, 11}, {11, 13}};
          users.push_back({op, byCoreType[static_cast<int>(barrier.getCoreType())]});
        });
  });
  for (int id = 0; id < usable; ++id)
    if (llvm::none_of(users, [&](const User &user) { return user.ids.overlaps({id, id}); }))
      spare.push_back(id);
}

std::optional<int> FlagIds::take(int count) {
  for (int index = 0; index + count <= countSpare(); ++index)
    if (int first = spare[index]; spare[index + count - 1] == first + count - 1) {
      spare.erase(spare.begin() + index, spare.begin() + index + count);
      return first;
    }
  return std::nullopt;
}

void FlagIds::noteUsers(InFlightDiagnostic &error) const {
  for (int64_t id = 0; id < usable; ++id) {
    const User *user = llvm::find_if(users, [&](const User &each) { return each.ids.overlaps({id, id}); });
    if (user == users.end())
      continue;
    Diagnostic &note = error.attachNote(user->op->getLoc()) << "this " << user->op->getName().getStringRef();
    if (user->op->getNumResults())
      note << " " << describe(user->op->getResult(0), "op");
    int64_t last = std::min<int64_t>(user->ids.most, usable - 1);
    if (last == id)
      note << " has id " << id;
    else
      note << " has ids " << id << " to " << last;
    id = last;
  }
}
