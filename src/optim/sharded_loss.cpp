#include <algorithm>
#include <utility>

#include "optim/loss.hpp"
#include "optim/ranks.hpp"

namespace tickgraph::detail {
namespace {

class ShardedLoss final : public Loss {
 public:
  ShardedLoss(std::unique_ptr<Loss> part, std::shared_ptr<Communicator> ranks, bool summed)
      : part_(std::move(part)), ranks_(std::move(ranks)), sums_(part_->size() + 1) {
    // One sum spreads rank 0's point, and counts the samples.
    const auto own = static_cast<double>(std::max<std::size_t>(part_->sample_count(), 1));
    sums_[0] = own;
    if (ranks_->rank() == 0) part_->read(sums_.data() + 1);
    ranks_->sum(sums_);
    part_->write(sums_.data() + 1);
    share_ = summed ? 1 : own / sums_[0];
    if (part_->sample_count() != 0) sample_count_ = static_cast<std::size_t>(sums_[0]);
  }

  std::size_t size() const override { return part_->size(); }
  const std::vector<Objective::Entry>& layout() const override { return part_->layout(); }
  std::size_t sample_count() const override { return sample_count_; }
  double epsilon() const override { return part_->epsilon(); }
  const Box& bounds() const override { return part_->bounds(); }
  const Box& constraint_bounds() const override { return part_->constraint_bounds(); }
  std::uint64_t version() override { return part_->version(); }
  void read(double* point) const override { part_->read(point); }
  void write(const double* point) override { part_->write(point); }

  double evaluate(Rows rows, const double* point, double* gradient) override {
    if (!rows.empty()) refuse("has no batches");
    const std::span<double> sums = std::span(sums_).first(gradient == nullptr ? 1 : sums_.size());
    sums[0] = as_one_of(ranks_.get(), [&] {
      return part_->evaluate({}, point, gradient == nullptr ? nullptr : sums.data() + 1);
    });
    for (double& sum : sums) sum *= share_;
    ranks_->sum(sums);
    if (gradient != nullptr) std::ranges::copy(sums.subspan(1), gradient);
    return sums[0];
  }

  // No constraint reads the samples, so every rank has them whole.
  void constraints(const double* point, double* values, double* jacobian) override {
    as_one_of(ranks_.get(), [&] { part_->constraints(point, values, jacobian); });
  }

  void curvature(const double* point, double factor, const double* multipliers, const double* v,
                 double* out) override {
    as_one_of(ranks_.get(), [&] {
      part_->curvature(point, factor * share_, ranks_->rank() == 0 ? multipliers : nullptr, v, out);
    });
    ranks_->sum(std::span(out, v == nullptr ? size() * size() : size()));
  }

  std::unique_ptr<Loss> clone() const override { refuse("cannot be cloned"); }
  std::size_t residual_count() override { refuse("has no list of residuals"); }
  double residuals(const double* /*point*/, std::span<double> /*residuals*/,
                   double* /*jacobian*/) override {
    refuse("has no list of residuals");
  }

 private:
  [[noreturn]] static void refuse(const char* what) {
    throw Error("Objective: one that is sharded over ranks ", what);
  }

  std::unique_ptr<Loss> part_;
  std::shared_ptr<Communicator> ranks_;
  std::vector<double> sums_;  ///< The value, then the gradient.
  double share_ = 1;
  std::size_t sample_count_ = 0;
};

}  // namespace

std::unique_ptr<Loss> shard_loss(std::unique_ptr<Loss> part, std::shared_ptr<Communicator> ranks,
                                 bool summed) {
  return std::make_unique<ShardedLoss>(std::move(part), std::move(ranks), summed);
}

}  // namespace tickgraph::detail
