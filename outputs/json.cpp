#include "outputs/json.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

namespace fieldwalk::outputs {

struct JsonCodec {
  using Native = nlohmann::ordered_json;

  static Native to_native(const Json& json) {
    Native native;
    switch (json.kind_) {
      case Json::Kind::Null:
        break;
      case Json::Kind::Boolean:
        return json.integer_ != 0;
      case Json::Kind::Integer:
        return json.integer_;
      case Json::Kind::Real:
        return json.real_;
      case Json::Kind::Text:
        return json.text_;
      case Json::Kind::List:
        native = Native::array();
        for (const Json& item : json.items_) native.push_back(to_native(item));
        break;
      case Json::Kind::Object:
        native = Native::object();
        for (std::size_t i = 0; i < json.keys_.size(); ++i) native[json.keys_[i]] = to_native(json.items_[i]);
    }
    return native;
  }

  static Json from_native(const Native& native) {
    if (native.is_boolean()) return native.get<bool>();
    if (native.is_number_integer()) return native.get<std::int64_t>();
    if (native.is_number()) return native.get<double>();
    if (native.is_string()) return native.get<std::string>();
    if (native.is_null()) return {};
    Json json = native.is_object() ? Json::object() : Json::list();
    for (auto item = native.begin(); item != native.end(); ++item) {
      if (native.is_object()) json.keys_.push_back(item.key());
      json.items_.push_back(from_native(*item));
    }
    return json;
  }
};

Json Json::object() {
  Json json;
  json.kind_ = Kind::Object;
  return json;
}

Json Json::list() { return std::vector<Json>(); }

Json Json::parse(std::string_view text) { return JsonCodec::from_native(JsonCodec::Native::parse(text)); }

std::string Json::dump(bool indented) const {
  return JsonCodec::to_native(*this).dump(indented ? 2 : -1, ' ', false,
                                          JsonCodec::Native::error_handler_t::replace);
}

Json& Json::operator[](std::string_view key) {
  kind_ = Kind::Object;
  const auto found = std::find(keys_.begin(), keys_.end(), key);
  if (found != keys_.end()) return items_[found - keys_.begin()];
  keys_.emplace_back(key);
  return items_.emplace_back();
}

const Json& Json::operator[](std::string_view key) const {
  static const Json null;
  const auto found = std::find(keys_.begin(), keys_.end(), key);
  return found != keys_.end() ? items_[found - keys_.begin()] : null;
}

void Json::push_back(Json item) {
  kind_ = Kind::List;
  items_.push_back(std::move(item));
}

double Json::number() const {
  if (kind_ == Kind::Integer) return static_cast<double>(integer_);
  return kind_ == Kind::Real ? real_ : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace fieldwalk::outputs
