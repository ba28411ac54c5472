#include "base/status.h"

#include "base/testing.h"

namespace inlet {
namespace {

Span Find(const std::string& text, const std::string& part) {
  return {std::make_shared<Script>(Script{"job.sql", text}), text.find(part), part.size()};
}

TEST(ErrorAt, ShowsTheLineWithACaret) {
  EXPECT_EQ(ErrorAt(Find("USE a;\r\nSELECT nmae FROM t;\r\n", "nmae"), "no column").message(),
            "job.sql:2:8: no column\n"
            "  2 | SELECT nmae FROM t;\n"
            "    |        ^~~~");
}

TEST(ErrorAt, AlignsTheCaretAfterWideCharactersAndTabs) {
  EXPECT_EQ(ErrorAt(Find("\t'来电' x", "x"), "bad").message(),
            "job.sql:1:7: bad\n"
            "  1 |  '来电' x\n"
            "    |         ^");
}

TEST(ErrorAt, MasksSecretsOnTheLine) {
  for (const std::string line :
       {"WITH ('password' = 'hun''ter2', oops)", "WITH (oops, 'password' =\t'hunter2",
        "SET s3.secret-key=hunter2; oops", "'properties.sasl.jaas.config' = 'x p=\"ter2\";' oops",
        "WITH ('password' 'hunter2', oops)", "'password' =\n  'hunter2' oops"}) {
    const std::string message = ErrorAt(Find(line, "oops"), "bad").message();
    EXPECT_THAT(message, testing::Not(testing::HasSubstr("ter2")));
    EXPECT_THAT(message, testing::HasSubstr("oops"));
  }
}

TEST(ErrorAt, ShowsOnlyTheNeighbourhoodOfALongLine) {
  const std::string padding(5000, 'x');
  const std::string message = ErrorAt(Find(padding + " oops " + padding, "oops"), "bad").message();
  EXPECT_LT(message.size(), 400U);
  EXPECT_THAT(message, testing::StartsWith("job.sql:1:5002: bad"));
}

TEST(Locate, KeepsTheInnermostPlaceAndTransience) {
  const Status inner = Locate(TransientError("down"), Find("a b", "b"));
  const Status outer = WithContext(Locate(inner, Find("a b", "a")), "reading");
  EXPECT_THAT(outer.message(), testing::StartsWith("reading: job.sql:1:3: down"));
  EXPECT_TRUE(IsTransient(outer));
  EXPECT_FALSE(IsTransient(Error("no")));
}

}  // namespace
}  // namespace inlet
