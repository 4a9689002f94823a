"""Writing files safely, and keeping what is in them what it was."""
