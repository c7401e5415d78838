#include <algorithm>
#include <cmath>

#include "excitation.hpp"

namespace inlier::data {
namespace {

// How an observation's slope changes in the row in which an action moves, and in the next.
struct Bends {
  double same_row = 0;  // Sums of products with the move.
  double next_row = 0;
  double same_squares = 0;
  double next_squares = 0;
};

}  // namespace

bool is_logged_late(const Dataset& data, const std::vector<Profile>& profiles, int action_column) {
  constexpr std::int64_t kMovesToJudge = 10;
  constexpr std::size_t kEnoughMoves = 2000;
  const Profile& action = profiles[action_column];
  // Feedback also moves with the state in the same row, but it does not hold still and then leap.
  if (2 * action.moves > data.transitions() || 2 * action.sharp_moves < action.moves) return false;
  const auto move_at = [&](std::int64_t row, int column) {
    const double move = static_cast<double>(data.rows(row, column)) - data.rows(row - 1, column);
    return data.spec.column(column).angle ? wrap_angle(move) : move;
  };
  std::vector<std::int64_t> rows = anchors(whole(data), 3, 2);
  std::erase_if(rows, [&](std::int64_t row) {
    return move_at(row, action_column) == 0 || move_at(row - 1, action_column) != 0;
  });
  rows = thinned(rows, kEnoughMoves);
  if (std::ssize(rows) < kMovesToJudge) return false;

  bool early = false;
  for (int column = 0; column < data.spec.observation_size(); ++column) {
    Bends bends;
    double squares = 0;
    for (const std::int64_t row : rows) {
      const double move = move_at(row, action_column);
      const double same = move_at(row, column) - move_at(row - 1, column);
      const double next = move_at(row + 1, column) - move_at(row, column);
      squares += move * move;
      bends.same_row += move * same;
      bends.next_row += move * next;
      bends.same_squares += same * same;
      bends.next_squares += next * next;
    }
    const double same = std::abs(bends.same_row) / std::sqrt(squares * bends.same_squares);
    const double next = std::abs(bends.next_row) / std::sqrt(squares * bends.next_squares);
    if (next > 0.5 && !(std::abs(bends.same_row) > 0.3 * std::abs(bends.next_row))) return false;
    // A sensor on the actuator steps with it and stays, and noise that trips a switch turns back.
    const bool goes_on = -bends.next_row / bends.same_row < 0.9;
    early = early || (same > 0.7 && goes_on);
  }
  return early;
}

}  // namespace inlier::data
