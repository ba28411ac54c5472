// What every file system promises. It runs in a temporary directory, or in the one that
// INLET_TEST_STORAGE names: tests/storage/test_storage.py gives it real HDFS and S3.
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <future>
#include <random>

#include "base/environment.h"
#include "base/testing.h"
#include "base/text.h"
#include "storage/storage_router.h"
#include "storage/uri.h"

namespace inlet {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::string Noise(size_t size) {
  std::mt19937 random(size);
  std::string period(4099, '\0');
  for (char& byte : period) byte = static_cast<char>(random());
  std::string bytes;
  while (bytes.size() < size) bytes += period;
  return bytes.substr(0, size);
}

Status WriteFile(Storage& storage, const std::string& uri, std::string_view content) {
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Create(uri));
  ARROW_RETURN_NOT_OK(file->Write(content));
  return file->Close();
}

class StorageContract : public ::testing::Test {
 protected:
  std::string At(std::string_view path) const { return JoinUri(root_, path); }
  Status Write(std::string_view path, std::string_view content) {
    return WriteFile(*storage_, At(path), content);
  }
  std::string Read(std::string_view path) {
    return Must(storage_->Read(At(path))).value_or("(missing)");
  }

  // A directory's name ends in a slash.
  std::vector<std::string> Names(std::string_view path = "") {
    std::vector<std::string> names;
    for (const FileInfo& file : Must(storage_->List(At(path)))) {
      EXPECT_EQ(ParentUri(file.uri), At(path));
      names.push_back(fmt::format("{}{}", BaseName(file.uri), file.is_directory ? "/" : ""));
    }
    return names;
  }

  const TemporaryDirectory local_;
  const std::shared_ptr<Storage> storage_ = StorageRouter::Make();
  const std::string root_ = Must(storage_->Resolve(JoinUri(
      FindEnvironment("INLET_TEST_STORAGE").value_or(local_.path()), BaseName(local_.path()))));
};

TEST_F(StorageContract, WhatIsMissingIsNoError) {
  EXPECT_FALSE(Must(storage_->Stat(At("a/b"))));
  EXPECT_THAT(Names("a/b"), IsEmpty());
  EXPECT_EQ(Read("a/b"), "(missing)");
  EXPECT_OK(storage_->Delete(At("a/b")));
  EXPECT_OK(storage_->SyncDirectory(At("a/b")));
  EXPECT_ERROR(storage_->Open(At("a/b")), "a/b");
  EXPECT_FALSE(IsTransient(storage_->Open(At("a/b")).status()));
}

TEST_F(StorageContract, CreateMakesParentsAndReplaces) {
  ASSERT_OK(Write("a/b/c", "a longer text"));
  ASSERT_OK(Write("a/b/c", "short"));
  ASSERT_OK(Write("a/empty", ""));
  EXPECT_EQ(Read("a/b/c"), "short");
  EXPECT_EQ(Read("a/empty"), "");
  EXPECT_TRUE(Must(storage_->Stat(At("a/b"))).value().is_directory);

  const FileInfo file = Must(storage_->Stat(At("a/b/c"))).value();
  EXPECT_EQ(file.uri, At("a/b/c"));
  EXPECT_FALSE(file.is_directory);
  EXPECT_EQ(file.size, 5);
  EXPECT_NEAR(file.modified_millis, NowMillis(), 600'000);
  const FileInfo listed = Must(storage_->List(At("a/b"))).at(0);
  EXPECT_EQ(listed.size, 5);
  EXPECT_EQ(listed.modified_millis, file.modified_millis);
}

TEST_F(StorageContract, ListsChildrenOnlyAndInOrder) {
  for (const char* path : {"t/b", "t/a/x", "t/a-1", "t/_SUCCESS", "t/.hidden", "tt/other"}) {
    ASSERT_OK(Write(path, "x"));
  }
  ASSERT_OK(storage_->MakeDirectory(At("t/c")));
  ASSERT_OK(storage_->MakeDirectory(At("t/c")));
  EXPECT_THAT(Names("t"), ElementsAre(".hidden", "_SUCCESS", "a/", "a-1", "b", "c/"));
  EXPECT_THAT(Names("t/c"), IsEmpty());
  EXPECT_THAT(Names("t/b"), IsEmpty());
  EXPECT_TRUE(Must(storage_->Stat(At("t/c"))).value().is_directory);
  EXPECT_FALSE(storage_->MakeDirectory(At("t/b")).ok());
}

TEST_F(StorageContract, NamesStayAsTheyAre) {
  for (const std::string name : {"p=a%3Ab", "a b+c", "沪 é", "q?op=DELETE&x=#1", "%", "a;b,'<c>"}) {
    ASSERT_OK(Write(name + "/from " + name, name));
    ASSERT_OK(storage_->Move(At(name + "/from " + name), At(name + "/" + name)));
    EXPECT_THAT(Names(), ElementsAre(name + "/"));
    EXPECT_THAT(Names(name), ElementsAre(name));
    EXPECT_EQ(Read(name + "/" + name), name);
    ASSERT_OK(storage_->Delete(At(name)));
  }
}

// Larger than the parts that the S3 run sets, and than one read request.
TEST_F(StorageContract, LargeFileIsMovedAndReadAnywhere) {
  const std::string content = Noise((11 << 20) + 7);
  ASSERT_OK(Write("from", content));
  ASSERT_OK(storage_->Move(At("from"), At("to")));
  EXPECT_TRUE(Read("to") == content);

  const auto file = Must(storage_->Open(At("to")));
  EXPECT_EQ(Must(file->GetSize()), std::ssize(content));
  EXPECT_EQ(Must(file->ReadAt((5 << 20) - 3, 9))->ToString(), content.substr((5 << 20) - 3, 9));
  ASSERT_OK(file->Seek(std::ssize(content) - 4));
  EXPECT_EQ(Must(file->Read(100))->ToString(), content.substr(content.size() - 4));
  EXPECT_EQ(Must(file->Read(100))->size(), 0);
}

TEST_F(StorageContract, FilesWrittenSideBySideStayApartAndHoldNoDescriptors) {
  const auto descriptors = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
  };
  const auto before = descriptors();
  const auto content = [](size_t index) { return Noise(300'000 + index); };
  std::vector<std::shared_ptr<arrow::io::OutputStream>> files;
  for (int i = 0; i < 10; ++i) files.push_back(Must(storage_->Create(At(std::to_string(i)))));
  for (size_t offset = 0; offset < 300'000; offset += 70'001) {
    for (size_t i = 0; i < files.size(); ++i) {
      ASSERT_OK(files[i]->Write(content(i).substr(offset, 70'001)));
    }
  }
  EXPECT_LE(descriptors(), before + 1);
  for (size_t i = 0; i < files.size(); ++i) {
    ASSERT_OK(files[i]->Close());
    EXPECT_TRUE(Read(std::to_string(i)) == content(i)) << i;
  }
}

TEST_F(StorageContract, MoveIsRepeatableAndNeverReplaces) {
  ASSERT_OK(Write("from", "first"));
  ASSERT_OK(storage_->Move(At("from"), At("p/q/to")));
  ASSERT_OK(storage_->Move(At("from"), At("p/q/to")));
  ASSERT_OK(Write("from", "second"));
  ASSERT_OK(storage_->Move(At("from"), At("p/q/to")));
  EXPECT_EQ(Read("p/q/to"), "first");
  EXPECT_EQ(Read("from"), "(missing)");
  EXPECT_ERROR(storage_->Move(At("from"), At("elsewhere")), "neither exists");

  ASSERT_OK(Write("from", "third"));
  EXPECT_ERROR(storage_->Move(At("from"), At("p")), "which exists");
  EXPECT_EQ(Read("from"), "third");
}

TEST_F(StorageContract, DirectoryMovesExceptOnS3) {
  ASSERT_OK(Write("from/p/file", "x"));
  const bool is_s3 = root_.starts_with("s3a:");
  EXPECT_EQ(storage_->Move(At("from"), At("to")).ok(), !is_s3);
  EXPECT_THAT(Names(), ElementsAre(is_s3 ? "from/" : "to/"));
  EXPECT_EQ(Read(is_s3 ? "from/p/file" : "to/p/file"), "x");
}

TEST_F(StorageContract, OneOfRacingWritersWins) {
  for (const std::string name : {"a/1", "a/2"}) {
    std::vector<std::future<bool>> writers;
    for (int i = 0; i < 4; ++i) {
      writers.push_back(std::async(std::launch::async, [&, i] {
        return Must(storage_->WriteIfAbsent(At(name), std::to_string(i)));
      }));
    }
    std::vector<std::string> winners;
    for (size_t i = 0; i < writers.size(); ++i) {
      if (writers[i].get()) winners.push_back(std::to_string(i));
    }
    EXPECT_FALSE(Must(storage_->WriteIfAbsent(At(name), "late")));
    EXPECT_THAT(winners, ElementsAre(Read(name)));
  }
  EXPECT_THAT(Names("a"), ElementsAre("1", "2"));
}

TEST_F(StorageContract, ReaderOfAReplacedFileSeesOneVersion) {
  const std::string versions[] = {"short", std::string(3000, 'x')};
  ASSERT_OK(storage_->Replace(At("a/file"), versions[0]));
  auto writer = std::async(std::launch::async, [&] {
    for (int i = 1; i < 10; ++i) EXPECT_OK(storage_->Replace(At("a/file"), versions[i % 2]));
  });
  while (writer.wait_for(Duration(0)) != std::future_status::ready) {
    ASSERT_THAT(Read("a/file"), ::testing::AnyOfArray(versions));
  }
  EXPECT_EQ(Read("a/file"), versions[1]);
  EXPECT_THAT(Names("a"), ElementsAre("file"));
}

TEST_F(StorageContract, DeleteTakesAllBelowAndNothingBeside) {
  for (const char* path : {"t/a", "t/p/q/b", "t.1", "t2/c", "file"}) ASSERT_OK(Write(path, "x"));
  ASSERT_OK(storage_->MakeDirectory(At("t/empty")));
  ASSERT_OK(storage_->Delete(At("t")));
  ASSERT_OK(storage_->Delete(At("file")));
  EXPECT_THAT(Names(), ElementsAre("t.1", "t2/"));
  EXPECT_FALSE(Must(storage_->Stat(At("t"))));
}

// Runs when INLET_TEST_OUTAGE names a directory on a server that takes no writes just now.
using StorageOutage = ::testing::TestWithParam<std::string>;

TEST_P(StorageOutage, EveryWriteIsWorthRepeating) {
  const auto storage = StorageRouter::Make();
  const std::string file = JoinUri(GetParam(), "file");
  for (const Status& status :
       {WriteFile(*storage, file, Noise(2 << 20)), storage->WriteIfAbsent(file, "x").status(),
        storage->Replace(file, "x"), storage->Move(file, file + "2"),
        storage->MakeDirectory(file + "3"), storage->Delete(file)}) {
    EXPECT_TRUE(IsTransient(status)) << status.ToString();
    EXPECT_ERROR(status, GetParam());
  }
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(StorageOutage);
INSTANTIATE_TEST_SUITE_P(
    , StorageOutage,
    ::testing::ValuesIn(SplitList(FindEnvironment("INLET_TEST_OUTAGE").value_or(""))));

}  // namespace
}  // namespace inlet
