#include "base/charset.h"

#include "base/testing.h"
#include "base/utf8.h"

namespace inlet {
namespace {

using namespace std::string_view_literals;

TEST(Utf8Test, ReplacesEachBrokenSequenceOnce) {
  std::string text;
  AppendValidUtf8("a\xE4\xB8-\xFF\xE4\xB8\xAD", &text);
  EXPECT_EQ(text, "a\uFFFD-\uFFFD中");
}

TEST(CharsetTest, StaysAlignedAfterABrokenCodeUnit) {
  EXPECT_EQ(Must(Charset::Find("UTF-16BE")).ToUtf8("\0x\xDC\0\0y\0"sv), "x\uFFFDy\uFFFD");
  EXPECT_EQ(Must(Charset::Find("UTF-32BE")).ToUtf8("\0\x20\0\0\0\0\0y"sv), "\uFFFDy");
}

TEST(CharsetTest, WritesAQuestionMarkForWhatTheSetLacks) {
  EXPECT_EQ(Must(Charset::Find("ISO-8859-1")).FromUtf8("é中x"), "\xE9?x");
}

TEST(CharsetTest, RefusesWhatIsNotAName) {
  for (const char* name : {"", "nothing", "GBK//IGNORE"}) {
    EXPECT_ERROR(Charset::Find(name), "unknown character set") << name;
  }
}

}  // namespace
}  // namespace inlet
