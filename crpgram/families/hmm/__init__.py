"""The workbook's Bayesian HMM tagger."""
