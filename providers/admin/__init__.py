from providers.admin import configs, models, providers

__all__ = ["configs", "models", "providers"]
