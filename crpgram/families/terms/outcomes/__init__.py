"""Learning from outcomes: the meaning is hidden, so a forest stands where there was one tree."""
