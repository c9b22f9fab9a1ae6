#include "t4p/util/redaction.hpp"

#include "t4p/util/url.hpp"
#include "testing.hpp"

namespace t4p {

TEST_CASE("a URL's credentials are found whatever the password contains") {
  const std::string password = GENERATE("plain", "a/b", "a@b", "a@b/c", "12/34", "a#b?c", "a:b");
  const std::string host = GENERATE("example.org", "127.0.0.1:8080", "localhost");
  const std::string url = "https://me:" + password + "@" + host + "/pkg@1.0";
  CHECK(strip_credentials(url) == "https://" + host + "/pkg@1.0");
  CHECK(redact("get " + url + " now") == "get https://***@" + host + "/pkg@1.0 now");
  CHECK(url_decode(find_credentials(encode_credentials(url))) == "me:" + password);
}

TEST_CASE("a URL without credentials stays as it is") {
  const std::string url = GENERATE("https://example.org/a@b", "http://mirror:8080/a@b", "http://mirror/a@b",
                                   "file:///a@b", "http://[::1]:80/a@b");
  CHECK(redact(url) == url);
  CHECK(encode_credentials(url) == url);
}

TEST_CASE("encoding credentials leaves existing escapes alone") {
  CHECK(encode_credentials("https://me:a%2Fb/c%@example.org") == "https://me:a%2Fb%2Fc%25@example.org");
}

TEST_CASE("a URL's query is masked") {
  CHECK(redact("cannot fetch https://example.org/a.tgz?sig=1&x=2: 404") ==
        "cannot fetch https://example.org/a.tgz?***: 404");
  CHECK(get_public_url("https://me:pw@example.org/a.tgz?sig=1") == "https://example.org/a.tgz");
}

TEST_CASE("secret-looking names are recognized in any letter case") {
  for (const char* name : {"API_TOKEN", "npm_config_password", "AuthToken", "aws_secret_access_key",
                           "DEPLOY_KEY", "--password", "ApiKey"})
    CHECK(is_secret_name(name));
  for (const char* name : {"CC", "GIT_AUTHOR_NAME", "TOKENIZERS_PARALLELISM", "MONKEY"})
    CHECK_FALSE(is_secret_name(name));
}

TEST_CASE("the value assigned to a secret-looking name is masked") {
  CHECK(redact("GH_TOKEN=abc make CC=gcc --password='a b' X_TOKEN=$Y") ==
        "GH_TOKEN=*** make CC=gcc --password='***' X_TOKEN=$Y");
}

TEST_CASE("a registered secret is masked line by line") {
  register_secret("first-secret-line\nsecond-secret-line");
  CHECK(redact("xsecond-secret-linex") == "x***x");
}

TEST_CASE("a short value is masked only as a whole word") {
  CHECK(mask_values("python3 --level 3", {"3"}) == "python3 --level ***");
}

}  // namespace t4p
