// What the library offers beyond the command line.

#include "solvers/driver/driver.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "tests/solvers/toy/toy_solver.hpp"

namespace fieldwalk {
namespace {

using inputs::Value;

TEST(Driver, RunsATreeWithArraysIntoMemory) {
  Value tree;
  tree.set("solver", {std::string("toy")});
  tree.set("toy", {}).set("steps", {std::string("sum(counts)")});
  const driver::DeckSource source{
      .name = "tree", .text = inputs::to_toml(tree), .arrays = {{"counts", io::Array({2}, {2, 3})}}};

  driver::Outcome outcome = driver::run({toy_solver()}, source, {});

  EXPECT_EQ(outcome.report.status, outputs::Status::Complete);
  const std::vector<double> chain = outcome.memory->reader().array("/mcmc/chain").values();
  EXPECT_EQ(chain.size(), 5 * 4 * 3);
  EXPECT_EQ(std::accumulate(chain.begin(), chain.end(), 0.0), outcome.report.summary.values["sum"].number());
}

TEST(Driver, StopsWhenItsCallerAsks) {
  std::stop_source stop;
  std::vector<double> seen;
  const auto watch = [&](const driver::Progress& progress) {
    seen.push_back(progress.done);
    if (progress.done == 2) stop.request_stop();
  };

  const driver::Outcome outcome = driver::run({toy_solver()}, {.text = "solver = 'toy'"}, {},
                                              {.stop = stop.get_token(), .on_progress = watch});

  EXPECT_EQ(outcome.report.status, outputs::Status::Interrupted);
  EXPECT_THAT(seen, testing::ElementsAre(1, 2));
  EXPECT_EQ(outcome.report.summary.values["draws"].integer(), 1);
}

TEST(ResultFile, AnyCutIntoBlocksGivesTheSameArray) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    io::Shape shape(1 + random() % 4);
    for (std::size_t& length : shape) length = 1 + random() % 13;
    std::vector<double> values(io::element_count(shape));
    std::iota(values.begin(), values.end(), 1);
    outputs::ResultFile result = outputs::ResultFile::in_memory();
    const outputs::Dataset dataset =
        trial % 2 == 0 ? result.fixed("/a", io::Type::Int32, shape)
                       : result.stream("/a", io::Type::Float64, {shape.begin() + 1, shape.end()}, 1);
    while (dataset.size() < values.size()) {
      dataset.append(
          std::span(values).subspan(dataset.size(), 1 + random() % (values.size() - dataset.size())));
      EXPECT_EQ(dataset.array().shape()[0], dataset.size() * shape[0] / values.size());
    }
    EXPECT_EQ(dataset.array().values(), values) << io::to_string(shape);
  }
}

TEST(ResultFile, RefusesGapsHalfRowsAndLateObjectsAndPassesOnAJobsError) {
  outputs::ResultFile result = outputs::ResultFile::in_memory();
  const outputs::Dataset pairs = result.stream("/pairs", io::Type::Float64, {2});
  result.start({}, {});
  const auto checkpoint = [&] {
    result.checkpoint([](outputs::State&) {}, [] { return outputs::Report(); }, {});
  };

  EXPECT_THROW(result.group("/late"), std::logic_error);
  EXPECT_THROW(pairs.write(1, std::vector{1.0}), std::logic_error);
  pairs.append(std::vector{1.0});
  EXPECT_THROW(checkpoint(), std::logic_error);
  pairs.append(std::vector{2.0});
  checkpoint();
  result.in_background([] { throw std::range_error("from the job"); });
  EXPECT_THROW(checkpoint(), std::range_error);
}

}  // namespace
}  // namespace fieldwalk
