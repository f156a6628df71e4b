"""Skills as SKILL.md files: one, a folder of them, or a zip."""
