#include "t4p/store/store.hpp"

#include <thread>

#include "t4p/store/checkpoint_store.hpp"
#include "t4p/store/garbage_collector.hpp"
#include "t4p/store/lock_file.hpp"
#include "t4p/store/pin_store.hpp"
#include "testing.hpp"

namespace t4p::store {
namespace {

struct StoreFixture {
  Fd commit(const std::string& key, const std::string& content, const Strings& secrets = {}) const {
    const StepDirectory staging = checkpoints.create_staging_directory(key);
    write_file(staging.layer() / "file", content);
    return checkpoints.commit(key, staging, {.result = content}, secrets);
  }
  bool is_intact(const std::string& key) const {
    return checkpoints.is_intact(key, checkpoints.find(key).value());
  }
  fs::path get_file(const std::string& key) const { return checkpoints.get_directory(key).layer() / "file"; }

  TempDirectory home;
  Store store{home.path()};
  CheckpointStore checkpoints{store};
};

}  // namespace

TEST_CASE_METHOD(StoreFixture, "a checkpoint exists only after its commit") {
  checkpoints.create_staging_directory("key");
  CHECK_FALSE(checkpoints.find("key"));
  commit("key", "content");
  CHECK(checkpoints.find("key").value().result == "content");
  CHECK(is_intact("key"));
}

TEST_CASE_METHOD(StoreFixture, "a second commit leaves a checkpoint unchanged") {
  commit("key", "first");
  commit("key", "second");
  CHECK(read_file(get_file("key")) == "first");
}

TEST_CASE_METHOD(StoreFixture, "a record truncated at any length is a miss") {
  commit("key", "content");
  const fs::path record = checkpoints.get_directory("key").path / "record";
  const std::string text = read_file(record);
  for (size_t size = 0; size + 1 < text.size(); ++size) {
    write_file(record, text.substr(0, size));
    CHECK_FALSE(checkpoints.find("key"));
  }
}

TEST_CASE_METHOD(StoreFixture, "a missing file is damage") {
  commit("key", "content");
  fs::remove(get_file("key"));
  CHECK_FALSE(is_intact("key"));
}

TEST_CASE_METHOD(StoreFixture, "other content of the same size and time is damage") {
  commit("key", "content");
  REQUIRE(is_intact("key"));
  const auto time = fs::last_write_time(get_file("key"));
  const std::string content = GENERATE("content", "CONTENT");
  write_file(get_file("key"), content);
  fs::last_write_time(get_file("key"), time);
  CHECK(is_intact("key") == (content == "content"));
}

TEST_CASE_METHOD(StoreFixture, "content is hashed until the checkpoint is durable") {
  commit("key", "content");
  // A power failure changes content and leaves the inode's times. So does a wrong digest.
  const fs::path digests = checkpoints.get_directory("key").path / "digests";
  const auto time = fs::last_write_time(digests);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  write_file(digests, std::string(32, 'x'));
  fs::last_write_time(digests, time);
  CHECK_FALSE(is_intact("key"));
  checkpoints.make_durable({"key"});
  CHECK(is_intact("key"));
}

TEST_CASE_METHOD(StoreFixture, "a checkpoint that contains a secret is marked") {
  commit("leaking", "the hunter2 value", {"hunter2"});
  commit("clean", "another value", {"hunter2"});
  CHECK(checkpoints.find("leaking").value().contains_secret);
  CHECK_FALSE(checkpoints.find("clean").value().contains_secret);
}

TEST_CASE_METHOD(StoreFixture, "a size limit keeps pins and the checkpoints that they retain") {
  commit("index", "lists");
  commit("source", "files");
  PinStore(store).save("index request", {"release", "index", true});
  PinStore(store).save("git request", {"commit"});
  collect_garbage(store, {.size = 0});
  CHECK(checkpoints.find("index"));
  CHECK_FALSE(checkpoints.find("source"));
  CHECK(PinStore(store).find("git request").value().answer == "commit");
}

TEST_CASE_METHOD(StoreFixture, "a directory with other files is neither cleaned nor marked as a store") {
  write_file(store.path() / "logs/mine.log", "");
  CHECK_THROWS_WITH(collect_garbage(store, {.all = true}), says("is not a t4p store"));
  CHECK_THROWS_WITH(store.ensure_directory("logs"), says("is not a t4p store"));
  CHECK(list_directory(store.path()) == std::vector{store.path() / "logs"});
}

TEST_CASE_METHOD(StoreFixture, "the scratch directories of ended runs are removed") {
  const Fd lock = store.lock("run-live");
  for (const char* run : {"run-live", "run-dead"})
    write_file(store.ensure_directory("scratch") / run / "file", "");
  store.remove_stale_scratch();
  CHECK(list_directory(store.path() / "scratch") == std::vector{store.path() / "scratch/run-live"});
}

TEST_CASE("a merged lock file keeps the older pins that the new one lacks") {
  const auto entry = [](const char* name, const char* version) {
    return StringMap{{"Package", name}, {"Version", version}};
  };
  LockFile lock_file{.archives = {{"main", {"new", {entry("b", "2")}}}}, .commits = {{"a", "new"}}};
  lock_file.merge({.archives = {{"main", {"old", {entry("a", "1"), entry("b", "1")}}}},
                   .commits = {{"a", "old"}, {"b", "old"}}});
  CHECK(lock_file.commits == StringMap{{"a", "new"}, {"b", "old"}});
  CHECK(lock_file.archives["main"].packages == std::vector{entry("a", "1"), entry("b", "2")});
}

}  // namespace t4p::store
