#include "wheel_builder.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "t4p/util/process.hpp"
#include "t4p/wheel/record.hpp"

namespace t4p::wheel::test {
namespace {

Target make_target(const Arch& arch, const std::string& multiarch, const std::string& model,
                   const Strings& features, const Strings& cflags) {
  return {.arch = arch,
          .cpu = {.name = model, .llvm_model = model, .llvm_features = features},
          .python = "3.11",
          .multiarch = multiarch,
          .cflags = cflags};
}

}  // namespace

Target arm1176() {
  return make_target({"armv6l", 32}, "arm-linux-gnueabihf", "arm1176jzf-s", {},
                     {"-march=armv6", "-mfpu=vfp", "-marm"});
}

Target cortex_a7() {
  return make_target({"armv7l", 32}, "arm-linux-gnueabihf", "cortex-a7", {"+neon"},
                     {"-march=armv7-a", "-mthumb"});
}

Target cortex_a72() {
  return make_target({"aarch64", 64}, "aarch64-linux-gnu", "cortex-a72", {"-crypto", "-aes", "-sha2"}, {});
}

Target a64fx() {
  Target target = make_target({"aarch64", 64}, "aarch64-linux-gnu", "a64fx", {}, {});
  target.page_size = 65536;
  return target;
}

Target x86_64(const std::string& level) {
  return make_target({"x86_64", 64}, "x86_64-linux-gnu", level, {}, {});
}

void write_raw_zip(const fs::path& zip, const std::vector<RawEntry>& entries) {
  archive* writer = archive_write_new();
  archive_write_set_format_zip(writer);
  REQUIRE(archive_write_open_filename(writer, zip.c_str()) == ARCHIVE_OK);
  for (const auto& entry : entries) {
    archive_entry* header = archive_entry_new();
    archive_entry_set_pathname(header, entry.name.c_str());
    archive_entry_set_mode(header, entry.mode);
    archive_entry_set_size(header, S_ISLNK(entry.mode) ? 0 : std::ssize(entry.content));
    if (S_ISLNK(entry.mode)) archive_entry_set_symlink(header, entry.content.c_str());
    archive_write_header(writer, header);
    if (S_ISREG(entry.mode)) archive_write_data(writer, entry.content.data(), entry.content.size());
    archive_entry_free(header);
  }
  archive_write_free(writer);
}

std::vector<RawEntry> read_raw_zip(const fs::path& zip) {
  archive* reader = archive_read_new();
  archive_read_support_format_zip(reader);
  REQUIRE(archive_read_open_filename(reader, zip.c_str(), 1 << 16) == ARCHIVE_OK);
  std::vector<RawEntry> entries;
  for (archive_entry* header = nullptr; archive_read_next_header(reader, &header) == ARCHIVE_OK;) {
    std::string content(archive_entry_size(header), '\0');
    archive_read_data(reader, content.data(), content.size());
    entries.push_back({archive_entry_pathname(header), content, archive_entry_mode(header)});
  }
  archive_read_free(reader);
  return entries;
}

StringMap read_zip_members(const fs::path& zip) {
  StringMap files;
  for (const auto& entry : read_raw_zip(zip)) files[entry.name] = entry.content;
  return files;
}

WheelBuilder::WheelBuilder(Target build_target) : target(std::move(build_target)) {
  fs::create_directories(root);
}

std::string WheelBuilder::compile(const std::string& soname, const std::string& c_source,
                                  const Strings& flags) const {
  write_file(work_directory / "source.c", c_source);
  Strings command{"clang", "--target=" + target.multiarch, "-fuse-ld=lld", "-shared", "-nostdlib", "-fPIC",
                  "-O2"};
  append(command, target.cflags);
  append(command, {"-Wl,-soname," + soname, "-L" + work_directory.string(), "-o", work_directory / soname});
  append(command, flags);
  command.push_back(work_directory / "source.c");
  capture_output(command);
  return read_file(work_directory / soname);
}

std::string WheelBuilder::assemble(const std::string& source, const Strings& flags) const {
  Strings all{"-x", "assembler"};
  append(all, flags);
  const std::string macros = R"(
    .macro local name
      .type \name, %function
      \name:
    .endm
    .macro exported name
      .globl \name
      local \name
    .endm
    .macro done name
      .size \name, . - \name
    .endm
  )";
  const std::string hard_float = target.arch.bits == 32 ? ".eabi_attribute Tag_ABI_VFP_args, 1\n" : "";
  return compile("a.so", macros + hard_float + source + "\n", all);
}

std::vector<RawEntry> WheelBuilder::make_entries(const StringMap& files, const std::string& name) const {
  const std::string info = name + "-1.0.dist-info/";
  StringMap all = files;
  all.emplace(info + "METADATA",
              fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: 1.0\n\nAbout it.\n", name));
  all.emplace(info + "WHEEL",
              fmt::format("Wheel-Version: 1.0\nTag: cp311-cp311-linux_{}\n\n", target.arch.name));
  std::vector<RawEntry> list;
  std::vector<RecordRow> rows{{info + "RECORD"}};
  for (const auto& [path, content] : all) {
    Sha256 hash;
    rows.push_back({path, format_record_digest(hash.update(content)), std::to_string(content.size())});
    list.push_back({path, content});
  }
  list.push_back({info + "RECORD", format_record(rows)});
  return list;
}

fs::path WheelBuilder::make_wheel(const StringMap& files, const std::string& tags,
                                  const std::string& name) const {
  fs::path file = work_directory / fmt::format("{}-1.0-{}.whl", name,
                                               tags.empty() ? "cp311-cp311-linux_" + target.arch.name : tags);
  write_raw_zip(file, make_entries(files, name));
  return file;
}

fs::path WheelBuilder::install(const fs::path& path_in_root, const std::string& content) const {
  fs::path file = root / ("/usr/lib" / fs::path(target.multiarch) / path_in_root).relative_path();
  write_file(file, content);
  return file;
}

audit::AuditRequest WheelBuilder::make_audit_request(const fs::path& wheel_file) const {
  return {.wheel = wheel_file,
          .target = target,
          .temporary_directory = work_directory,
          .get_root = [this](auto&, auto&) { return root; }};
}

BundleRequest WheelBuilder::make_bundle_request(const fs::path& wheel_file) const {
  return {.wheel = wheel_file,
          .target = target,
          .root = root,
          .temporary_directory = work_directory,
          .output_directory = work_directory / "bundled"};
}

std::string WheelBuilder::get_findings(const audit::AuditRequest& request) {
  return audit::render_report({.findings = audit::audit_wheel(request).findings});
}

std::string WheelBuilder::run_readelf(const std::string& library, const std::string& option) const {
  write_file(work_directory / "inspected", library);
  return capture_output({"llvm-readelf", option, work_directory / "inspected"});
}

}  // namespace t4p::wheel::test
