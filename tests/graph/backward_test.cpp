#include "graph/fixture.hpp"
#include "tickgraph/graph/check_gradient.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

namespace {

/// Its backward is too large by a factor.
template <class T>
struct Miscounted : Scale<T> {
  T factor = 1;

  void backward(Backward<T>& c) const {
    Scale<T>::backward(c);
    c.grad(this->gain)[0] *= factor;
  }
};

}  // namespace

TEST_CASE_FIXTURE(WithInput, "a branch that misses the loss does not run, and gets zeros") {
  const Scale used;
  const Scale aside;
  const auto loss = used(x);
  const auto other = aside(x);
  g.backward(other);
  CHECK(aside.gain.grad_view()[0] == 2);
  x.set(3);
  g.backward(loss);
  CHECK_FALSE(other.valid());
  CHECK(used.gain.grad_view()[0] == 3);
  CHECK(aside.gain.grad_view()[0] == 0);
}

TEST_CASE_FIXTURE(WithInput, "backward overwrites unless it is told to accumulate") {
  const Scale scale;
  const auto loss = scale(x);
  x.track_gradient();
  g.backward(loss);
  g.backward(loss);
  CHECK(scale.gain.grad_view()[0] == 2);
  g.backward(loss, {.accumulate = true});
  CHECK(scale.gain.grad_view()[0] == 4);
  CHECK(x.grad_view()[0] == 2);
}

TEST_CASE_FIXTURE(WithInput, "an input that a storing module reads twice gets both gradients") {
  x.track_gradient();
  const auto twice = Plus()(x, x);
  twice.track_gradient();
  g.backward(Plus()(twice, x, twice));
  CHECK(twice.grad_view()[0] == 2);
  CHECK(x.grad_view()[0] == 5);
}

TEST_CASE_FIXTURE(WithInput, "an output that misses the loss has a zero gradient") {
  x.track_gradient();
  const auto [sine, cosine] = SinCos()(x);
  g.backward(sine);
  CHECK(x.grad_view()[0] == std::cos(2.0));
  g.backward(cosine);
  CHECK(x.grad_view()[0] == -std::sin(2.0));
}

TEST_CASE_FIXTURE(WithInput, "a parameter's gradient sums its uses in modules and as a Var") {
  const Scale scale;
  const auto y = scale(x);
  const auto gain = g.parameter(scale.gain);
  gain.set(3);
  const auto loss = Plus()(y, scale(gain));  // 2 g + g^2
  g.backward(loss);
  CHECK(loss.item() == 15);
  CHECK(gain.grad_view()[0] == 8);
  CHECK(g.parameters().size() == 1);
}

TEST_CASE_FIXTURE(WithInput, "an output of several numbers needs a seed of its shape") {
  const auto w = g.parameter("w", {1, 2});
  const auto y = Plus()(w, w);
  g.backward(y, {3, 4});
  CHECK(list(w.grad_view()) == Numbers{6, 8});
  check_error([&] { g.backward(y); }, {"one number", "[2]", "seed"});
  check_error([&] { g.backward(y, {1, 2, 3}); }, {"seed", "[2]", "[3]"});
  g.backward(y, w.grad_view());
  CHECK(list(w.grad_view()) == Numbers{12, 16});
}

TEST_CASE_FIXTURE(WithInput, "a module without backward is named only if a gradient must pass") {
  const Scale before;
  const Scale after;
  const auto loss = after(Hook().named("opaque")(before(x)));
  before.gain.freeze();
  g.backward(loss);
  CHECK(after.gain.grad_view()[0] == 2);
  before.gain.unfreeze();
  check_error([&] { g.backward(loss); }, {"Hook 'opaque'", "no backward"});
  CHECK(after.gain.grad_view()[0] == 2);
  check_error([&] { x.grad_view(); }, {"input 'x'", "track_gradient"});
}

TEST_CASE_FIXTURE(WithInput, "gradients stop at a delay") {
  const Scale scale;
  const auto h = g.delay({1});
  h.feed(scale(x));
  g.tick();
  g.backward(Scale().named("after")(h));
  CHECK(scale.gain.grad_view()[0] == 0);
  CHECK(g.parameter("after.gain").grad_view()[0] == 2);
}

TEST_CASE_TEMPLATE("check_gradient catches a wrong derivative", T, float, double) {
  for (const T factor : {T{1}, T{1.05}, T{-1}, std::numeric_limits<T>::quiet_NaN()}) {
    const Graph<T> g;
    const auto x = g.input("x", {3});
    x.set({1, -2, 4});
    Miscounted<T> module;
    module.factor = factor;
    const auto y = g.apply(AnyModule<T>(module).named("m"), {Scale<T>()(x)})[0];
    const GradientCheck check = check_gradient(g, y);
    CHECK_MESSAGE(check.ok == (factor == 1), check);
    if (!check.ok) CHECK(check.where == "m.gain[0]");
    CHECK(module.gain.view()[0] == 1);
  }
}

TEST_CASE_FIXTURE(WithInput, "check_gradient holds noise and statistics still") {
  check_error([&] { check_gradient(g, x); }, {"no unfrozen parameter"});
  g.set_training(true);
  const Tally tally;
  const auto loss = Plus()(Jitter()(Scale()(x)), tally(x));
  CHECK(check_gradient(g, loss).ok);
  CHECK(tally.total.view()[0] == 0);
}
