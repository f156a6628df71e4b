"""Azure OpenAI, through its v1 API: OpenAI's own format, with a deployment's name for the model."""

import re

from providers.wire.responses import Responses


class Azure(Responses):
    default_base_url = ""
    price_list = "azure"

    def api_root(self, base_url: str) -> str:
        return re.sub("/openai(/v1)?$", "", base_url) + "/openai/v1"
