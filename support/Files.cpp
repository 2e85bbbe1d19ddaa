#include "support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <filesystem>
#include <list>

using namespace llvm;
namespace fs = sys::fs;

namespace {

/// `path` without links, so that writing through a link does not replace the link, even one that leads nowhere yet.
std::string resolve(StringRef path) {
  namespace files = std::filesystem;
  constexpr int maxLinks = 40;
  std::error_code error;
  files::path whole = files::absolute(path.str(), error);
  for (int links = 0; links < maxLinks && files::is_symlink(whole, error); ++links)
    whole = whole.parent_path() / files::read_symlink(whole, error);
  whole = files::weakly_canonical(whole, error);
  return error ? path.str() : whole.string();
}

/// A device, a pipe or a file that the shell has opened, which a new file must not replace.
bool isStream(StringRef path) {
  return path == "-" || path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/") || (fs::exists(path) && !fs::is_regular_file(path));
}

std::error_code findObstacle(StringRef path) {
  fs::file_status status;
  std::error_code error = fs::status(path, status);
  if (fs::is_directory(status))
    return make_error_code(std::errc::is_a_directory);
  if (isStream(path))
    return {};
  if (error && error != std::errc::no_such_file_or_directory)
    return error;
  // Renaming would replace a read-only file.
  if (!error && (!(status.permissions() & fs::all_write) || !fs::can_write(path)))
    return make_error_code(std::errc::permission_denied);
  return fs::access(sys::path::parent_path(resolve(path)), fs::AccessMode::Write);
}

/// llvm::writeToOutput would keep the file, and then abort, if the disk were full.
std::error_code write(raw_fd_ostream &file, StringRef contents) {
  (file << contents).flush();
  std::error_code error = file.error();
  file.clear_error();
  return error;
}

/// Writes the file that is to take the place of `path`, and removes it again unless it is kept. fs::TempFile would
/// replace each '%' in the folder's name.
class Draft {
public:
  explicit Draft(StringRef path) : path(path), place(resolve(path)) {}
  Draft(const Draft &) = delete;
  ~Draft() {
    if (name.empty())
      return;
    (void)fs::remove(name);
    sys::DontRemoveFileOnSignal(name);
  }

  std::error_code fill(StringRef contents) {
    name = (sys::path::parent_path(place) + "/.sluice-" + Twine(sys::Process::GetRandomNumber()) + ".tmp").str();
    std::error_code error;
    raw_fd_ostream file(name, error, fs::CD_CreateNew);
    if (error) {
      name.clear();
      return error;
    }
    sys::RemoveFileOnSignal(name);
    if (ErrorOr<fs::perms> permissions = fs::getPermissions(place))
      (void)fs::setPermissions(name, *permissions);
    return write(file, contents);
  }

  std::error_code keep() { return fs::rename(name, place); }

  StringRef path;

private:
  std::string place, name;
};

Expected<std::string> readAll(fs::file_t file, uint64_t maxMiB) {
  std::string text;
  char chunk[1 << 16];
  while (true) {
    Expected<size_t> count = fs::readNativeFile(file, chunk);
    if (!count)
      return count.takeError();
    if (*count == 0)
      return text;
    if (text.size() + *count > maxMiB << 20)
      return createStringError("it is larger than the limit of " + Twine(maxMiB) + " MiB");
    text.append(chunk, *count);
  }
}

} // namespace

Expected<std::string> sluice::readFile(StringRef path, uint64_t maxMiB) {
  Expected<fs::file_t> file = path == "-" ? fs::getStdinHandle() : fs::openNativeFileForRead(path);
  if (!file)
    return createFileError(path, file.takeError());
  auto close = make_scope_exit([&] {
    if (path != "-")
      (void)fs::closeFile(*file);
  });
  Expected<std::string> text = readAll(*file, maxMiB);
  return text ? std::move(text) : createFileError(path, text.takeError());
}

Error sluice::checkWritable(StringRef path) {
  std::error_code error = findObstacle(path);
  return error ? createFileError(path, error) : Error::success();
}

Error sluice::writeOutputs(ArrayRef<Output> outputs) {
  std::list<Draft> drafts;
  for (auto [path, contents] : outputs) {
    std::error_code error = findObstacle(path);
    if (error || (!isStream(path) && (error = drafts.emplace_back(path).fill(contents))))
      return createFileError(path, error);
  }
  for (auto [path, contents] : outputs) {
    if (!isStream(path))
      continue;
    std::error_code error;
    raw_fd_ostream stream(path, error, fs::OF_Append);
    if (error || (error = write(stream, contents)))
      return createFileError(path, error);
  }
  for (Draft &draft : drafts)
    if (std::error_code error = draft.keep())
      return createFileError(draft.path, error);
  return Error::success();
}

bool sluice::isSameFile(StringRef first, StringRef second) {
  if (first.empty() || second.empty() || isStream(first) || isStream(second))
    return false;
  return resolve(first) == resolve(second) || fs::equivalent(first, second);
}
