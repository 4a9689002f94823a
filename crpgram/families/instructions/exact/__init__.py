"""Inference by enumeration, for tiny problems and to test the sampler."""
