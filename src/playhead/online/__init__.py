"""Scoring production sessions as they finish, and acting on the scores."""
