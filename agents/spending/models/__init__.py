from agents.spending.models.budget import Budget, Period, Standing
from agents.spending.models.ledger import Charge, Reservation

__all__ = ["Budget", "Charge", "Period", "Reservation", "Standing"]
