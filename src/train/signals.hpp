#pragma once

namespace tickgraph::detail {

/// While any lives, SIGINT and SIGTERM are noted instead of ending the process. The last one's end
/// puts the program's own handlers back.
class SignalWatch {
 public:
  SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  /// The last signal since this began or was last asked, or 0.
  int take();

 private:
  unsigned seen_;
};

}  // namespace tickgraph::detail
