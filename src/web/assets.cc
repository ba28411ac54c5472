#include "web/assets.h"

#pragma clang diagnostic ignored "-Wc23-extensions"

namespace inlet::web {
namespace {

constexpr unsigned char kPage[] = {
#embed "assets/index.html"
};
constexpr unsigned char kStyle[] = {
#embed "assets/style.css"
};
constexpr unsigned char kIcon[] = {
#embed "assets/icon.svg"
};
constexpr unsigned char kMain[] = {
#embed "assets/main.js"
};
constexpr unsigned char kCharts[] = {
#embed "assets/charts.js"
};
constexpr unsigned char kPanels[] = {
#embed "assets/panels.js"
};
constexpr unsigned char kText[] = {
#embed "assets/text.js"
};
constexpr unsigned char kGraph[] = {
#embed "assets/graph.js"
};
constexpr unsigned char kVerdict[] = {
#embed "assets/verdict.js"
};

template <size_t kSize>
std::string_view AsText(const unsigned char (&bytes)[kSize]) {
  return {reinterpret_cast<const char*>(bytes), kSize};
}

}  // namespace

std::span<const Asset> Assets() {
  static const Asset all[] = {
      {"/", "text/html", AsText(kPage)},
      {"/style.css", "text/css", AsText(kStyle)},
      {"/icon.svg", "image/svg+xml", AsText(kIcon)},
      {"/main.js", "text/javascript", AsText(kMain)},
      {"/charts.js", "text/javascript", AsText(kCharts)},
      {"/graph.js", "text/javascript", AsText(kGraph)},
      {"/panels.js", "text/javascript", AsText(kPanels)},
      {"/text.js", "text/javascript", AsText(kText)},
      {"/verdict.js", "text/javascript", AsText(kVerdict)},
  };
  return all;
}

}  // namespace inlet::web
