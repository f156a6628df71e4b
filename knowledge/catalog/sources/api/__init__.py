"""`/sources`, and what lies below one."""
