# A Panda lifts a block over a divider, and stands it on the other side.
# Metres, kilograms and degrees, from the table under the arm's base: x forward, y left, z up.
arm: panda
object:
  mass: 0.15
  shapes:
    - box: [0.04, 0.04, 0.06]
obstacles:
  - {box: [0.3, 0.02, 0.12], at: [0.55, 0.1]}  # `at` is the middle of its underside
start: {x: [0.45, 0.6], y: [-0.25, -0.1], yaw: [-30, 30]}
goal: {at: [0.5, 0.28], tolerance: 0.03}
