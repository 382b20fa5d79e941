# The parts that CompoSuite's tasks are composed from. Metres and kilograms; sizes are half-sizes,
# and a shape is a box unless it says otherwise. `grasping`, `detour`, `delivery` and `walls` guide
# the built-in skills, and play no part in the physics; `arm/cell.py` describes their fields.

objects:
  box:
    mass: 0.097
    centre_of_mass: [0, 0, 0]
    inertia: [4.20333e-05, 4.20333e-05, 2.58667e-05]
    start_z: 0.85
    rest_offset: 0.03
    radius: 0.02
    grasping:
      poses:
        - {position: [0, 0, 0.008], orientation: [0.976, 0, 0.216, 0]}
        - {position: [0, 0, 0.015], orientation: [0.999, 0, 0.052, 0]}
        - {position: [0, 0, 0], orientation: [0.707, 0, 0.707, 0]}
      symmetry: 4
      width: 0.04
      region: [[-0.035, -0.035, -0.04], [0.035, 0.035, 0.04]]
    shapes:
      - {size: [0.02, 0.02, 0.03], rough: true}
  dumbbell:
    mass: 0.205161
    centre_of_mass: [0, 0, 0]
    inertia: [3.19303e-04, 3.19303e-04, 1.15022e-04]
    start_z: 0.872
    rest_offset: 0.052
    radius: 0.045
    grasping:
      poses:
        - {position: [-0.005, 0, -0.015], orientation: [0.866, 0, 0.5, 0]}
        - {position: [-0.003, 0, 0], orientation: [0.793, 0.0, 0.609, 0.0]}
        - {position: [-0.003, 0, 0], orientation: [0.609, 0.0, 0.793, 0.0]}
      symmetry: 48
      width: 0.04
      region: [[-0.03, -0.03, -0.045], [0.03, 0.03, 0.045]]
    shapes:
      - {type: cylinder, size: [0.02, 0.045], rough: true, hard: true}
      - {type: cylinder, size: [0.045, 0.0035], pos: [0, 0, 0.045], rough: true, hard: true}
      - {type: cylinder, size: [0.045, 0.0035], pos: [0, 0, -0.045], rough: true, hard: true}
  plate:
    mass: 0.176336
    centre_of_mass: [0, 0, 0.0180719]
    inertia: [1.54983e-04, 1.54983e-04, 2.87939e-04]
    start_z: 0.84
    rest_offset: 0.02
    radius: 0.06
    rim_grasp: true
    grasping:
      poses:
        - {position: [0, 0.038, 0.025], orientation: [0.93, 0.031, 0.081, 0.357]}
        - {position: [0, -0.038, 0.025], orientation: [0.93, -0.031, 0.081, -0.357]}
      symmetry: 48
      width: 0.014
      region: [[-0.065, -0.065, 0], [0.065, 0.065, 0.04]]
    shapes:
      - {size: [0.01, 0.01, 0.02], hard: true}
      - {type: cylinder, size: [0.06, 0.007], pos: [0, 0, 0.02], rough: true, hard: true}
  hollow_box:
    mass: 0.292
    centre_of_mass: [0, 0, 0.0240822]
    inertia: [2.73583e-04, 2.73583e-04, 3.20841e-04]
    start_z: 0.828
    rest_offset: 0.008
    radius: 0.038
    grasping:
      poses:
        - {position: [0, 0.034, 0.045], orientation: [0.976, 0, 0.216, 0]}
        - {position: [0, -0.034, 0.045], orientation: [0.976, 0, 0.216, 0]}
        - {position: [0.01, 0.034, 0.052], orientation: [1, 0, 0, 0]}
        - {position: [0.01, -0.034, 0.052], orientation: [1, 0, 0, 0]}
      symmetry: 4
      width: 0.016
      region: [[-0.045, -0.045, 0.015], [0.045, 0.045, 0.07]]
    shapes:
      - {size: [0.03, 0.03, 0.008], rough: true}
      - {size: [0.03, 0.008, 0.03], pos: [0, 0.03, 0.03], rough: true}
      - {size: [0.008, 0.03, 0.03], pos: [0.03, 0, 0.03], rough: true}
      - {size: [0.03, 0.008, 0.03], pos: [0, -0.03, 0.03], rough: true}
      - {size: [0.008, 0.03, 0.03], pos: [-0.03, 0, 0.03], rough: true}

obstacles:
  no_obstacle:
    object_x: [0, 0.2]
    object_y: [-0.385, -0.135]
  object_wall:
    object_x: [0.1, 0.2]
    object_y: [-0.385, -0.135]
    pose: {position: [0.00909091, -0.26, 0.925], orientation: [0, 0, 0.707107, 0.707107]}
    radius: 0.1
    detour: {out: [0.09, -0.2, 1.14], back: [0.18, -0.1, 1.05], lean: 0.1}
    walls:
      - [[0.004091, -0.36, 0.82], [0.014091, -0.16, 1.07]]
    shapes:
      - {size: [0.1, 0.005, 0.125], pos: [0, 0, 0.02]}
  object_door:
    object_x: [0.1, 0.2]
    object_y: [-0.385, -0.135]
    pose: {position: [0.00909091, -0.26, 0.925], orientation: [0, 0, 0.707107, 0.707107]}
    radius: 0.07
    detour: {out: [0.08, -0.24, 1.14], back: [0.2, 0.02, 1.05], posture: [0.2, 0.1, -0.9]}
    walls:
      - [[0.004091, -0.49, 0.82], [0.014091, -0.35, 1.07]]
      - [[0.004091, -0.17, 0.82], [0.014091, -0.03, 1.07]]
    shapes:
      - {size: [0.07, 0.005, 0.125], pos: [-0.16, 0, 0.02]}
      - {size: [0.07, 0.005, 0.125], pos: [0.16, 0, 0.02]}
  goal_wall:
    object_x: [0, 0.2]
    object_y: [-0.385, -0.135]
    pose: {position: [0.1, -0.01, 0.94]}
    radius: 0.08
    detour: {back: [0.24, 0.04, 1.08], posture: [0.42, 0.45, -0.9]}
    walls:
      - [[-0.1, -0.015, 0.82], [0.11, -0.005, 1.1]]
    shapes:
      - {size: [0.105, 0.005, 0.14], pos: [-0.095, 0, 0.02]}

objectives:
  pick_and_place:
    reward: pick_and_place
    goal: [0.1, 0.18, 0.8]
    delivery:
      entry: [[0.05, 0.13, 0.99], [0.2, 0.25, 0.99]]
      end: [[0.05, 0.13, 0.865], [0.2, 0.25, 0.865]]
    shapes:
      - {size: [0.21, 0.01, 0.01], pos: [0.1, -0.01, 0.83]}
      - {size: [0.2, 0.175, 0.02], pos: [0.1, 0.18, 0.8]}
      - {size: [0.2, 0.01, 0.05], pos: [0.1, 0.355, 0.85]}
      - {size: [0.21, 0.01, 0.05], pos: [0.1, 0.005, 0.85]}
      - {size: [0.01, 0.175, 0.05], pos: [0.3, 0.18, 0.85]}
      - {size: [0.01, 0.175, 0.05], pos: [-0.1, 0.18, 0.85]}
  push:
    reward: push
    goal: [0.1, 0.13, 0.8]
    delivery:
      entry: [[0.1, 0.13, 0.92], [0.1, 0.13, 0.92]]
      end: [[0.1, 0.13, 0.875], [0.1, 0.13, 0.875]]
      ceiling: 0.89  # above 0.9 the episode ends
    shapes:
      - {size: [0.2, 0.175, 0.02], pos: [0.1, 0.13, 0.8]}
      - {size: [0.2, 0.01, 0.05], pos: [0.1, 0.305, 0.85]}
      - {size: [0.01, 0.175, 0.05], pos: [0.3, 0.13, 0.85]}
      - {size: [0.01, 0.175, 0.05], pos: [-0.1, 0.13, 0.85]}
  shelf:
    reward: shelf
    goal: [0.1, 0.23, 0.945]
    delivery:
      entry: [[0.05, 0.07, 1.025], [0.24, 0.22, 1.025]]
      end: [[0.05, 0.22, 1.022], [0.24, 0.22, 1.022]]
      orientation: [0.679, 0.476, 0.458, -0.321]  # 68 degrees from vertical, into the shelf
    walls:
      - [[-0.1, 0.14, 1.1], [0.3, 0.34, 1.2]]  # the roof
    shapes:
      - {size: [0.21, 0.01, 0.01], pos: [0.1, -0.01, 0.83]}
      - {size: [0.2, 0.175, 0.02], pos: [0.1, 0.18, 0.8]}
      - {size: [0.2, 0.01, 0.05], pos: [0.1, 0.355, 0.85]}
      - {size: [0.21, 0.01, 0.05], pos: [0.1, 0.005, 0.85]}
      - {size: [0.01, 0.175, 0.05], pos: [0.3, 0.18, 0.85]}
      - {size: [0.01, 0.175, 0.05], pos: [-0.1, 0.18, 0.85]}
      - {size: [0.2, 0.01, 0.15], pos: [0.1, 0.33, 0.95]}
      - {size: [0.2, 0.1, 0.0725], pos: [0.1, 0.24, 0.8725]}
      - {size: [0.2, 0.1, 0.0725], pos: [0.1, 0.24, 0.8725]}  # doubled in the original: stiffer contacts
      - {size: [0.2, 0.1, 0.05], pos: [0.1, 0.24, 1.15]}
      - {size: [0.2, 0.1, 0.05], pos: [0.1, 0.24, 1.15]}  # doubled in the original: stiffer contacts
  trash_can:
    reward: trash_can
    goal: [0.1, 0.18, 0.83]
    delivery:
      entry: [[0.1, 0.18, 1.08], [0.1, 0.18, 1.08]]
      end: [[0.1, 0.18, 1.0], [0.1, 0.18, 1.0]]
    shapes:
      - {size: [0.21, 0.01, 0.01], pos: [0.1, -0.01, 0.83]}
      - {size: [0.2, 0.175, 0.02], pos: [0.1, 0.18, 0.8]}
      - {size: [0.2, 0.01, 0.05], pos: [0.1, 0.355, 0.85]}
      - {size: [0.21, 0.01, 0.05], pos: [0.1, 0.005, 0.85]}
      - {size: [0.01, 0.175, 0.05], pos: [0.3, 0.18, 0.85]}
      - {size: [0.01, 0.175, 0.05], pos: [-0.1, 0.18, 0.85]}
      - {size: [0.08, 0.005, 0.08], pos: [0.1, 0.26, 0.9055]}
      - {size: [0.005, 0.08, 0.08], pos: [0.02, 0.18, 0.9055]}
      - {size: [0.005, 0.08, 0.08], pos: [0.18, 0.18, 0.9055]}
      - {size: [0.08, 0.005, 0.08], pos: [0.1, 0.1, 0.9055]}
      - {size: [0.08, 0.08, 0.005], pos: [0.1, 0.18, 0.825]}

# In every task: the floor, the tray that the object starts on, and the arm's pedestal.
furniture:
  - {type: plane, size: [3, 3, 0.125]}
  - {size: [0.2, 0.25, 0.02], pos: [0.1, -0.26, 0.8]}
  - {size: [0.21, 0.01, 0.01], pos: [0.1, -0.51, 0.83]}
  - {size: [0.01, 0.25, 0.01], pos: [0.3, -0.26, 0.83]}
  - {size: [0.01, 0.25, 0.01], pos: [-0.1, -0.26, 0.83]}
  - {size: [0.11, 0.2, 0.265], pos: [-0.825, -0.1, 0.542]}
  - {size: [0.385, 0.35, 0.155], pos: [-0.6225, -0.1, 0.164]}
  - {type: cylinder, size: [0.18, 0.31], pos: [-0.52, -0.1, 0.632]}
