"""What a process tells its operator: counts that add up across processes, and its log."""
