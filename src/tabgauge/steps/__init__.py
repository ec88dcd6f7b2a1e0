"""Learners that wrap learners: selection, tuning, blending, intervals and grades."""
