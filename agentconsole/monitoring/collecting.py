"""One scrape: the totals that all processes have added to, and the backlog in the database."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from redis import RedisError

from agents.runs.models import UNFINISHED, Run
from core.jobs.kinds import QUEUES
from core.jobs.models import Job, JobStatus
from core.monitoring.meters import BUCKETS, TOTAL, Histogram, Meter, Series, meters
from core.monitoring.totals import read_totals

Parts = dict[str, float]


class Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            totals, is_up = read_totals(), True
        except RedisError:
            totals, is_up = {}, False
        yield GaugeMetricFamily("agentconsole_redis_up", "Whether Redis answered.", value=is_up)
        yield from _counted(totals)
        yield _unfinished_runs()
        yield from _jobs()


def scrape() -> bytes:
    return generate_latest(Installation())


def _counted(totals: Mapping[Series, float]) -> Iterator[Metric]:
    by_meter: dict[str, dict[Series, Parts]] = defaultdict(lambda: defaultdict(dict))
    for (name, part, *labels), amount in sorted(totals.items()):
        by_meter[name][tuple(labels)][part] = amount
    for name, meter in meters.items():
        yield _family(meter, by_meter[name])


def _family(meter: Meter, series: Mapping[Series, Parts]) -> Metric:
    if isinstance(meter, Histogram):
        histogram = HistogramMetricFamily(meter.name, meter.description, labels=meter.labels)
        for labels, parts in series.items():
            counts = accumulate(parts.get(bucket, 0) for bucket in BUCKETS)
            histogram.add_metric(labels, list(zip(BUCKETS, counts, strict=True)), parts[TOTAL])
        return histogram
    counter = CounterMetricFamily(meter.name, meter.description, labels=meter.labels)
    for labels, parts in series.items():
        counter.add_metric(labels, parts[TOTAL])
    return counter


def _unfinished_runs() -> Metric:
    gauge = _gauge("runs_unfinished", "Runs under way, without their sub-agents'.", "status")
    roots = Run.objects.filter(status__in=UNFINISHED, parent=None)
    counts = dict(roots.order_by().values_list("status").annotate(Count("id")))
    for status in UNFINISHED:
        gauge.add_metric([status.value], counts.get(status.value, 0))
    return gauge


def _jobs() -> Iterator[Metric]:
    jobs = _gauge("jobs", "Jobs that are running, or due and without a worker.", "queue", "status")
    wait = _gauge("job_wait_seconds", "How long the oldest due job has waited.", "queue")
    for queue in QUEUES:
        queued = Job.objects.filter(queue=queue)
        due = queued.due().aggregate(count=Count("id"), since=Min("not_before"))
        jobs.add_metric([queue, "due"], due["count"])
        jobs.add_metric([queue, "running"], queued.filter(status=JobStatus.RUNNING).count())
        now = timezone.now()
        wait.add_metric([queue], max(0, (now - (due["since"] or now)).total_seconds()))
    yield from (jobs, wait)


def _gauge(name: str, description: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"agentconsole_{name}", description, labels=labels)
