"""Which answers are the product's own fault."""

# What a provider, a tool server or another machine did, or its absence. Each is a 502.
FAILURES_ELSEWHERE = {
    *("provider_unavailable", "provider_rejected", "server_unavailable", "source_unavailable"),
    *("backend_failed", "webhook_undelivered", "mail_undelivered"),
}


def fault_in(response):
    if response.status_code < 400:
        is_stream = response.headers.get("Content-Type", "").startswith("text/event-stream")
        has_fault = is_stream and "internal_error" in response.text
        return "The stream ends in a fault." if has_fault else None
    try:
        error = response.json()["error"]
        code, message = error["code"], error["message"]
    except (ValueError, KeyError, TypeError):
        return f"{response.status_code}, and not in the shape of an error."
    if not all(isinstance(text, str) and text for text in (code, message)):
        return f"{response.status_code}, with no code or no message."
    is_elsewhere = response.status_code == 502 and code in FAILURES_ELSEWHERE
    if response.status_code >= 500 and not is_elsewhere:
        return f"{response.status_code} {code}: {message}"
    return None
