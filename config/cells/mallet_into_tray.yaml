# A Gen3 takes a mallet off a conveyor, over its guard, and lays it in a tray.
# Metres, kilograms and degrees, from the table under the arm's base: x forward, y left, z up.
arm: gen3
base_height: 0.02
object:
  mass: 0.3
  shapes:
    - {box: [0.13, 0.025, 0.025], at: [0, 0, 0.005]}  # the handle
    - {box: [0.035, 0.07, 0.035], at: [0.08, 0]}  # the head
obstacles:
  - {box: [0.45, 0.015, 0.13], at: [0.47, 0.14]}  # the guard
  - {box: [0.5, 0.22, 0.06], at: [0.47, 0.3]}  # the conveyor
  - {box: [0.28, 0.01, 0.05], at: [0.42, -0.2]}  # the tray's four sides
  - {box: [0.28, 0.01, 0.05], at: [0.42, -0.42]}
  - {box: [0.01, 0.22, 0.05], at: [0.28, -0.31]}
  - {box: [0.01, 0.22, 0.05], at: [0.56, -0.31]}
start: {x: [0.38, 0.5], y: [0.27, 0.33], z: 0.06, yaw: [-25, 25]}
goal: {at: [0.42, -0.31], tolerance: 0.04}
randomise: {mass: [0.25, 0.35], friction: [0.7, 1.1], delay: 0.05, position_noise: 0.001}
