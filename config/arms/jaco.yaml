# Kinova Jaco j2s7s300. Metres, radians, and quaternions as x, y, z, w.
mount: {position: [-0.5, -0.1, 0.912]}

# Each joint turns about z. Its origin is in the frame of the joint before it.
joints:
  - name: j2s7s300_joint_1
    origin: {position: [0, 0, 0.15675], orientation: [0, 1, 0, 0]}
    home: 3.192
    range: [-6.28319, 6.28319]
  - name: j2s7s300_joint_2
    origin: {position: [0, 0.0016, -0.11875], orientation: [0, -0.707107, 0.707107, 0]}
    home: 3.68
    range: [0.820305, 5.46288]
  - name: j2s7s300_joint_3
    origin: {position: [0, -0.205, 0], orientation: [-0.707107, 0, 0, 0.707107]}
    home: 0
    range: [-6.28319, 6.28319]
  - name: j2s7s300_joint_4
    origin: {position: [0, 0, -0.205], orientation: [0, 0.707107, 0.707107, 0]}
    home: 1.17
    range: [0.523599, 5.75959]
  - name: j2s7s300_joint_5
    origin: {position: [0, 0.2073, -0.0114], orientation: [0, -0.707107, 0.707107, 0]}
    home: 0.05
    range: [-6.28319, 6.28319]
  - name: j2s7s300_joint_6
    origin: {position: [0, 0, -0.10375], orientation: [0, 0.707107, 0.707107, 0]}
    home: 3.76
    range: [1.13446, 5.14872]
  - name: j2s7s300_joint_7
    origin: {position: [0, 0.10375, 0], orientation: [0, -0.707107, 0.707107, 0]}
    home: 3.142
    range: [-6.28319, 6.28319]
hand: {position: [0, 0, 0], orientation: [1, 0, 0, 0]}

# Spheres fitted to the forearm and the wrist, each in the frame of the joint that carries it.
body:
  - {joint: 4, position: [-0.002, 0.15, -0.014], radius: 0.057}
  - {joint: 4, position: [0.003, 0.025, -0.016], radius: 0.056}
  - {joint: 5, position: [0, 0.011, -0.065], radius: 0.038}
  - {joint: 5, position: [0, 0.017, -0.102], radius: 0.035}
  - {joint: 5, position: [0, 0.002, -0.024], radius: 0.036}
  - {joint: 6, position: [0, 0.009, -0.017], radius: 0.040}
  - {joint: 6, position: [-0.001, 0.072, -0.003], radius: 0.041}

simulation:
  model: robots/jaco/robot.xml  # among robosuite's assets
  armature: [5, 2.5, 1.66667, 1.25, 1, 0.833333, 0.714286]
  damping: [0.1, 0.1, 0.1, 0.1, 0.1, 0.01, 0.01]
  friction: [0.01, 0.01, 0.01, 0.01, 0.01, 0.01, 0.01]

# kinova-ros2, launched for a j2s7s300 with use_jaco_v1_fingers:=false. docs/deploy.md describes the keys.
driver:
  base_frame: j2s7s300_link_base
  states: {topics: [j2s7s300_driver/out/joint_state]}
  commands: {kind: kinova_velocity, topic: j2s7s300_driver/in/joint_velocity}
  gripper:
    action: j2s7s300_driver/finger_positions
    joint: j2s7s300_joint_finger_1
    open: 0
    shut: 1.396
    stroke: 0.175
    reach: 0.16
    goal_scale: 4870  # motor turns for each radian
  limits:
    velocity: [0.628, 0.628, 0.628, 0.628, 0.837, 0.837, 0.837]
    acceleration: [4, 4, 4, 4, 4, 4, 4]  # Kinova gives none; the trained motion needs 3.5
    lead: 0.03
  servo: {lag: 0.15, slack: [0.006, 0.006, 0.006, 0.006, 0.006, 0.006, 0.006]}  # for 10 states a second
  stand_in: {state_rate: 10, gripper_type: kinova_msgs/action/SetFingersPosition}
