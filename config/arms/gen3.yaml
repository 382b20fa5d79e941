# Kinova Gen3, 7 joints. Metres, radians, and quaternions as x, y, z, w.
mount: {position: [-0.5, -0.1, 0.912]}

# Each joint turns about z. Its origin is in the frame of the joint before it.
joints:
  - name: joint_1
    origin: {position: [0, 0, 0.15643], orientation: [1, 0, 0, -0.00000367321]}
    home: 0
  - name: joint_2
    origin: {position: [0, 0.005375, -0.12838], orientation: [0.707108, 0, 0, 0.707105]}
    home: 0.65
    range: [-2.41, 2.41]
  - name: joint_3
    origin: {position: [0, -0.21038, -0.006375], orientation: [-0.707108, 0, 0, 0.707105]}
    home: 0
  - name: joint_4
    origin: {position: [0, 0.006375, -0.21038], orientation: [0.707108, 0, 0, 0.707105]}
    home: 1.89
    range: [-2.66, 2.66]
  - name: joint_5
    origin: {position: [0, -0.20843, -0.006375], orientation: [-0.707108, 0, 0, 0.707105]}
    home: 0
  - name: joint_6
    origin: {position: [0, 0.00017505, -0.10593], orientation: [0.707108, 0, 0, 0.707105]}
    home: 0.6
    range: [-2.23, 2.23]
  - name: joint_7
    origin: {position: [0, -0.10593, -0.00017505], orientation: [-0.707108, 0, 0, 0.707105]}
    home: -1.5707963267948966
hand: {position: [0, 0, -0.065], orientation: [0.707105, -0.707108, 0, 0]}

# Spheres fitted to the forearm and the wrist, each in the frame of the joint that carries it.
body:
  - {joint: 4, position: [-0.002, -0.028, -0.022], radius: 0.066}
  - {joint: 4, position: [0.002, -0.162, -0.011], radius: 0.060}
  - {joint: 5, position: [-0.001, -0.014, -0.103], radius: 0.042}
  - {joint: 5, position: [0, -0.009, -0.07], radius: 0.041}
  - {joint: 5, position: [0, -0.001, -0.03], radius: 0.040}
  - {joint: 6, position: [0.001, -0.009, -0.02], radius: 0.043}
  - {joint: 6, position: [0, -0.081, -0.003], radius: 0.046}
  - {joint: 7, position: [0, -0.019, -0.041], radius: 0.054}

simulation:
  model: robots/kinova3/robot.xml  # among robosuite's assets
  armature: [5, 2.5, 1.66667, 1.25, 1, 0.833333, 0.714286]
  damping: [0.1, 0.1, 0.1, 0.1, 0.1, 0.01, 0.01]
  friction: [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]

# ros2_kortex, launched with gripper:=robotiq_2f_85. docs/deploy.md describes the keys.
driver:
  base_frame: base_link
  states: {topics: [joint_states], wrapped: true}
  commands: {kind: trajectory, topic: joint_trajectory_controller/joint_trajectory}
  gripper:
    action: robotiq_gripper_controller/gripper_cmd
    joint: robotiq_85_left_knuckle_joint
    open: 0
    shut: 0.8
    stroke: 0.085
    reach: 0.13
    preempts: true
  limits:
    position: {2: [-2.24, 2.24], 4: [-2.57, 2.57], 6: [-2.09, 2.09]}
    velocity: [1.3963, 1.3963, 1.3963, 1.3963, 1.2218, 1.2218, 1.2218]
    acceleration: [1, 1, 1, 1, 10, 10, 10]
    lead: 0.045
  servo: {lag: 0.06, slack: [0.0015, 0.0015, 0.0015, 0.0015, 0.0015, 0.0015, 0.0015]}
  stand_in: {state_rate: 1000, gripper_type: control_msgs/action/ParallelGripperCommand}
