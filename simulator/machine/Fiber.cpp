#include "simulator/machine/Fiber.h"

#include <cstdio>
#include <cstdlib>
#include <vector>

#include <sys/mman.h>
#include <ucontext.h>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

#include <dlfcn.h>

// The sanitizer's wrapper of this function prints a warning in every run, and is not needed if it is told of switches.
static const auto plainSwapContext = reinterpret_cast<decltype(&swapcontext)>(dlsym(RTLD_NEXT, "swapcontext"));
#define swapcontext plainSwapContext
#else
// NOLINTBEGIN(bugprone-reserved-identifier): these stand in for the sanitizer's functions.
#define __sanitizer_start_switch_fiber(...)
#define __sanitizer_finish_switch_fiber(...)
#define __lsan_disable()
#define __lsan_enable()
// NOLINTEND(bugprone-reserved-identifier)
#define ASAN_UNPOISON_MEMORY_REGION(...)
#endif

namespace sluice::sim {
namespace {

/// As much as a main thread has. Only the pages that are touched cost anything.
constexpr size_t stackBytes = 8 << 20, guardBytes = 64 << 10;

/// Stacks are kept for the next block, since mapping one takes longer than running a small kernel.
thread_local std::vector<void *> spareStacks;
thread_local Fiber *starting = nullptr;

void *takeStack() {
  if (!spareStacks.empty()) {
    void *stack = spareStacks.back();
    spareStacks.pop_back();
    ASAN_UNPOISON_MEMORY_REGION(stack, stackBytes);
    return stack;
  }
  void *stack = mmap(nullptr, stackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED || mprotect(stack, guardBytes, PROT_NONE) != 0) {
    std::perror("sluice: error: cannot allocate a core's stack");
    std::_Exit(EXIT_FAILURE);
  }
  return stack;
}

} // namespace

struct Fiber::Context {
  ucontext_t own, caller;
  void *stack = takeStack();
  // AddressSanitizer has to be told of each change of stack.
  const void *callerStack = nullptr;
  size_t callerStackBytes = 0;
  void *ownFrames = nullptr, *callerFrames = nullptr;
};

Fiber::Fiber(std::function<void()> body) : body(std::move(body)), context(std::make_unique<Context>()) {
  getcontext(&context->own);
  context->own.uc_stack.ss_sp = context->stack;
  context->own.uc_stack.ss_size = stackBytes;
  makecontext(&context->own, enter, 0);
}

Fiber::~Fiber() { spareStacks.push_back(context->stack); }

void Fiber::enter() {
  Fiber &fiber = *starting;
  __sanitizer_finish_switch_fiber(nullptr, &fiber.context->callerStack, &fiber.context->callerStackBytes);
  fiber.body();
  fiber.returned = true;
  fiber.pause();
}

void Fiber::resume() {
  starting = this;
  // A core that is stopped never unwinds, so what its frames own is lost on purpose.
  __lsan_disable();
  __sanitizer_start_switch_fiber(&context->callerFrames, context->stack, stackBytes);
  swapcontext(&context->caller, &context->own);
  __sanitizer_finish_switch_fiber(context->callerFrames, nullptr, nullptr);
  __lsan_enable();
}

void Fiber::pause() {
  __sanitizer_start_switch_fiber(returned ? nullptr : &context->ownFrames, context->callerStack,
                                 context->callerStackBytes);
  swapcontext(&context->own, &context->caller);
  __sanitizer_finish_switch_fiber(context->ownFrames, &context->callerStack, &context->callerStackBytes);
}

} // namespace sluice::sim
