#include "base/options.h"

#include "base/testing.h"

namespace inlet {
namespace {

using namespace std::chrono_literals;

const Option<Duration> kDelay{{.name = "delay", .old_names = {"wait"}, .default_value = "1 s"}};
const Option<std::string> kMode{{.name = "scan.mode", .choices = {"earliest", "latest"}}};
const Option<std::string> kClient{{.name = "properties.*"}};

TEST(Properties, ReadsValuesDefaultsAndOldNames) {
  EXPECT_EQ(Must(Properties().Get(kDelay)), 1s);
  EXPECT_EQ(Must(Properties({{"wait", "2min"}}).Get(kDelay)), 2min);
  EXPECT_EQ(Must(Properties({{"wait", "2min"}, {"delay", "3"}}).Get(kDelay)), 3ms);
  EXPECT_EQ(Must(Properties({{"scan.mode", "LATEST"}}).Get(kMode)), "latest");
}

TEST(Properties, NamesTheFix) {
  EXPECT_ERROR(Properties().Get(kMode), "option 'scan.mode' is required");
  EXPECT_ERROR(Properties({{"scan.mode", "lates"}}).Get(kMode), "did you mean 'latest'?");
  EXPECT_ERROR(Properties({{"scan.mod", "x"}}).CheckKeys({&kMode}, "it"),
               "did you mean 'scan.mode'?");
  EXPECT_OK(Properties({{"properties.a", "x"}, {"wait", "1"}}).CheckKeys({&kClient, &kDelay}, ""));
}

TEST(Units, FollowFlink) {
  EXPECT_EQ(Must(ParseDuration(" 10sec ")), 10s);
  EXPECT_EQ(Must(ParseDuration("1 H")), 1h);
  EXPECT_EQ(Must(ParseDuration("2000 micros")), 2ms);
  EXPECT_EQ(Must(ParseMemorySize("128MB")).bytes, 128 << 20);
  for (const char* bad : {"", "1.5h", "1h30m", "-1s", "5 mins", "99999999999999999 d"}) {
    EXPECT_FALSE(ParseDuration(bad).ok()) << bad;
  }
  EXPECT_FALSE(ParseMemorySize("1 MiB").ok());
  EXPECT_EQ(FormatDuration(90s), "1 min 30 s");
  EXPECT_EQ(FormatBytes(1536 << 10), "1.5 MB");
}

}  // namespace
}  // namespace inlet
