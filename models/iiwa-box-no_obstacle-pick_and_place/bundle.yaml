format_version: 1
task:
  name: iiwa-box-no_obstacle-pick_and_place
  observation_size: 77
  action_size: 8
  horizon: 500
  control_period: 0.05
  cell:
    arm: iiwa
    goal:
      position: [0.1, 0.18, 0.83]
      orientation: [0.0, 0.0, 0.0, 1.0]
    obstacle: null
    handling:
      grasping:
        poses:
        - position: [0.0, 0.0, 0.008]
          orientation: [0.976, 0.0, 0.216, 0.0]
        - position: [0.0, 0.0, 0.015]
          orientation: [0.999, 0.0, 0.052, 0.0]
        - position: [0.0, 0.0, 0.0]
          orientation: [0.707, 0.0, 0.707, 0.0]
        symmetry: 4
        width: 0.04
        region:
        - [-0.035, -0.035, -0.04]
        - [0.035, 0.035, 0.04]
      detour:
        out: null
        back: null
        posture: [0.42, 0.1, -0.9]
        lean: 1.0
      delivery:
        entry:
        - [0.05, 0.13, 0.99]
        - [0.2, 0.25, 0.99]
        end:
        - [0.05, 0.13, 0.865]
        - [0.2, 0.25, 0.865]
        orientation: null
        ceiling: null
      walls: []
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
weights_sha256: 5307d09191819329ef6aa8c53f794bbf3bd7c923ed9ac13a97bacdf0c473b96c
training:
  settings:
    task: iiwa-box-no_obstacle-pick_and_place
    policy: []
    algorithm: max-iteration
    steps: 1000000
    seed: 0
    hold: 10
    margin: 0.0
    discount: 0.995
    success_bonus: 1.0
    device: auto
    threads: 0
  steps_spent: 999290
  unstable_paths: 0
  validation:
    ensemble: {return: 385.8724276683576, return_error: 2.8976975701625567, success: 1.0,
      episodes: 24, unstable: 0}
    constituents:
      reach: {return: 81.01447525511732, return_error: 0.20612644378275047, success: 0.0,
        episodes: 24, unstable: 0}
      lift: {return: 0.4882177243870629, return_error: 0.07522985517569111, success: 0.0,
        episodes: 24, unstable: 0}
  package_version: 0.1.0
