"""What a trained model says: answers, scores, its grammar, and why it gets items wrong."""
