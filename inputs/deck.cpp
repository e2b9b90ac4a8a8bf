#include "inputs/deck.hpp"

#include <algorithm>
#include <random>

#include "inputs/names.hpp"

namespace fieldwalk::inputs {

Deck::Deck(Value tree, std::filesystem::path folder, const std::map<std::string, io::Array>& arrays)
    : tree_(std::move(tree)),
      resolved_(tree_),
      folder_(std::move(folder)),
      names_(std::make_unique<Names>(*this)) {
  names_->read(arrays);

  const Entry seed = (*this)["seed"];
  // 53 bits, so that a program which holds numbers as doubles can pass the seed on.
  std::random_device entropy;
  seed_ =
      seed ? seed.as<std::uint64_t>() : std::uniform_int_distribution<std::uint64_t>(0, 1ULL << 53U)(entropy);
  seed.fill({static_cast<std::int64_t>(seed_)});

  const Entry precision = (*this)["precision"];
  if (precision) precision_ = static_cast<Precision>(Keys::choose(precision, {"single", "double"}));
  precision.fill({std::string("double")});
}

Deck::~Deck() = default;

const std::vector<std::string>& Deck::common_keys() {
  static const std::vector<std::string> keys{"solver", "seed", "precision", "define", "data"};
  return keys;
}

void Deck::declare(const Entry& entry) {
  names_->declare(entry.key(), "declared, as " + entry.path(), entry);
}
void Deck::reserve(const std::string& name, const std::string& meaning) {
  names_->declare(name, meaning, {});
}
formula::Scope Deck::scope() const { return names_->scope(); }
std::vector<std::string> Deck::data_names() const { return names_->data_names(); }
io::Array Deck::data(const std::string& name) const { return names_->data(name); }

void Deck::warn(const std::string& message) {
  if (std::find(warnings_.begin(), warnings_.end(), message) == warnings_.end()) warnings_.push_back(message);
}

}  // namespace fieldwalk::inputs
