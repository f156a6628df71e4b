"""How long an installed `bin/up` takes to be ready, and how much memory it holds when idle.

It measures an empty installation, then one that has answered through OpenAI's format, then through
Anthropic's too. It exits with 1 if a median start takes 10 seconds, or holds 600 MB.
"""
