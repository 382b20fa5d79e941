format_version: 1
task:
  name: panda-dumbbell-object_wall-shelf
  observation_size: 77
  action_size: 8
  horizon: 500
  control_period: 0.05
  cell:
    arm: panda
    goal:
      position: [0.1, 0.23, 0.997]
      orientation: [0.0, 0.0, 0.0, 1.0]
    obstacle:
      position: [0.00909091, -0.26, 0.925]
      orientation: [0.0, 0.0, 0.707107, 0.707107]
    handling:
      grasping:
        poses:
        - position: [-0.005, 0.0, -0.015]
          orientation: [0.866, 0.0, 0.5, 0.0]
        - position: [-0.003, 0.0, 0.0]
          orientation: [0.793, 0.0, 0.609, 0.0]
        - position: [-0.003, 0.0, 0.0]
          orientation: [0.609, 0.0, 0.793, 0.0]
        symmetry: 48
        width: 0.04
        region:
        - [-0.03, -0.03, -0.045]
        - [0.03, 0.03, 0.045]
      detour:
        out: [0.09, -0.2, 1.14]
        back: [0.18, -0.1, 1.05]
        posture: [0.42, 0.1, -0.9]
        lean: 0.1
      delivery:
        entry:
        - [0.05, 0.07, 1.025]
        - [0.24, 0.22, 1.025]
        end:
        - [0.05, 0.22, 1.022]
        - [0.24, 0.22, 1.022]
        orientation: [0.679, 0.476, 0.458, -0.321]
        ceiling: null
      walls:
      - - [0.004091, -0.36, 0.82]
        - [0.014091, -0.16, 1.07]
      - - [-0.1, 0.14, 1.1]
        - [0.3, 0.34, 1.2]
constituents:
- {name: reach, kind: skill}
- {name: lift, kind: skill}
- {name: carry, kind: skill}
- {name: place, kind: skill}
- {name: release, kind: skill}
rule: {hold: 10, margin: 0.0, only: null}
widths:
  shared: [192, 192]
  own: [16]
weights_sha256: 0ce473f83f10ba84d5d018f4e0b36f0b02862ac04e45e40f57219b0f48b457f1
training:
  settings:
    task: panda-dumbbell-object_wall-shelf
    policy: []
    algorithm: policy-iteration
    steps: 1000000
    seed: 0
    hold: 10
    margin: 0.0
    discount: 0.995
    success_bonus: 1.0
    device: auto
    threads: 1
  steps_spent: 999850
  unstable_paths: 0
  validation:
    ensemble: {return: 174.43469602917443, return_error: 5.5092558571811505, success: 0.9583333333333334,
      episodes: 24, unstable: 0}
    constituents:
      reach: {return: 45.09527915054983, return_error: 0.14709931890291605, success: 0.0,
        episodes: 24, unstable: 0}
      lift: {return: 0.17789467663136818, return_error: 0.019352374674854317, success: 0.0,
        episodes: 24, unstable: 0}
  package_version: 0.1.0
