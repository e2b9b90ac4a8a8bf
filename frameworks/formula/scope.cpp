#include "frameworks/formula/scope.hpp"

namespace fieldwalk::formula {

void Scope::set(std::string name, Meaning meaning) {
  meanings_[std::move(name)] = std::make_shared<const Meaning>(std::move(meaning));
}

void Scope::define_data(std::string name, std::function<io::Array()> open) {
  set(std::move(name),
      Loader([open = std::move(open), opened = std::shared_ptr<const io::Array>()]() mutable {
        if (!opened) opened = std::make_shared<const io::Array>(open());
        return opened;
      }));
}

const Scope::Meaning* Scope::find(std::string_view name) const {
  const auto found = meanings_.find(name);
  return found == meanings_.end() ? nullptr : found->second.get();
}

std::shared_ptr<const io::Array> Scope::data(std::string_view name) const {
  const Loader* load = std::get_if<Loader>(find(name));
  return load != nullptr ? (*load)() : nullptr;
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> all;
  all.reserve(meanings_.size());
  for (const auto& [name, meaning] : meanings_) all.push_back(name);
  return all;
}

}  // namespace fieldwalk::formula
