"""A revision is shown what real runs were shown, and its calls are answered from their record."""
