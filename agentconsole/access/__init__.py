"""Who can reach an agent, a folder or a tool, and why. It explains, and no door asks it."""
