"""What compiled families share: the decorators, their cache, and a few small tools."""
