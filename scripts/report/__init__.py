"""Turns vklab result folders into plots and a page. Intervals and verdicts come from vklab itself."""
