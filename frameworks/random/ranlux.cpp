// Subtract-with-borrow is the congruential generator x -> x / 2^48 mod m, with m = 2^576 - 2^240 + 1
// (Tezuka, L'Ecuyer and Couture 1993). Words that read as the integer Y stand for x = Y - floor(Y / 2^336).
// A jump of n words is therefore one multiplication by 2^(-48 n).

#include "frameworks/random/ranlux.hpp"

#include <boost/multiprecision/cpp_int.hpp>

namespace fieldwalk::random {
namespace {

namespace mp = boost::multiprecision;
using Integer = mp::number<mp::cpp_int_backend<1152, 1152, mp::unsigned_magnitude, mp::unchecked, void>>;

constexpr unsigned word_bits = 48;
constexpr unsigned stream_doublings = 96;

Integer two_to(unsigned exponent) { return Integer(1) << exponent; }

Integer modulus() { return two_to(576) - two_to(240) + 1; }

/// a b mod m, folding with 2^576 = 2^240 - 1.
Integer product(const Integer& a, const Integer& b) {
  static const Integer m = modulus();
  static const Integer low_bits = two_to(576) - 1;
  Integer result = a * b;
  for (Integer high = result >> 576; high != 0; high = result >> 576)
    result = (result & low_bits) + (high << 240) - high;
  return result >= m ? Integer(result - m) : result;
}

/// The multiplier that moves `words` ahead.
Integer jump(Integer words) {
  Integer result = 1;
  for (Integer square = modulus() - ((modulus() - 1) >> word_bits); words != 0; words >>= 1) {
    if (mp::bit_test(words, 0)) result = product(result, square);
    square = product(square, square);
  }
  return result;
}

RanluxWords words_of(const Integer& x) {
  Integer digits = x + ((x + (x >> 336)) >> 336);
  RanluxWords words{};
  for (std::uint64_t& word : words) {
    word = static_cast<std::uint64_t>(digits & ((std::uint64_t{1} << word_bits) - 1));
    digits >>= word_bits;
  }
  return words;
}

}  // namespace

std::vector<RanluxWords> stream_starts(Family family, std::uint64_t first, std::size_t count) {
  // The leading bit moves even stream 0 of seed 0 far from the sparse state x = 1.
  const Integer stream = two_to(160) + (Integer(family.seed) << 96) + (Integer(family.purpose) << 64) + first;
  const Integer to_next = jump(two_to(stream_doublings));
  Integer x = jump(stream << stream_doublings);
  std::vector<RanluxWords> starts(count);
  for (RanluxWords& start : starts) {
    start = words_of(x);
    x = product(x, to_next);
  }
  return starts;
}

RanluxWords jumped(const RanluxWords& words, unsigned doublings) {
  Integer digits;
  for (std::size_t k = 0; k < words.size(); ++k) digits |= Integer(words[k]) << (k * word_bits);
  return words_of(product(digits - (digits >> 336), jump(two_to(doublings))));
}

compute::Buffer<std::uint64_t> upload_streams(const compute::Device& device, Family family,
                                              std::uint64_t first, std::size_t count) {
  const std::vector<RanluxWords> starts = stream_starts(family, first, count);
  std::vector<std::uint64_t> by_word(words_per_stream * count);
  for (std::size_t stream = 0; stream < count; ++stream) {
    for (std::size_t k = 0; k < starts[stream].size(); ++k) by_word[k * count + stream] = starts[stream][k];
  }
  return device.upload(by_word, "the random streams");
}

}  // namespace fieldwalk::random
