#include "cli/run/report.hpp"

#include <algorithm>
#include <functional>

#include "cli/run/chart.hpp"
#include "cli/text.hpp"
#include "core/report.hpp"
#include "tickgraph/core/error.hpp"

namespace tickgraph::cli {
namespace {

using detail::html;
using detail::join;

constexpr auto page_style = R"(
:root { color-scheme: light dark; --ink: #1c2128; --paper: #fff; --faint: #59636e; --line: #d8dee4; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6edf3; --paper: #12161c; --faint: #9ba6b2; --line: #343c46; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid var(--line); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1.5rem; }
dt, small, p { color: var(--faint); }
dd, figure { margin: 0; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr));
          gap: 1.5rem; }
figcaption span { margin-left: .8rem; font-size: .85rem; white-space: nowrap; }
figcaption i { display: inline-block; width: 1em; margin: 0 .3em .25em 0; border-top: 3px solid; }
text { font-size: 12px; fill: var(--faint); }
.grid { stroke: var(--line); }
.mark { stroke: var(--faint); stroke-dasharray: 4 4; }
.curve { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; }
circle { fill: currentColor; }
.c0 { color: #2f7fd1; } .c1 { color: #e07b00; } .c2 { color: #1a9e77; } .c3 { color: #9467bd; }
.wide, pre { overflow-x: auto; }
pre { font-size: 13px; }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
td, th { padding: .25rem .6rem; text-align: right; border-bottom: 1px solid var(--line); }
th { font-weight: 600; vertical-align: bottom; }
.best { font-weight: bold; background: #2f7fd122; }
.none { color: var(--line); }
)";

std::string element(const std::string& tag, std::string_view text) {
  return join('<', tag, '>', html(text), "</", tag, '>');
}

std::string table(const std::string& rows) {
  return "<div class=wide><table>\n" + rows + "</table></div>\n";
}

/// One chart for each quantity, with a curve for each data set.
std::string charts(const train::History& history, std::optional<std::size_t> best) {
  const std::vector<std::string> sets{"train", "validation", "test"};
  std::vector<std::pair<std::string, std::vector<Curve>>> groups;
  for (const std::string& channel : history.channels()) {
    if (channel == "seconds") continue;
    const std::size_t dot = channel.find('.');
    Curve curve{channel.substr(0, dot), 0, {}};
    curve.colour = static_cast<std::size_t>(std::ranges::find(sets, curve.name) - sets.begin());
    for (std::size_t epoch = 0; epoch < history.size(); ++epoch) {
      curve.values.push_back(history.at(epoch, channel));
    }
    const bool steady =
        std::ranges::adjacent_find(curve.values, std::not_equal_to()) == curve.values.end();
    if (channel == "learning_rate" && steady) continue;
    const std::string title = channel == "batch_loss" ? "loss" : channel.substr(dot + 1);
    auto group = std::ranges::find(groups, title, [](const auto& pair) { return pair.first; });
    if (group == groups.end()) group = groups.insert(group, {title, {}});
    group->second.push_back(std::move(curve));
  }
  std::string figures;
  for (const auto& [title, curves] : groups) figures += chart(title, curves, best);
  return join("<div class=charts>\n", figures, "</div>\n",
              best ? "<p>The dashed line marks the best epoch.</p>\n" : "");
}

std::string epoch_table(const train::History& history, std::optional<std::size_t> best) {
  std::string rows = "<tr><th>epoch</th>";
  for (const std::string& channel : history.channels()) {
    const std::size_t name = channel.find('.') + 1;
    rows +=
        join("<th>", html(channel.substr(0, name)), "<wbr>", html(channel.substr(name)), "</th>");
  }
  rows += "</tr>\n";
  for (std::size_t epoch = 0; epoch < history.size(); ++epoch) {
    constexpr std::size_t most_rows = 21;
    if (history.size() > most_rows && epoch != 0 && epoch != best && epoch + 1 != history.size()) {
      continue;
    }
    rows += join(epoch == best ? "<tr class=best>" : "<tr>", "<td>", epoch, "</td>");
    for (const double value : history.row(epoch)) rows += element("td", rounded(value));
    rows += "</tr>\n";
  }
  return table(rows);
}

std::string confusion_row(const Confusion& confusion, std::size_t truth) {
  std::vector<double> counts;
  double total = 0;
  for (std::size_t predicted = 0; predicted < confusion.classes.size(); ++predicted) {
    const auto found = confusion.counts.find({truth, predicted});
    counts.push_back(found == confusion.counts.end() ? 0 : static_cast<double>(found->second));
    total += counts.back();
  }
  std::string row = "<tr>" + element("th", confusion.classes[truth]);
  for (std::size_t predicted = 0; predicted < counts.size(); ++predicted) {
    const double count = counts[predicted];
    row += count == 0 ? "<td class=none>"
                      : join("<td style='background: rgba(",
                             predicted == truth ? "47, 127, 209, " : "224, 123, 0, ",
                             detail::fixed(0.06 + 0.6 * count / total, 2), ")'>");
    row += detail::fixed(count, 0) + "</td>";
  }
  const std::string recall = total > 0 ? detail::fixed(100 * counts[truth] / total, 1) + '%' : "-";
  return row + element("td", recall) + "</tr>\n";
}

std::string commonest_errors(const Confusion& confusion, std::size_t most) {
  std::multimap<std::size_t, std::pair<std::size_t, std::size_t>, std::greater<>> errors;
  for (const auto& [pair, count] : confusion.counts) {
    if (pair.first != pair.second) errors.emplace(count, pair);
  }
  std::string rows = "<tr><th>true</th><th>predicted</th><th>count</th></tr>\n";
  for (const auto& [count, pair] : errors) {
    if (most-- == 0) break;
    rows += join("<tr>", element("td", confusion.classes[pair.first]),
                 element("td", confusion.classes[pair.second]), "<td>", count, "</td></tr>\n");
  }
  return table(rows);
}

std::string confusion_section(const Confusion& confusion) {
  constexpr std::size_t most_classes = 50;
  const std::string start = "<h2>Confusion matrix</h2>\n<p>" + html(confusion.caption);
  if (confusion.classes.size() > most_classes) {
    return start + " There are too many classes to draw, so these are the commonest errors.</p>\n" +
           commonest_errors(confusion, most_classes);
  }
  std::string rows = "<tr><td></td>";
  for (const std::string& name : confusion.classes) rows += element("th", name);
  rows += "<th>recall</th></tr>\n";
  for (std::size_t truth = 0; truth < confusion.classes.size(); ++truth) {
    rows += confusion_row(confusion, truth);
  }
  return start + " Rows are the true classes, and columns the predicted.</p>\n" + table(rows);
}

}  // namespace

std::string Report::to_html() const {
  std::string page = join(
      "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content='width=device-width, initial-scale=1'>\n",
      element("title", title), "\n<style>", page_style, "</style>\n", element("h1", title),
      "\n<dl>\n");
  for (const auto& [name, value] : facts) page += element("dt", name) + element("dd", value) + '\n';
  page += "</dl>\n<h2>Learning curves</h2>\n" + charts(history, best_epoch);
  page += "<h2>Epochs</h2>\n" + epoch_table(history, best_epoch);
  if (confusion) page += confusion_section(*confusion);
  return join(page, "<h2>Model</h2>\n", element("pre", model), "\n<h2>Settings</h2>\n",
              element("pre", settings), "\n</html>\n");
}

}  // namespace tickgraph::cli
