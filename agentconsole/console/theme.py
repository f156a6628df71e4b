"""How the console looks. The settings import this, so it imports no models."""

from django.templatetags.static import static

INDIGO = {
    "50": "oklch(96.2% .018 272.314)",
    "100": "oklch(93% .034 272.788)",
    "200": "oklch(87% .065 274.039)",
    "300": "oklch(78.5% .115 274.713)",
    "400": "oklch(67.3% .182 276.935)",
    "500": "oklch(64% .2 277.117)",
    "600": "oklch(51.1% .262 276.966)",
    "700": "oklch(45.7% .24 277.023)",
    "800": "oklch(39.8% .195 277.366)",
    "900": "oklch(35.9% .144 278.697)",
    "950": "oklch(25.7% .09 281.288)",
}

UNFOLD = {
    "SITE_TITLE": "agentconsole",
    "SITE_HEADER": "agentconsole",
    "SITE_URL": None,
    "SITE_ICON": lambda request: static("console/icon.svg"),
    "SITE_FAVICONS": [{"rel": "icon", "href": lambda request: static("console/icon.svg")}],
    "SHOW_HISTORY": False,
    "BORDER_RADIUS": "8px",
    "COLORS": {"primary": INDIGO},
    "STYLES": [
        lambda request: static("console/console.css"),
        lambda request: static("console/frame.css"),
        lambda request: static("finder/finder.css"),
    ],
    "SCRIPTS": [
        lambda request: static("console/theme.js"),
        lambda request: static("console/sidebar.js"),
        lambda request: static("console/console.js"),
    ],
}
