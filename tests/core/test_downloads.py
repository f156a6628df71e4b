from core.accounts.models import Organization
from core.downloads import Streamed, in_batches


async def test_an_empty_block_does_not_end_a_download():
    assert b"".join([block async for block in Streamed(["a", "", "b"])]) == b"ab"


def test_batches_have_each_row_once_whatever_its_usual_order(db):
    made = Organization.objects.bulk_create(Organization(name=name) for name in "cab")
    assert list(in_batches(Organization.objects.order_by("name"), 2)) == [made[:2], made[2:]]
