#include "cli/run/log.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <utility>

#include "cli/text.hpp"
#include "core/report.hpp"

namespace tickgraph::cli {
namespace {

bool error_is_terminal() {
  const char* kind = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_width() {
  winsize size{};
  const bool known = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : 80;
}

std::string time_of_day() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&now, &parts))};
}

}  // namespace

Log::Log(bool shown) : shown_(shown), on_terminal_(shown && error_is_terminal()) {}

void Log::open(const std::filesystem::path& file) {
  file_.open(file, std::ios::app);
  if (!file_) throw Error(file.string(), ": cannot write the file");
  file_ << std::exchange(waiting_, {}) << std::flush;
}

void Log::say(const std::string& line) {
  note(line);
  clear_bar();
  if (shown_) tell(detail::printable(line));
}

void Log::note(const std::string& line) {
  waiting_ += time_of_day() + ' ' + detail::printable(line) + '\n';
  if (file_.is_open()) file_ << std::exchange(waiting_, {}) << std::flush;
}

void Log::show(const train::Progress& progress) {
  if (!on_terminal_) return;
  if (progress.epoch != first_.epoch) {
    first_ = progress;
    since_first_.lap();
  }
  if (bar_drawn_ && since_drawn_.seconds() < 0.1 && progress.batch < progress.batches) return;
  since_drawn_.lap();
  constexpr std::size_t width = 24;
  const std::size_t done = width * progress.batch / progress.batches;
  std::string bar = detail::join("epoch ", progress.epoch, " [", std::string(done, '#'),
                                 std::string(width - done, '.'), "] ", progress.batch, '/',
                                 progress.batches, "  loss ", rounded(progress.loss));
  if (progress.batch > first_.batch) {
    const double each = since_first_.seconds() / static_cast<double>(progress.batch - first_.batch);
    const double left = each * static_cast<double>(progress.batches - progress.batch);
    bar += "  " + detail::fixed(left, 0) + " s left";
  }
  std::cerr << '\r' + bar.substr(0, terminal_width() - 1) + "\x1B[K";
  bar_drawn_ = true;
}

void Log::clear_bar() {
  if (bar_drawn_) std::cerr << "\r\x1B[K";
  bar_drawn_ = false;
}

}  // namespace tickgraph::cli
