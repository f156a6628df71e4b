"""How long an installed agentconsole takes to be ready, and how much memory it then holds.

It exits with 1 if that is 10 seconds or 600 MB, or more.
"""
