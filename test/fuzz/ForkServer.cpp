// Runs `sluice` once for each request, in a copy of this process, since a sanitized program is slow to start.
//
// A request is a line of arguments, each ended by a tab. The copy writes to the files `stdout` and `stderr` of the
// current folder, and the reply is a line with its wait status. `scan FILE` runs the scanner of C++ kernels alone.

#include "simulator/host/Scanner.h"
#include "support/Files.h"

#include <iostream>
#include <sstream>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's --wrap=main names these.
extern "C" int __real_main(int argc, char **argv);
extern "C" int __wrap_main(int argc, char **argv);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

int scan(llvm::StringRef path) {
  std::string text = llvm::cantFail(sluice::readFile(path, 1));
  for (size_t start = 0; start < text.size(); start += 97)
    sluice::host::splitArguments(llvm::StringRef(text).substr(start));
  sluice::host::scanAndAdapt(text);
  return 0;
}

void limit(int resource, rlim_t most) {
  rlimit limits = {most, most};
  setrlimit(resource, &limits);
}

int serve(const std::string &request) {
  // Far beyond what any input needs; these only turn a hang or a blow-up into a report.
  limit(RLIMIT_CPU, 20);
  limit(RLIMIT_CORE, 0);
#if !__has_feature(address_sanitizer)
  limit(RLIMIT_AS, rlim_t(2) << 30);
#endif
  if (!freopen("/dev/null", "r", stdin) || !freopen("stdout", "w", stdout) || !freopen("stderr", "w", stderr))
    std::abort();
  std::vector<std::string> words = {"sluice"};
  std::istringstream stream(request);
  for (std::string word; std::getline(stream, word, '\t');)
    words.push_back(word);
  if (words.size() == 3 && words[1] == "scan")
    return scan(words[2]);
  std::vector<char *> argv(words.size() + 1);
  llvm::transform(words, argv.begin(), [](std::string &word) { return word.data(); });
  return __real_main(static_cast<int>(words.size()), argv.data());
}

} // namespace

int __wrap_main(int, char **) {
  for (std::string request; std::getline(std::cin, request);) {
    pid_t copy = fork();
    // The leak check at a normal exit would take longer than the run.
    if (copy == 0)
      std::_Exit(serve(request));
    int status = 0;
    if (waitpid(copy, &status, 0) != copy)
      return 1;
    std::cout << status << '\n' << std::flush;
  }
  return 0;
}
