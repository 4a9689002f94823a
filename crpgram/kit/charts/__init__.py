"""Charts over the spans of a sentence, for any family that parses with a PCFG."""
