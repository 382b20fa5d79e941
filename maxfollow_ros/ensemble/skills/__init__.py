"""The built-in scripted constituents, and the steering that they share."""

from maxfollow_ros.ensemble.skills.skill import SKILLS, Skill

__all__ = ["SKILLS", "Skill"]
