#pragma once

#include <memory>
#include <optional>

#include "solvers/driver/driver.hpp"

namespace fieldwalk::driver {

/// A deck with its solver, and the device and result that they use, destroyed in a safe order.
class Job final : public Context {
 public:
  /// Reads the deck. `reopened` is the result, if this job resumes one.
  Job(const Registry& solvers, const DeckSource& source, const Options& options,
      std::optional<outputs::ResultFile> reopened = {});
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  compute::Device& device() override;
  /// "host" while the solver has asked for none.
  std::string device_name() const;
  double compile_seconds() const;
  double opening_seconds() const { return opening_seconds_; }
  std::vector<compute::KernelTime> profile() const;

  /// The solver's plan. Throws unless it fits the device and, beside the bytes `written`, the folder's disk.
  Plan plan(const std::filesystem::path& folder, std::size_t written = 0);

  const Options& options;

 private:
  std::optional<compute::Device> device_;
  double opening_seconds_ = 0;

 public:
  std::optional<outputs::ResultFile> result;
  std::unique_ptr<inputs::Deck> deck;
  const SolverKind* kind = nullptr;
  std::unique_ptr<Solver> solver;
};

/// Null for a solver that the registry lacks.
const SolverKind* find_kind(const Registry& solvers, const std::string& name);

}  // namespace fieldwalk::driver
