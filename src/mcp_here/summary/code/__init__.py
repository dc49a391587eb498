"""What changed in the code: functions, classes and their signatures."""
