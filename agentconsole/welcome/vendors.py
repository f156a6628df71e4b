"""Where a first model may come from. An address here is only filled in, never tried unasked."""

from dataclasses import dataclass

from providers.wire import default_base_url, needs_key


@dataclass(frozen=True, slots=True)
class Vendor:
    name: str
    label: str
    kind: str = "openai-compatible"
    address: str = ""
    example_address: str = ""
    provider: str = ""  # what the provider that is made for it is called, if not `name`

    @property
    def needs_key(self) -> bool:
        return needs_key(self.kind)

    @property
    def own_address(self) -> str:
        return default_base_url(self.kind)


HOSTED = [
    Vendor("openai", "OpenAI", "openai"),
    Vendor("anthropic", "Anthropic", "anthropic"),
    Vendor("mistral", "Mistral", "mistral"),
    Vendor("azure", "Azure OpenAI", "azure", example_address="https://NAME.openai.azure.com"),
]
SELF_HOSTED = [
    Vendor("ollama", "Ollama", address="http://localhost:11434/v1"),
    Vendor("lm-studio", "LM Studio", address="http://localhost:1234/v1"),
    Vendor("llama-cpp", "llama.cpp", address="http://localhost:8080/v1"),
    Vendor("vllm", "vLLM", address="http://localhost:8000/v1"),
    Vendor("server", "Another server", example_address="https://HOST/v1", provider="custom"),
]
VENDORS = {vendor.name: vendor for vendor in HOSTED + SELF_HOSTED}
