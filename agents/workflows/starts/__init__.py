"""How schedules and chained actions, which lie below this app, start workflows."""
