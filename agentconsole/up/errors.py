class CannotStart(Exception):
    """Something that the person at the terminal must put right. The message says how."""
