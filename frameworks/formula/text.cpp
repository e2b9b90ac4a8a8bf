#include "frameworks/formula/text.hpp"

#include <algorithm>
#include <iterator>

namespace fieldwalk::formula {

Location Text::at(std::size_t offset) const {
  const auto next = std::ranges::upper_bound(anchors, offset, {}, &Anchor::offset);
  if (next == anchors.begin()) return {};
  const Anchor& anchor = *std::prev(next);
  Location where = anchor.where;
  if (where.line == 0) return where;
  for (std::size_t i = anchor.offset; i < std::min(offset, code.size()); ++i) {
    if (code[i] == '\n') {
      where.line += 1;
      where.column = 1;
    } else if ((code[i] & 0xC0) != 0x80) {  // Later bytes of a UTF-8 character take no column.
      where.column += 1;
    }
  }
  return where;
}

}  // namespace fieldwalk::formula
