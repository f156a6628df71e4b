from agents.spending.models.budget import Budget, Period, Standing
from agents.spending.models.ledger import Charge, Reservation
from agents.spending.models.rate_limit import RateLimit

__all__ = ["Budget", "Charge", "Period", "RateLimit", "Reservation", "Standing"]
