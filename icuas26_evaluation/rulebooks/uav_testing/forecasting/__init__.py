"""Forecasting a test's outcome without PX4."""
