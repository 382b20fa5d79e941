"""Vectors and quaternions (x, y, z, w) as tuples, which kernels keep in registers."""

import math

from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

X_AXIS, Y_AXIS, Z_AXIS = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


@kernel
def vector_at(values: Floats, start: int) -> Vector:
    """Three consecutive numbers of an array."""
    return float(values[start]), float(values[start + 1]), float(values[start + 2])


@kernel
def quaternion_at(values: Floats, start: int) -> Quaternion:
    """Four consecutive numbers of an array."""
    x, y, z = vector_at(values, start)
    return x, y, z, float(values[start + 3])


@kernel
def store(values: Floats, start: int, numbers: tuple[float, ...]) -> None:
    """Write a tuple into an array."""
    for offset, number in enumerate(numbers):
        values[start + offset] = number


@kernel
def add(a: Vector, b: Vector) -> Vector:
    """The sum a + b."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel
def subtract(a: Vector, b: Vector) -> Vector:
    """The difference a - b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def scale(a: Vector, factor: float) -> Vector:
    """The multiple factor * a."""
    return factor * a[0], factor * a[1], factor * a[2]


@kernel
def dot(a: Vector, b: Vector) -> float:
    """The scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def norm(a: Vector) -> float:
    """The length."""
    return math.sqrt(dot(a, a))


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    """The vector product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def rotate(q: Quaternion, v: Vector) -> Vector:
    """The vector v, turned by q."""
    twice = scale(cross(q[:3], v), 2.0)
    return add(add(v, scale(twice, q[3])), cross(q[:3], twice))


@kernel
def multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    """The rotation b, then a."""
    x, y, z = add(add(scale(b[:3], a[3]), scale(a[:3], b[3])), cross(a[:3], b[:3]))
    return x, y, z, a[3] * b[3] - dot(a[:3], b[:3])


@kernel
def inverse(q: Quaternion) -> Quaternion:
    """The opposite of a unit quaternion's rotation."""
    return -q[0], -q[1], -q[2], q[3]


@kernel
def with_positive_w(q: Quaternion) -> Quaternion:
    """Whichever of q and -q turns by at most half a revolution."""
    return q if q[3] >= 0 else (-q[0], -q[1], -q[2], -q[3])


@kernel
def pointed(q: Quaternion, direction: Vector) -> Quaternion:
    """The orientation nearest to q whose z axis has a direction; q itself if that is opposite."""
    axis = rotate(q, Z_AXIS)
    halfway = add(axis, scale(direction, 1 / norm(direction)))
    if norm(halfway) < 1e-6:
        return q
    halfway = scale(halfway, 1 / norm(halfway))
    return multiply(cross(axis, halfway) + (dot(axis, halfway),), q)


@kernel
def into_box(box: tuple[Vector, Vector], point: Vector) -> Vector:
    """The shortest shift that puts a point between a lowest and a highest corner."""
    low, high = subtract(box[0], point), subtract(box[1], point)
    x, y, z = max(low[0], 0.0), max(low[1], 0.0), max(low[2], 0.0)
    return min(x, high[0]), min(y, high[1]), min(z, high[2])


@kernel
def ramp(value: float, start: float, end: float) -> float:
    """0 until a value reaches `start`, 1 once it reaches `end`, and linear in between."""
    return min(max((value - start) / (end - start), 0.0), 1.0)
