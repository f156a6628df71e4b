from prometheus_client.parser import text_string_to_metric_families


class Scrape:
    """A page of metrics, as Prometheus's own parser reads it."""

    def __init__(self, response):
        assert response.status_code == 200
        families = text_string_to_metric_families(response.content.decode())
        self.samples = [sample for family in families for sample in family.samples]

    def __call__(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(
            sample.value
            for sample in self.samples
            if sample.name == f"agentconsole_{name}" and labels.items() <= sample.labels.items()
        )
