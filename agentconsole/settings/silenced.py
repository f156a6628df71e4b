"""The system checks whose advice does not apply, and why."""

SILENCED_SYSTEM_CHECKS = [
    "axes.W006",  # wrong guesses are counted by name alone, on purpose
    "security.W008",  # the proxy redirects to HTTPS: only it sees how a request arrived
    "security.W005",  # HSTS for subdomains would bind hosts that are not this product's
    "security.W021",  # and browsers' preload lists take only a whole domain, with its subdomains
]
