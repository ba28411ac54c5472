#include "connectors/files/simulation/simulated_storage.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>

#include "storage/buffered_output.h"
#include "storage/uri.h"

namespace inlet::simulation {
namespace {

using Content = Disk::Content;

void Apply(const Disk::Files& names, Disk::Files& files) {
  for (const auto& [uri, content] : names) {
    if (content) {
      files[uri] = content;
    } else {
      files.erase(uri);
    }
  }
}

class SimulatedStorage : public Storage {
 public:
  SimulatedStorage(Disk& disk, FateSource next_fate)
      : disk_(disk), next_fate_(std::move(next_fate)) {}

  Result<std::optional<FileInfo>> Stat(const std::string& uri) override {
    ARROW_RETURN_NOT_OK(Step([] {}));
    if (const auto content = disk_.Find(uri)) {
      return FileInfo{.uri = uri, .size = std::ssize(content->bytes)};
    }
    if (Children(uri).empty()) return std::nullopt;
    return FileInfo{.uri = uri, .is_directory = true};
  }

  Result<std::vector<FileInfo>> List(const std::string& uri) override {
    ARROW_RETURN_NOT_OK(Step([] {}));
    return Children(uri);
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& uri) override {
    ARROW_RETURN_NOT_OK(Step([] {}));
    const auto content = disk_.Find(uri);
    if (!content) return Status::IOError("no such file: ", uri);
    return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(content->bytes));
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& uri) override {
    const auto content = std::make_shared<Content>();
    ARROW_RETURN_NOT_OK(Step([&] { Put(uri, content); }));
    return std::make_shared<Output>(*this, content);
  }

  Status Move(const std::string& from, const std::string& to) override {
    ARROW_ASSIGN_OR_RAISE(const std::optional<FileInfo> source, BeginMove(from, to));
    if (!source) return Status::OK();
    const bool copies = disk_.kind() == Disk::Kind::kObjectStore;
    ARROW_RETURN_NOT_OK(Step([&] {
      const auto content = disk_.Find(from);
      if (content) disk_.Change(ParentUri(to), {{from, copies ? content : nullptr}, {to, content}});
    }));
    if (!disk_.Find(to)) return Status::IOError("no such file: ", from);
    return copies ? Delete(from) : Status::OK();
  }

  Status SyncDirectory(const std::string& uri) override {
    return Step([&] { disk_.Sync(uri); });
  }

  Result<bool> WriteIfAbsent(const std::string& uri, std::string_view content) override {
    bool written = false;
    const auto claim = [&] {
      written = !disk_.Find(uri);
      if (written) Put(uri, std::make_shared<Content>(std::string(content), /*synced=*/true));
    };
    ARROW_RETURN_NOT_OK(Step(claim, /*is_claim=*/true));
    ARROW_RETURN_NOT_OK(SyncDirectory(ParentUri(uri)));
    return written;
  }

  Status Replace(const std::string& uri, std::string_view content) override {
    return Step([&] { Put(uri, std::make_shared<Content>(std::string(content))); });
  }

  Status MakeDirectory(const std::string&) override {
    return Step([] {});
  }

  Status Delete(const std::string& uri) override {
    return Step([&] {
      if (disk_.Find(uri)) Put(uri, nullptr);
    });
  }

 private:
  class Output : public BufferedOutput {
   public:
    Output(SimulatedStorage& storage, std::shared_ptr<Content> content)
        : storage_(storage), content_(std::move(content)) {}

   private:
    Status Append(std::string_view bytes) override {
      return storage_.Step([&] { content_->bytes += bytes; });
    }
    Status Finish(std::string_view bytes) override {
      ARROW_RETURN_NOT_OK(Append(bytes));
      return storage_.Step([&] { content_->synced = true; });
    }

    SimulatedStorage& storage_;
    std::shared_ptr<Content> content_;
  };

  Status Step(const std::function<void()>& effect, bool is_claim = false) {
    const Fate fate = next_fate_(is_claim);
    if (fate != Fate::kFails) effect();
    return fate == Fate::kWorks ? Status::OK() : TransientError("the storage did not answer");
  }

  void Put(const std::string& uri, std::shared_ptr<Content> content) {
    disk_.Change(ParentUri(uri), {{uri, std::move(content)}});
  }

  std::vector<FileInfo> Children(const std::string& directory) const {
    const std::string prefix = directory + "/";
    std::vector<FileInfo> children;
    for (auto file = disk_.files().lower_bound(prefix);
         file != disk_.files().end() && file->first.starts_with(prefix); ++file) {
      const size_t slash = file->first.find('/', prefix.size());
      const FileInfo child{.uri = file->first.substr(0, slash),
                           .is_directory = slash != std::string::npos,
                           .size = std::ssize(file->second->bytes)};
      if (children.empty() || children.back().uri != child.uri) children.push_back(child);
    }
    return children;
  }

  Disk& disk_;
  FateSource next_fate_;
};

}  // namespace

std::shared_ptr<Content> Disk::Find(const std::string& uri) const {
  const auto found = files_.find(uri);
  return found == files_.end() ? nullptr : found->second;
}

void Disk::Change(std::string directory, Files names) {
  Apply(names, files_);
  unsynced_.push_back({std::move(directory), std::move(names)});
}

void Disk::Sync(const std::string& directory) {
  if (kind_ == Kind::kIgnoresSync) return;
  for (const Unsynced& change : unsynced_) {
    if (change.directory == directory) Apply(change.names, durable_);
  }
  std::erase_if(unsynced_, [&](const Unsynced& change) { return change.directory == directory; });
}

void Disk::LosePower(Random& random) {
  if (kind_ == Kind::kObjectStore) return;
  for (const Unsynced& change : std::exchange(unsynced_, {})) {
    if (random.OneIn(2)) Apply(change.names, durable_);
  }
  files_ = durable_;
  for (const auto& [uri, content] : files_) {
    if (!content->synced) content->bytes.resize(content->bytes.size() * random.Below(3) / 2);
    content->synced = true;
  }
}

std::shared_ptr<Storage> MakeSimulatedStorage(Disk& disk, FateSource next_fate) {
  return std::make_shared<SimulatedStorage>(disk, std::move(next_fate));
}

}  // namespace inlet::simulation
