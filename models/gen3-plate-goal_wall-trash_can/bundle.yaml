format_version: 1
task:
  name: gen3-plate-goal_wall-trash_can
  observation_size: 77
  action_size: 8
  horizon: 500
  control_period: 0.05
  cell:
    arm: gen3
    goal:
      position: [0.1, 0.18, 0.85]
      orientation: [0.0, 0.0, 0.0, 1.0]
    obstacle:
      position: [0.1, -0.01, 0.94]
      orientation: [0.0, 0.0, 0.0, 1.0]
    handling:
      grasping:
        poses:
        - position: [0.0, 0.038, 0.025]
          orientation: [0.93, 0.031, 0.081, 0.357]
        - position: [0.0, -0.038, 0.025]
          orientation: [0.93, -0.031, 0.081, -0.357]
        symmetry: 48
        width: 0.014
        region:
        - [-0.065, -0.065, 0.0]
        - [0.065, 0.065, 0.04]
      detour:
        out: null
        back: [0.24, 0.04, 1.08]
        posture: [0.42, 0.45, -0.9]
        lean: 1.0
      delivery:
        entry:
        - [0.1, 0.18, 1.08]
        - [0.1, 0.18, 1.08]
        end:
        - [0.1, 0.18, 1.0]
        - [0.1, 0.18, 1.0]
        orientation: null
        ceiling: null
      walls:
      - - [-0.1, -0.015, 0.82]
        - [0.11, -0.005, 1.1]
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
weights_sha256: f0a607ebbc6496ef3a4183701eb517d790650c7aca7f54d9c0221a1a3759f43c
training:
  settings:
    task: gen3-plate-goal_wall-trash_can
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
  steps_spent: 999940
  unstable_paths: 0
  validation:
    ensemble: {return: 292.0378558094411, return_error: 3.227361711412449, success: 1.0,
      episodes: 24, unstable: 0}
    constituents:
      reach: {return: 46.885415330463104, return_error: 0.2621514226171931, success: 0.0,
        episodes: 24, unstable: 0}
      lift: {return: 0.10294366083671726, return_error: 0.00861684024394882, success: 0.0,
        episodes: 24, unstable: 0}
  package_version: 0.1.0
