#include "base/scratch_directory.h"

#include <fstream>

#include "base/testing.h"

namespace inlet {
namespace {

TEST(ScratchDirectoryTest, DeletesItsOwnFilesAndAbandonedOnesButNotThoseInUse) {
  ScratchDirectory outer;
  const std::filesystem::path parent = Must(outer.NewPath("parent"));
  const std::filesystem::path abandoned = parent / "inlet-scratch-killed";
  std::filesystem::create_directories(abandoned / "rows");
  std::filesystem::path file;
  {
    ScratchDirectory first(parent);
    file = Must(first.NewPath("rows"));
    std::ofstream(file) << "x";
    ScratchDirectory second(parent);
    EXPECT_NE(Must(second.NewPath("rows")), file);
    EXPECT_TRUE(std::filesystem::exists(file));
    EXPECT_FALSE(std::filesystem::exists(abandoned));
  }
  EXPECT_TRUE(std::filesystem::is_empty(parent));
}

TEST(ScratchDirectoryTest, NamesTheSettingIfItCannotBeMade) {
  ScratchDirectory scratch("/dev/null/scratch");
  EXPECT_THAT(scratch.NewPath("rows").status().message(), testing::HasSubstr("io.tmp.dirs"));
}

}  // namespace
}  // namespace inlet
