# Franka Emika Panda. Metres, radians, and quaternions as x, y, z, w.
mount: {position: [-0.5, -0.1, 0.912]}

# Each joint turns about z. Its origin is in the frame of the joint before it.
joints:
  - name: panda_joint1
    origin: {position: [0, 0, 0.333]}
    home: 0
    range: [-2.8973, 2.8973]
  - name: panda_joint2
    origin: {position: [0, 0, 0], orientation: [-0.707107, 0, 0, 0.707107]}
    home: 0.19634954084936207
    range: [-1.7628, 1.7628]
  - name: panda_joint3
    origin: {position: [0, -0.316, 0], orientation: [0.707107, 0, 0, 0.707107]}
    home: 0
    range: [-2.8973, 2.8973]
  - name: panda_joint4
    origin: {position: [0.0825, 0, 0], orientation: [0.707107, 0, 0, 0.707107]}
    home: -2.617993877991494
    range: [-3.0718, -0.0698]
  - name: panda_joint5
    origin: {position: [-0.0825, 0.384, 0], orientation: [-0.707107, 0, 0, 0.707107]}
    home: 0
    range: [-2.8973, 2.8973]
  - name: panda_joint6
    origin: {position: [0, 0, 0], orientation: [0.707107, 0, 0, 0.707107]}
    home: 2.941592653589793
    range: [-0.0175, 3.7525]
  - name: panda_joint7
    origin: {position: [0.088, 0, 0], orientation: [0.707107, 0, 0, 0.707107]}
    home: 0.7853981633974483
    range: [-2.8973, 2.8973]
hand: {position: [0, 0, 0.1065], orientation: [0, 0, -0.383, 0.924]}

# Spheres fitted to the forearm and the wrist, each in the frame of the joint that carries it.
body:
  - {joint: 4, position: [-0.01, 0.009, 0.039], radius: 0.073}
  - {joint: 4, position: [-0.072, 0.073, 0.007], radius: 0.071}
  - {joint: 5, position: [-0.002, 0.063, -0.015], radius: 0.070}
  - {joint: 5, position: [0, 0.002, -0.223], radius: 0.061}
  - {joint: 5, position: [0.001, 0.018, -0.191], radius: 0.065}
  - {joint: 5, position: [0.001, 0.056, -0.112], radius: 0.064}
  - {joint: 5, position: [0.001, 0.025, -0.109], radius: 0.062}
  - {joint: 6, position: [0.011, 0.001, 0.01], radius: 0.057}
  - {joint: 6, position: [0.073, 0.032, 0.002], radius: 0.056}
  - {joint: 6, position: [0.081, -0.017, 0.002], radius: 0.055}

simulation:
  model: robots/panda/robot.xml  # among robosuite's assets
  armature: [5, 2.5, 1.66667, 1.25, 1, 0.833333, 0.714286]
  damping: [0.1, 0.1, 0.1, 0.1, 0.1, 0.01, 0.01]
  friction: [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]

# multipanda_ros2, with the Franka hand. docs/deploy.md describes the keys.
driver:
  base_frame: panda_link0
  # Not the merged joint_states, which goes on repeating a dead arm's last angles.
  states: {topics: [franka/joint_states, panda_gripper/joint_states]}
  commands: {kind: trajectory, topic: panda_arm_controller/joint_trajectory}
  gripper:
    action: panda_gripper/gripper_action
    joint: panda_finger_joint1
    open: 0.04
    shut: 0
    stroke: 0.08
    reach: 0.104
  limits:
    velocity: [2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61]
    acceleration: [15, 7.5, 10, 12.5, 15, 20, 20]
    lead: 0.03
  # The joints are springs, which friction and a load of about 1 kg stretch this far.
  servo: {lag: 0.06, slack: [0.01, 0.01, 0.01, 0.01, 0.008, 0.01, 0.02]}
  stand_in:
    state_rate: 1000
    gains: {stiffness: [600, 600, 600, 600, 250, 150, 50], damping: [30, 30, 30, 30, 10, 10, 5]}
    gripper_rate: 50
    gripper_time: 1
