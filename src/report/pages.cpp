#include "pages.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "t4p/report/run_report.hpp"
#include "t4p/util/error.hpp"
#include "t4p/util/hash.hpp"
#include "t4p/util/time.hpp"
#include "t4p/util/url.hpp"

namespace t4p::report {
namespace {

using nlohmann::json;

// Renders a file that `build` wrote. Nothing if there is none.
std::string render_json_file(const fs::path& file, const std::function<std::string(const json&)>& renderer) {
  try {
    return fs::exists(file) ? renderer(json::parse(read_file(file))) : "";
  } catch (const json::exception&) {
    throw Error(ExitCode::bad_input, "this file is damaged", "remove it, or run the build again", {file});
  }
}

std::string render_checks(const json& manifest) {
  std::string text;
  const std::string prefix = manifest.at("recipe").at("name").get<std::string>() + "/";
  for (const auto& step : manifest.at("steps")) {
    const std::string note = html_escape(step.value("note", ""));
    if (!step.value("id", "").starts_with(prefix)) continue;
    if (step.contains("checks")) {
      text +=
          fmt::format(R"(<div title="{}">Audit: {} checks, no finding</div><small>{}</small>)",
                      html_escape(join(step["checks"].get<Strings>(), ", ")), step["checks"].size(), note);
    } else if (step == manifest["steps"].back()) {
      const auto& target = manifest.at("target");
      text += fmt::format("<div>On the {}{}: {}</div>",
                          target.value("emulated_as", "").empty() ? "" : "emulated ",
                          html_escape(target.value("cpu", "")), note);
    }
  }
  return text;
}

std::string render_timeline(const json& timeline) {
  double end = 0.001;
  for (const auto& step : timeline.at("steps"))
    end = std::max(end, step.value("start", 0.0) + step.value("seconds", 0.0));
  std::string text = fmt::format("<h2>Steps</h2><p>{}, from {}</p><table>", format_duration(end),
                                 html_escape(timeline.value("started", "")));
  for (const auto& step : timeline.at("steps")) {
    const double seconds = step.value("seconds", 0.0);
    const std::string bar = fmt::format(R"(<i style="margin-left:{:.2f}%;width:{:.2f}%"></i>)",
                                        100 * step.value("start", 0.0) / end, 100 * seconds / end);
    text += fmt::format(R"(<tr><td>{}<td class="amount">{}<td class="track">{}<td><small>{}</small>)",
                        html_escape(step.value("id", "")),
                        seconds > 0 ? format_duration(seconds) : html_escape(step.value("status", "")),
                        seconds > 0 ? bar : "", html_escape(step.value("note", "")));
  }
  return text + "</table>";
}

}  // namespace

std::string render_link(const std::string& target, const std::string& text, const StringMap& attributes) {
  std::string tag = "<a href=\"" + html_escape(target) + "\"";
  for (const auto& [name, value] : attributes) tag += fmt::format(R"( {}="{}")", name, html_escape(value));
  return tag + ">" + html_escape(text) + "</a>";
}

std::string render_page(const std::string& title, const std::string& body) {
  static const std::string style = read_file(get_share_directory() / "data/site.css");
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="pypi:repository-version" content="1.0"><title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
{2}
</html>
)",
                     html_escape(title), style, body);
}

std::string render_build_page(const fs::path& directory, const std::vector<fs::path>& wheels) {
  std::string body = "<p>To install, give pip " + render_link("simple/", "this index") +
                     " as its <code>--extra-index-url</code>.</p><table>";
  bool has_mismatch = false;
  for (const auto& wheel : wheels) {
    const std::string url = url_encode(wheel.filename().string());
    bool matches_manifest = false;
    const std::string checks = render_json_file(wheel.string() + manifest_suffix, [&](const json& manifest) {
      matches_manifest =
          manifest.at("sha256") == sha256_file(wheel) && manifest.at("file") == wheel.filename().string();
      if (matches_manifest) return render_checks(manifest);
      has_mismatch = true;
      spdlog::warn("{} does not match its manifest, so the page lists it as not checked", wheel.string());
      return std::string("Not checked: the wheel does not match its manifest");
    });
    body += fmt::format(R"(<tr><td>{}<td class="amount">{}<td>{}<td>{})", render_link(url, wheel.filename()),
                        format_size(fs::file_size(wheel)), checks.empty() ? "Not from t4p" : checks,
                        matches_manifest ? render_link(url + manifest_suffix, "manifest") : "");
  }
  body += "</table>";
  // The timeline says that tests passed, which may be false for a wheel that has changed.
  if (!has_mismatch) body += render_json_file(directory / timeline_file, render_timeline);
  return render_page(directory.filename(), body);
}

}  // namespace t4p::report
