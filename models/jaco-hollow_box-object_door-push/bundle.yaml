format_version: 1
task:
  name: jaco-hollow_box-object_door-push
  observation_size: 77
  action_size: 8
  horizon: 500
  control_period: 0.05
  cell:
    arm: jaco
    goal:
      position: [0.1, 0.13, 0.808]
      orientation: [0.0, 0.0, 0.0, 1.0]
    obstacle:
      position: [0.00909091, -0.26, 0.925]
      orientation: [0.0, 0.0, 0.707107, 0.707107]
    handling:
      grasping:
        poses:
        - position: [0.0, 0.034, 0.045]
          orientation: [0.976, 0.0, 0.216, 0.0]
        - position: [0.0, -0.034, 0.045]
          orientation: [0.976, 0.0, 0.216, 0.0]
        - position: [0.01, 0.034, 0.052]
          orientation: [1.0, 0.0, 0.0, 0.0]
        - position: [0.01, -0.034, 0.052]
          orientation: [1.0, 0.0, 0.0, 0.0]
        symmetry: 4
        width: 0.016
        region:
        - [-0.045, -0.045, 0.015]
        - [0.045, 0.045, 0.07]
      detour:
        out: [0.08, -0.24, 1.14]
        back: [0.2, 0.02, 1.05]
        posture: [0.2, 0.1, -0.9]
        lean: 1.0
      delivery:
        entry:
        - [0.1, 0.13, 0.92]
        - [0.1, 0.13, 0.92]
        end:
        - [0.1, 0.13, 0.875]
        - [0.1, 0.13, 0.875]
        orientation: null
        ceiling: 0.89
      walls:
      - - [0.004091, -0.49, 0.82]
        - [0.014091, -0.35, 1.07]
      - - [0.004091, -0.17, 0.82]
        - [0.014091, -0.03, 1.07]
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
weights_sha256: 65a21770cc37d602747e45a76631d56f2c07ad852eb2b74209921863917a9395
training:
  settings:
    task: jaco-hollow_box-object_door-push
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
  steps_spent: 999930
  unstable_paths: 0
  validation:
    ensemble: {return: 308.9437707325355, return_error: 1.7846614349005714, success: 1.0,
      episodes: 24, unstable: 0}
    constituents:
      reach: {return: 32.03850265056536, return_error: 0.07142647908231732, success: 0.0,
        episodes: 24, unstable: 0}
      lift: {return: 0.17969661265034184, return_error: 0.016293366812779878, success: 0.0,
        episodes: 24, unstable: 0}
  package_version: 0.1.0
