"""From options to a learner, a finished run and its folder."""
