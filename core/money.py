from decimal import Decimal


def money(amount: Decimal) -> str:
    """Every digit that counts, and cents at least: 0.30, 0.000125."""
    whole, _, fraction = f"{amount:f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"
