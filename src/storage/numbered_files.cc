#include "storage/numbered_files.h"

#include <algorithm>

#include "base/text.h"
#include "storage/uri.h"

namespace inlet {

NumberedFiles::NumberedFiles(Storage& storage, std::string directory, std::string name,
                             std::string note)
    : storage_(storage),
      directory_(std::move(directory)),
      prefix_(std::move(name) + "-"),
      note_suffix_("." + std::move(note)) {}

std::string NumberedFiles::Uri(int64_t number) const {
  return JoinUri(directory_, prefix_ + std::to_string(number));
}

std::string NumberedFiles::NoteUri(int64_t number) const { return Uri(number) + note_suffix_; }

Result<std::vector<int64_t>> NumberedFiles::List(bool with_notes) const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<FileInfo> files, storage_.List(directory_));
  std::vector<int64_t> numbers;
  for (const FileInfo& file : files) {
    std::string_view name = BaseName(file.uri);
    if (!name.starts_with(prefix_)) continue;
    name.remove_prefix(prefix_.size());
    if (with_notes && name.ends_with(note_suffix_)) name.remove_suffix(note_suffix_.size());
    if (const auto number = ParseInteger(name)) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

Result<std::optional<int64_t>> NumberedFiles::Highest() const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> numbers, Numbers());
  return numbers.empty() ? std::nullopt : std::optional(numbers.back());
}

Status NumberedFiles::DeleteBelow(int64_t number) const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> numbers, List(/*with_notes=*/true));
  for (const int64_t old : numbers) {
    if (old >= number) break;
    ARROW_RETURN_NOT_OK(storage_.Delete(Uri(old)));
    ARROW_RETURN_NOT_OK(storage_.Delete(NoteUri(old)));
  }
  return Status::OK();
}

}  // namespace inlet
