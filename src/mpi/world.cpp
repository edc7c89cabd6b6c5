#include "tickgraph/mpi/world.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "tickgraph/core/error.hpp"

namespace tickgraph::mpi {
namespace {

void check(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw Error(call, " failed: ", std::string_view(text.data(), static_cast<std::size_t>(length)));
}

bool finalized() {
  int flag = 0;
  MPI_Finalized(&flag);
  return flag != 0;
}

/// MPI counts in `int`, so a large array goes in parts.
template <class Value, class Send>
void in_parts(std::span<Value> values, const Send& send) {
  constexpr std::size_t most = std::size_t{1} << 28U;
  for (std::size_t first = 0; first < values.size(); first += most) {
    send(values.data() + first, static_cast<int>(std::min(most, values.size() - first)));
  }
}

/// Each collective starts with a meeting at which every rank says what it has come for. One that
/// has failed or is leaving comes too, so the others learn of it wherever they would have waited.
class World final : public Communicator {
 public:
  World() {
    if (finalized()) throw Error("mpi::world: MPI has been finalized, and cannot start again");
    int initialized = 0;
    MPI_Initialized(&initialized);
    finalizes_ = initialized == 0;
    int provided = 0;
    if (finalizes_) {
      check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
    }
    // A copy keeps our messages apart from the program's own.
    check(MPI_Comm_dup(MPI_COMM_WORLD, &ranks_), "MPI_Comm_dup");
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(ranks_, &rank_);
    MPI_Comm_size(ranks_, &size_);
  }

  ~World() override {
    give_up(Trouble::left, "it ended while the others still needed it");
    if (finalized()) return;
    MPI_Comm_free(&ranks_);
    if (finalizes_) MPI_Finalize();
  }

  std::size_t rank() const override { return static_cast<std::size_t>(rank_); }
  std::size_t size() const override { return static_cast<std::size_t>(size_); }

  void sum(std::span<float> values) override { sum_as(values, MPI_FLOAT); }
  void sum(std::span<double> values) override { sum_as(values, MPI_DOUBLE); }

  void broadcast(std::string& bytes) override {
    meet(-1);
    send_from(0, bytes);
  }

  void fail(std::string_view reason) noexcept override { give_up(Trouble::failed, reason); }

 private:
  enum class Trouble : std::uint8_t { none, left, failed };

  template <class T>
  void sum_as(std::span<T> values, MPI_Datatype type) {
    meet(static_cast<std::int64_t>(values.size() * 16 + sizeof(T)));
    in_parts(values, [&](T* part, int count) {
      check(MPI_Allreduce(MPI_IN_PLACE, part, count, type, MPI_SUM, ranks_), "MPI_Allreduce");
    });
  }

  void send_from(int root, std::string& bytes) {
    std::uint64_t size = bytes.size();
    check(MPI_Bcast(&size, 1, MPI_UINT64_T, root, ranks_), "MPI_Bcast");
    bytes.resize(size);
    in_parts(std::span<char>(bytes), [&](char* part, int count) {
      check(MPI_Bcast(part, count, MPI_BYTE, root, ranks_), "MPI_Bcast");
    });
  }

  /// Throws unless all have come for the same `call`. The worst trouble of the lowest rank is told.
  void meet(std::int64_t call, Trouble trouble = Trouble::none, std::string_view reason = {}) {
    if (failure_.empty() && finalized()) failure_ = "MPI has been finalized";
    if (!failure_.empty()) throw Error(failure_);
    std::array<std::int64_t, 3> most{static_cast<std::int64_t>(trouble) * size_ + size_ - 1 - rank_,
                                     call, -call};
    check(MPI_Allreduce(MPI_IN_PLACE, most.data(), most.size(), MPI_INT64_T, MPI_MAX, ranks_),
          "MPI_Allreduce");
    if (most[0] >= size_) {
      const int troubled = size_ - 1 - static_cast<int>(most[0] % size_);
      std::string text(reason);
      send_from(troubled, text);
      failure_ = detail::join("rank ", troubled, " failed: ", text);
    } else if (most[1] != -most[2]) {
      failure_ = "the ranks must make the same calls with arrays of one size, but they differ";
    }
    if (!failure_.empty()) throw Error(failure_);
  }

  void give_up(Trouble trouble, std::string_view reason) noexcept {
    try {
      meet(0, trouble, reason);
    } catch (const std::exception&) {
      // A meeting with trouble always ends so, and `failure_` has the news.
    }
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  bool finalizes_ = false;
  std::string failure_;
};

}  // namespace

bool launched() {
  // Open MPI's launcher, any that speaks PMIx, and those of MPICH and Slurm.
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

std::shared_ptr<Communicator> world() { return std::make_shared<World>(); }

}  // namespace tickgraph::mpi
