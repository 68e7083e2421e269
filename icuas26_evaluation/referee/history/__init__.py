"""What is measured for the summary and the report. No call depends on it."""
