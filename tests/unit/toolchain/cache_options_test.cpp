#include "t4p/remote/remote.hpp"
#include "testing.hpp"

using namespace t4p;

TEST_CASE("a cache password may contain reserved characters") {
  const std::string password = GENERATE("a/b", "a@b", "a:b", "a#b?c", "a|b c", "a://b", "100%");
  const auto cache = remote::parse_cache("http://user:" + password + "@[::1]:8080/objects/");
  CHECK(Strings{cache.user, cache.password, cache.host, cache.port, cache.path} ==
        Strings{"user", password, "::1", "8080", "/objects"});
}

TEST_CASE("a Redis URL's only credential is the password") {
  const auto cache = remote::parse_cache(GENERATE("redis://secret@cache", "redis://:secret@cache"));
  CHECK(Strings{cache.user, cache.password, cache.port} == Strings{"", "secret", "6379"});
}

TEST_CASE("a cache directory may contain a colon after its first slash") {
  CHECK(remote::parse_cache("./cache:6379").directory.filename() == "cache:6379");
  CHECK(remote::parse_cache("file:///a%20b/c@d:1").directory == "/a b/c@d:1");
}

TEST_CASE("masking overwrites the cache credentials and preserves the argument") {
  std::string program = "t4p";
  std::string option = "--cache=redis://:a/b@cache";
  std::array argv{program.data(), option.data()};
  remote::mask_cache_credentials(argv);
  CHECK(option == "--cache=redis://****@cache");
  CHECK(std::string(argv[1]) == "--cache=redis://:a/b@cache");
  std::free(argv[1]);
}
