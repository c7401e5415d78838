#include "amx.hpp"

#if defined(__x86_64__) && defined(__linux__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>

namespace inlier::kernels::amx {
namespace {

// Assembly, because GCC's intrinsics take no template's constant and declare no access to memory.
class Unit {
 public:
  // Another library may use the unit between our products, with other shapes.
  Unit() { asm volatile("ldtilecfg %0" : : "m"(kShapes)); }
  ~Unit() { asm volatile("tilerelease"); }
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  template <int kFirst, int... kRest>
  void zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(kFirst));
    if constexpr (sizeof...(kRest) > 0) zero<kRest...>();
  }
  template <int kTo>
  void load(const float* from, std::ptrdiff_t stride) {
    asm volatile("tileloadd (%0,%1,4), %%tmm%c2" : : "r"(from), "r"(stride), "i"(kTo) : "memory");
  }
  template <int kFrom>
  void store(void* to, std::ptrdiff_t stride) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,4)" : : "r"(to), "r"(stride), "i"(kFrom) : "memory");
  }
  template <int kSums, int kLeft, int kRight>
  void multiply_add() {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kLeft), "i"(kRight));
  }

 private:
  struct alignas(64) Shapes {
    std::array<std::uint8_t, 16> palette;
    std::array<std::uint16_t, 16> bytes_in_a_row;
    std::array<std::uint8_t, 16> rows;
  };
  static constexpr Shapes kShapes{
      {1}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
};

// Linux saves the registers only for a process that has asked.
bool is_granted() {
  constexpr unsigned kBfloat16AndTiles = 1U << 22 | 1U << 24;
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  unsigned unused = 0;
  unsigned features = 0;
  __get_cpuid_count(7, 0, &unused, &unused, &unused, &features);
  return (features & kBfloat16AndTiles) == kBfloat16AndTiles &&
         syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}

}  // namespace

Product& product() {
  static Product chosen = is_granted() ? multiply_on<Unit> : nullptr;
  return chosen;
}

}  // namespace inlier::kernels::amx
#else
inlier::kernels::amx::Product& inlier::kernels::amx::product() {
  static Product none = nullptr;
  return none;
}
#endif
