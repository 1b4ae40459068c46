// The stored format. These bytes are in users' caches, and must stay readable.
#include "core/action/record.hpp"
#include "tests/support/sandbox.hpp"
#include "util/fields.hpp"

namespace hawk::test {
namespace {

Record example() {
  Record record;
  record.inputs = {{AccessKind::read, "source", "a.h", "DD", Stamp{1, 2, 3, 4, 5}},
                   {AccessKind::absent, "", "/b"}};
  record.pins = {{"source", "/s"}};
  record.blobs = {{"o", std::string("\0\xFF", 2)}};
  record.kernels = {{"k", "_Z1kv", "x", 300, 0, {}}};
  record.log = "L";
  record.source = "k.c";
  record.plugin = "p";
  record.archs = {"x"};
  record.facts = {{"setting", "n", "v"}};
  record.stored_at = 1;
  return record;
}

}  // namespace

TEST_CASE("a record's bytes are pinned") {
  CHECK(hex(encode(example())) ==
        "013e"
        "010172"
        "0206736f75726365"
        "0303612e68"
        "04024444"
        "0528"
        "0100000000000000020000000000000003000000000000000400000000000000"
        "0500000000000000"
        "0109"
        "010161"
        "0200"
        "03022f62"
        "020c"
        "0106736f75726365"
        "02022f73"
        "0307"
        "01016f"
        "020200ff"
        "0414"
        "01016b"
        "02055f5a316b76"
        "030178"
        "0402ac02"
        "050100"
        "05014c"
        "06036b2e63"
        "070170"
        "080178"
        "090f"
        "010773657474696e67"
        "02016e"
        "030176"
        "0a0101");
  CHECK(encode(decode(encode(example())).value_or(Record{})) == encode(example()));
}

TEST_CASE("links and searches have tags that the first release skips") {
  Record record;
  record.links = {{"r", "p", "t"}};
  record.searches = {{{"PATH", "n"}, "D"}};
  CHECK(hex(encode(record))
            .starts_with("0b09010172020170030174"
                         "0c0c01045041544802016e030144"));
  CHECK(encode(decode(encode(record)).value_or(Record{})) == encode(record));
}

TEST_CASE("a later field is skipped, unless it is marked as a condition") {
  const auto bytes = encode(example());
  CHECK(encode(decode(bytes + FieldWriter().text(127, "new").take()).value_or(Record{})) == bytes);
  CHECK(!decode(bytes + FieldWriter().text(128, "new").take()));
  CHECK(!decode(bytes.substr(0, bytes.size() - 1)));
}

TEST_CASE_FIXTURE(Sandbox, "a key is pinned, so that an upgrade keeps the cache") {
  const auto entry =
      only_entry(context({{"plugin_path", FAKES_DIR}})
                     .build({.sources = {{"a.echo", "text"}}, .settings = {{"defines", "A=1"}}}));
  CHECK(entry.key == "57155266b768b4c1ba27d45ab757bc13b51b0e500898223bb02e5a97e17347ea");
}

}  // namespace hawk::test
