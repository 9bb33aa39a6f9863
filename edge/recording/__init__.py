"""What a line keeps of its belt: recordings to play back, and animals to train on."""
