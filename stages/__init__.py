"""One small script for each stage. Before one imports anything, it tries for a warm start."""

from stages import warm

warm.hand_over()
