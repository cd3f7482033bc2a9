"""Learning from unlabelled documents: spread labels over them, then train on the surest."""
