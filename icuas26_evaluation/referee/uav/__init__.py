"""The rules that follow one UAV from sample to sample."""
