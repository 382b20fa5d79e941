# An IIWA on a riser takes a bottle by its neck, past a post and a rail, onto a stand.
# Metres, kilograms and degrees, from the table under the arm's base: x forward, y left, z up.
arm: iiwa
base_height: 0.05
object:
  mass: 0.25
  shapes:
    - cylinder: [0.065, 0.08]  # diameter and height
    - {cylinder: [0.03, 0.045], at: [0, 0, 0.08]}
obstacles:
  - {box: [0.25, 0.03, 0.06], at: [0.6, -0.08]}
  - {cylinder: [0.06, 0.4], at: [0.78, -0.05]}
  - {box: [0.16, 0.16, 0.1], at: [0.52, -0.3]}  # the stand
start: {x: [0.48, 0.62], y: [0.15, 0.28]}
goal: {at: [0.52, -0.3, 0.1], tolerance: 0.03}
randomise:
  mass: [0.1, 0.4]
  friction: [0.6, 1.2]
  delay: [0, 0.1]  # seconds
  position_noise: 0.002
  orientation_noise: 1
  joint_noise: 0.05
