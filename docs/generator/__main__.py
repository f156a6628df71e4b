import os

import django

# The pages give defaults, so this shell's own settings must not show in them.
for name in [name for name in os.environ if name.startswith("AGENTCONSOLE_")]:
    del os.environ[name]
os.environ["DJANGO_SETTINGS_MODULE"] = "agentconsole.settings"
django.setup()

from docs.generator.pages import FOLDER, pages  # noqa: E402
from docs.generator.schema import Schema  # noqa: E402

for name, text in pages(Schema.of_the_product()).items():
    (FOLDER / name).write_text(text, encoding="utf-8")
    print(f"Wrote docs/reference/generated/{name}")
