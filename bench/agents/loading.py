"""Inserts agents in bulk. Import it once Django is set up."""

from django.db import connection

from agents.models import Agent, Category, Prompt, Visibility
from bench.product import Product
from core.accounts.models import Organization, User
from providers.models import ModelConfig


def prepare(product: Product) -> None:
    """The reader is an author, since an admin's lists need no check of rights."""
    provider = {"name": "unused", "kind": "openai-compatible", "base_url": product.url}
    product.api("POST", "/providers", provider)
    model = product.api("POST", "/models", {"provider": "unused", "api_name": "plain"})
    product.api("POST", "/model-configs", {"model": model["id"]})
    product.api("POST", "/prompts", {"name": "shared", "body": "Be brief. " * 200})
    product.api("POST", "/organizations", {"name": "team"})
    author = {"username": "author", "role": "author", "organizations": ["team"]}
    product.api("POST", "/users", author)


def load(numbers: range) -> None:
    shared = {
        "prompt": Prompt.objects.get(),
        "config": ModelConfig.objects.get(),
        "owner": User.objects.get(username="admin"),
        "organization": Organization.objects.get(),
    }
    agents = [
        Agent(
            name=f"agent-{n:05}",
            summary=f"Answers questions about stock and prices in warehouse {n}.",
            category=Category.values[n % 4],
            visibility=Visibility.values[n % 3],
            tags=["odd" if n % 2 else "even", f"team-{n % 100}"],
            **shared,
        )
        for n in numbers
    ]
    Agent.objects.bulk_create(agents, batch_size=1000)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
