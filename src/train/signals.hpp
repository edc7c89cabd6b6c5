#pragma once

namespace tickgraph::detail {

/// While any lives, a first SIGINT or SIGTERM is noted instead of ending the process. A second acts
/// as it would without us, and one that the program ignores stays ignored. The last one's end puts
/// the program's own handlers back.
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
