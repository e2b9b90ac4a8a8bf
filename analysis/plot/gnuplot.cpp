#include "analysis/plot/gnuplot.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "analysis/plot/script.hpp"
#include "frameworks/io/binary_file.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::plot {
namespace {

constexpr std::string_view signature = "fieldwalk plot";

struct ScratchFolder {
  ScratchFolder() {
    std::string name = (std::filesystem::temp_directory_path() / "fieldwalk-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + name);
    path = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path;
};

/// Each terminal has its own units. These scales make a size of 9 mean 9 points in all of them.
std::string terminal_for(const std::string& extension, const Figure& figure, double dots_per_inch,
                         std::size_t frames) {
  const double width = figure.width, height = figure.height + (figure.title.empty() ? 0 : title_room);
  const double scale = extension == ".svg" ? 4.0 / 3 : dots_per_inch / 72;
  const std::string size = fmt::format("size {:.0f},{:.0f}", width * scale, height * scale);
  if (extension == ".pdf")
    return fmt::format("pdfcairo size {:.3f}in,{:.3f}in fontscale 0.75 linewidth 1 pointscale 0.7",
                       width / 72, height / 72);
  if (extension == ".svg")
    return fmt::format("svg {} dynamic fontscale {:.3f} linewidth {:.3f}", size, scale, scale);
  if (width * height * scale * scale > 2e8)
    throw InputError("the figure would have over 2e8 pixels; lower --dpi");
  const std::string strokes = fmt::format("{} fontscale {:.3f} linewidth {:.3f}", size, 0.75 * scale, scale);
  if (extension == ".png")
    return fmt::format("pngcairo {} pointscale {:.3f} dashlength {:.3f}", strokes, 0.8 * scale, 0.35 * scale);
  return fmt::format("gif truecolor notransparent animate delay {} {}",
                     std::clamp<std::size_t>(500 / frames, 5, 60), strokes);
}

/// Runs the file "script" in `folder`, without a shell or the user's settings, and returns what it drew.
std::string run_gnuplot(const std::filesystem::path& folder) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "log", O_WRONLY | O_CREAT, 0600);
  std::array<std::string, 3> words{"gnuplot", "--default-settings", "script"};
  const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, "gnuplot", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::runtime_error(fmt::format("cannot start gnuplot ({}); on Debian: apt-get install gnuplot-nox",
                                         std::strerror(error)));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status != 0) {
    const std::string log = io::BinaryFile(folder / "log").read_all();
    throw std::runtime_error("gnuplot failed: " +
                             log.substr(log.size() - std::min<std::size_t>(log.size(), 300)));
  }
  return io::BinaryFile(folder / "figure").read_all();
}

/// Puts the signature near the end, as the format's kind of comment.
void sign(std::string& bytes, const std::string& extension) {
  using namespace std::string_literals;
  const std::string mark(signature);
  if (extension == ".png")
    bytes.insert(bytes.size() - 12, "\0\0\0\x17tEXtSoftware\0"s + mark + /*CRC*/ "\x35\x06\x7d\xfd"s);
  if (extension == ".gif") bytes.insert(bytes.size() - 1, "\x21\xfe\x0e" + mark + '\0');
  if (extension == ".svg") bytes += "<!-- " + mark + " -->\n";
  if (extension == ".pdf") bytes += "% " + mark + "\n%%EOF\n";
}

}  // namespace

void render(std::size_t frames, const std::function<Figure(std::size_t)>& figure, const io::NewFile& file,
            double dots_per_inch) {
  const std::string extension = io::extension_of(file.path());
  if (extension != ".png" && extension != ".svg" && extension != ".pdf" && extension != ".gif")
    throw InputError({file.path().string()}, "plot writes .png, .svg, .pdf or, for an animation, .gif");
  const ScratchFolder folder;
  std::ofstream script(folder.path / "script");
  for (std::size_t frame = 0; frame < frames; ++frame) {
    const Figure page = figure(frame);
    if (frame == 0) {
      script
          << "set encoding utf8\nset terminal " << terminal_for(extension, page, dots_per_inch, frames)
          << " enhanced font 'DejaVu Sans,9' background '#ffffff'\nset output 'figure'\nset minussign\n"
             "set border lw 0.6\nset tics front font ',8'\nset ytics offset 0.4,0\nset cbtics offset -0.5,0\n"
             "set key samplen 1.5 font ',8'\nset samples 2\n";
    }
    script << page_script(page, folder.path, frame);
  }
  if (!(script << "unset output\n").flush())
    throw std::runtime_error("cannot write in " + folder.path.string());
  std::string bytes = run_gnuplot(folder.path);
  sign(bytes, extension);
  file.write(bytes);
}

bool is_own_figure(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const io::BinaryFile file(path);
  std::string end(std::min<std::size_t>(file.size(), 40), '\0');
  file.read(file.size() - end.size(), std::as_writable_bytes(std::span(end)));
  return end.find(signature) != std::string::npos;
}

}  // namespace fieldwalk::plot
