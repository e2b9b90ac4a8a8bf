#include "solvers/mcmc/batch_sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/chain/table.hpp"
#include "solvers/mcmc/fit_group.hpp"

namespace fieldwalk::mcmc {
namespace {

class BatchSampler final : public driver::Solver {
 public:
  BatchSampler(inputs::Deck& deck, driver::Context& context) : context_(context), problem_(deck) {}

  driver::Plan plan() override {
    const compute::DeviceInfo& device = context_.device().info();
    problem_.plan(device, 1);
    driver::Plan plan = problem_.plan(device, FitGroup::size_for(problem_, device));
    plan.device_bytes += FitGroup::device_bytes(problem_);
    const std::size_t columns = problem_.target.parameter_columns + problem_.target.derived_columns;
    plan.disk_bytes = fits() * columns * analysis::estimate_names.size() * sizeof(double);
    plan.description = fmt::format("{} fits of {}", fits(), plan.description);
    return plan;
  }

  void prepare() override { group_.emplace(context_.device(), problem_); }

  void declare(outputs::ResultFile& result) override {
    converged_ = result.fixed("/batch/converged", io::Type::UInt8, {fits()});
    for (const auto* terms : {&problem_.stored.parameters, &problem_.stored.derived}) {
      for (const pdf::Term& term : *terms) {
        if (term.name == "converged") term.entry.fail("is a name that a batch's result needs for itself");
        io::Shape shape = term.value->shape;
        shape.insert(shape.begin(), fits());
        Output& output = outputs_.emplace_back(Output{term.value->size()});
        for (const char* name : analysis::estimate_names) {
          output.datasets.push_back(
              result.fixed(fmt::format("/batch/{}/{}", term.name, name), io::Type::Float64, shape));
        }
      }
    }
  }

  void initialize() override {}

  void state(outputs::State& state) override {
    state.value("unconverged", unconverged_);
    state.list("first_doubt", first_doubt_);
  }

  driver::Progress advance() override {
    const std::size_t first = converged_.rows();
    if (first < fits()) store(first, group_->run(first, std::min(problem_.layout.fits, fits() - first)));
    return {"",
            static_cast<double>(converged_.rows()),
            static_cast<double>(fits()),
            "fits",
            "",
            converged_.rows() == fits()};
  }

  outputs::Status finish() override {
    return unconverged_ == 0 ? outputs::Status::Complete : outputs::Status::Unconverged;
  }

  outputs::Summary summary() override {
    outputs::Summary summary;
    const std::size_t done = converged_.rows();
    summary.values["fits"] = done;
    summary.values["converged"] = done - unconverged_;
    summary.values["walkers"] = problem_.layout.walkers;
    summary.text = fmt::format("{} of {} fits done, {} of them converged; their estimates are in /batch\n",
                               done, fits(), done - unconverged_);
    if (unconverged_ > 0) {
      summary.warnings.push_back(fmt::format(
          "{} fits did not converge (see /batch/converged); the first is {}", unconverged_, first_doubt_));
    }
    return summary;
  }

 private:
  struct Output {
    std::size_t columns;
    std::vector<outputs::Dataset> datasets;
  };

  std::size_t fits() const { return problem_.model.batch.fits(); }

  void store(std::size_t first, const std::vector<FitResult>& results) {
    std::size_t offset = 0;
    for (const Output& output : outputs_) {
      for (std::size_t k = 0; k < output.datasets.size(); ++k) {
        std::vector<double> values;
        for (const FitResult& fit : results) {
          for (std::size_t column = offset; column < offset + output.columns; ++column) {
            values.push_back(
                fit.estimates.empty() ? NAN : analysis::numbers_of(fit.estimates[column], fit.thin).at(k));
          }
        }
        output.datasets[k].append(values);
      }
      offset += output.columns;
    }
    std::vector<std::uint8_t> flags;
    for (const FitResult& fit : results) {
      if (!fit.doubt.empty() && unconverged_++ == 0)
        first_doubt_ = fmt::format("fit {}: {}", first + flags.size(), fit.doubt);
      flags.push_back(fit.doubt.empty() ? 1 : 0);
    }
    converged_.append(flags);
  }

  driver::Context& context_;
  Problem problem_;
  std::optional<FitGroup> group_;
  outputs::Dataset converged_;
  std::vector<Output> outputs_;
  std::size_t unconverged_ = 0;
  std::string first_doubt_;
};

}  // namespace

std::unique_ptr<driver::Solver> make_batch_sampler(inputs::Deck& deck, driver::Context& context) {
  return std::make_unique<BatchSampler>(deck, context);
}

}  // namespace fieldwalk::mcmc
