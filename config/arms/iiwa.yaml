# KUKA LBR iiwa 7. Metres, radians, and quaternions as x, y, z, w.
mount: {position: [-0.5, -0.1, 0.912]}

# Each joint turns about z. Its origin is in the frame of the joint before it.
joints:
  - name: lbr_A1
    origin: {position: [0, 0, 0.15]}
    home: 0
    range: [-2.96706, 2.96706]
  - name: lbr_A2
    origin: {position: [0, 0, 0.19], orientation: [0, 0.707107, 0.707107, 0]}
    home: 0.65
    range: [-2.0944, 2.0944]
  - name: lbr_A3
    origin: {position: [0, 0.21, 0], orientation: [0, 0.707107, 0.707107, 0]}
    home: 0
    range: [-2.96706, 2.96706]
  - name: lbr_A4
    origin: {position: [0, 0, 0.19], orientation: [0.707107, 0, 0, 0.707107]}
    home: -1.89
    range: [-2.0944, 2.0944]
  - name: lbr_A5
    origin: {position: [0, 0.21, 0], orientation: [0, 0.707107, 0.707107, 0]}
    home: 0
    range: [-2.96706, 2.96706]
  - name: lbr_A6
    origin: {position: [0, 0.0607, 0.19], orientation: [0.707107, 0, 0, 0.707107]}
    home: 0.6
    range: [-2.0944, 2.0944]
  - name: lbr_A7
    origin: {position: [0, 0.081, 0.0607], orientation: [0, 0.707107, 0.707107, 0]}
    home: 0
    range: [-3.05433, 3.05433]
hand: {position: [0, 0, 0.044], orientation: [0, 0, 1, 0]}

# Spheres fitted to the forearm and the wrist, each in the frame of the joint that carries it.
body:
  - {joint: 4, position: [0, 0.13, 0.007], radius: 0.080}
  - {joint: 4, position: [0.001, 0.017, 0.038], radius: 0.082}
  - {joint: 5, position: [0.001, 0.031, 0.084], radius: 0.067}
  - {joint: 5, position: [0, 0.002, 0.015], radius: 0.073}
  - {joint: 5, position: [-0.001, 0.057, 0.172], radius: 0.060}
  - {joint: 6, position: [0, 0.027, 0.056], radius: 0.070}
  - {joint: 6, position: [0.001, -0.018, 0.061], radius: 0.072}
  - {joint: 7, position: [0, 0, 0.014], radius: 0.049}

simulation:
  model: robots/iiwa/robot.xml  # among robosuite's assets
  armature: [5, 2.5, 1.66667, 1.25, 1, 0.833333, 0.714286]
  damping: [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]
  friction: [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]

# lbr_fri_ros2_stack, with a Robotiq 2F-85 under ros2_robotiq_gripper. docs/deploy.md describes the keys.
driver:
  base_frame: lbr_link_0
  states: {topics: [lbr/joint_states, joint_states]}
  commands: {kind: trajectory, topic: lbr/joint_trajectory_controller/joint_trajectory}
  gripper:
    action: robotiq_gripper_controller/gripper_cmd
    joint: robotiq_85_left_knuckle_joint
    open: 0
    shut: 0.8
    stroke: 0.085
    reach: 0.145
    preempts: true
  limits:
    velocity: [1.71, 1.71, 1.745, 2.268, 2.443, 3.141, 3.141]
    acceleration: [10, 10, 10, 10, 10, 10, 10]
    lead: 0.05
  servo: {lag: 0.2, slack: [0.0015, 0.0015, 0.0015, 0.0015, 0.0015, 0.0015, 0.0015]}
  stand_in: {state_rate: 100, smoothing: 0.095, gripper_rate: 100}
