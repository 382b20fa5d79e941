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

simulation:
  model: robots/panda/robot.xml  # among robosuite's assets
  armature: [5, 2.5, 1.66667, 1.25, 1, 0.833333, 0.714286]
  damping: [0.1, 0.1, 0.1, 0.1, 0.1, 0.01, 0.01]
  friction: [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]
