"""What POST /search finds, and for whom."""

import pytest
from django.db import connection

from knowledge.reach import Reach
from knowledge.search import candidates, finding
from knowledge.search.models import Posting, Space, Vector
from knowledge.search.terms import count_terms, query_terms

LEAVE = "Staff get twenty-eight days of annual leave."


def test_a_result_says_where_it_is_from(library, search):
    document = library.add("leave.md", f"# Holidays\n\n{LEAVE}", "/hr")
    library.add("bolts.txt", "Tighten the bolts in a star pattern.", "/hr")
    answer = search("annual leaves", ["hr/"])
    best, other = answer["results"]
    assert LEAVE in best.pop("text") and best.pop("chunk") and answer["notes"] == []
    assert 0 <= best.pop("distance") < other["distance"]
    place = {"heading": "Holidays", "page": None, "sheet": ""}
    assert best == {"document": document["id"], "source": "leave.md", "scope": "/hr", **place}


def test_only_folders_within_reach_are_searched(library, admin, author, outsider, search, sources):
    library.add("leave.txt", LEAVE, "/h%r/it's {a,b}")
    assert sources("leave", ["/h%r/it's {a,b}"]) == sources("leave") == ["leave.txt"]
    assert sources("leave", []) == sources("leave", ["/h%"]) == sources("leave", ["/h_r"]) == []
    admin.api("PUT", "/folders", {"path": "/h%r", "readers": ["meridian"]})
    assert sources("leave", by=author) == ["leave.txt"]
    assert search("leave", ["/h%r"], by=outsider) == search("leave", ["/none"], by=outsider)
    assert sources("leave", by=outsider) == []


def test_bad_requests_are_refused_by_name(admin, member):
    member.refused(403, "POST", "/search", {"query": "leave"})
    for key, value in {"query": " ", "limit": 0, "scopes": ["/a/.."], "top": 3}.items():
        assert key in admin.refused(400, "POST", "/search", {"query": "leave", key: value})


@pytest.mark.parametrize("numbers_compared", [0, 10**9], ids=["hnsw", "exact"])
def test_better_matches_out_of_reach_crowd_nothing_out(
    library, sources, monkeypatch, numbers_compared
):
    monkeypatch.setattr(candidates, "MAX_NUMBERS_COMPARED", numbers_compared)
    monkeypatch.setattr(finding, "CANDIDATES", 2)
    sections = "".join(f"# Leave\n\nAnnual leave, rule {n}.\n\n" for n in range(30))
    library.add("rules.md", sections, "/hr")
    library.add("word.txt", "Visitors leave their badges at the desk on the way out.", "/open")
    library.add("neither.txt", "Tighten the bolts.", "/open")
    assert sources("annual leave", ["/open"], limit=2) == ["word.txt", "neither.txt"]


def test_the_index_follows_new_versions_moves_and_deletions(library, admin, search, sources):
    library.add("leave.txt", LEAVE, "/hr")
    document = library.add("leave.txt", LEAVE.replace("twenty-eight", "thirty"), "/hr")
    assert ["thirty" in hit["text"] for hit in search("leave")["results"]] == [True]
    admin.api("PATCH", f"/documents/{document['id']}", {"scope": "/people"})
    assert (sources("leave", ["/hr"]), sources("leave", ["/people"])) == ([], ["leave.txt"])
    admin.api("DELETE", f"/documents/{document['id']}")
    assert sources("leave") == [] and not Posting.objects.exists() and not Vector.objects.exists()


def test_a_part_number_beats_its_neighbours_however_it_is_typed(library, sources):
    library.add("near.txt", "The price of part XR-2041-B. The price of part XR-2040-C.", "/parts")
    library.add("exact.txt", "Gaskets for steam pipes are sold in tens, as XR-2040-B.", "/parts")
    for typed in ("XR-2040-B", "xr2040b", "XR\u20112040\u2011B", "\uff38\uff32-2040/B"):
        assert sources(f"What is the price of part {typed}?")[0] == "exact.txt", typed


def test_words_are_found_in_languages_without_spaces(library, sources):
    library.add("zh.txt", "员工每年享有二十八天带薪年假。", "/")
    library.add("ja.txt", "経費の精算はプリンターの横の箱に提出してください。", "/")
    library.add("en.txt", LEAVE, "/")
    asked = {"年假": "zh", "带薪年假有几天": "zh", "精算": "ja", "ﾌﾟﾘﾝﾀｰ": "ja", "箱": "ja"}
    assert {query: sources(query)[0].removesuffix(".txt") for query in asked} == asked


@pytest.mark.parametrize(
    ("query", "text"),
    [("CAFE", "un café"), ("pumps", "pumping"), ("iphone", "新しいiPhoneです"), ("휴가", "휴가는")],
)
def test_spellings_of_a_word_are_one_term(db, query, text):
    (asked,) = query_terms(query)
    assert asked in count_terms([text])[0]


def test_common_words_still_count_when_they_nominate_nothing(library, monkeypatch):
    library.add("a.txt", "rare common common", "/")
    library.add("b.txt", "rare other other", "/")
    library.add("c.txt", "common filler filler", "/")
    library.add("d.txt", "common padding padding", "/")
    asked = candidates.collection_within(Reach(("/",))), query_terms("rare common"), 1
    (whole,) = candidates.by_words(*asked).items()
    monkeypatch.setattr(candidates, "MAX_NOMINATING_POSTINGS", 0)
    (pruned,) = candidates.by_words(*asked).items()
    assert pruned[0] == whole[0] and pruned[1].score == pytest.approx(whole[1].score)


def test_a_very_long_query_is_cut_in_the_middle(library, search, scripted):
    library.add("leave.txt", LEAVE, "/")
    library.add("bolts.txt", "Tighten the bolts.", "/")
    answer = search(" ".join(map(str, range(1000, 9000))) + " annual leave")
    assert answer["results"][0]["source"] == "leave.txt"
    assert [note["code"] for note in answer["notes"]] == ["query_cut"]
    assert len(scripted.requests()[-1]["body"]["input"][0]) <= finding.MAX_QUERY_CHARACTERS + 1


def test_a_wide_model_is_searched_through_its_index(library, embedding_model, sources, monkeypatch):
    embedding_model.api_name = "embed-3072"
    embedding_model.save()
    library.add("leave.txt", LEAVE, "/")
    monkeypatch.setattr(candidates, "MAX_NUMBERS_COMPARED", 0)
    space, within = Space.objects.get(), candidates.collection_within(Reach(("/",)))
    with candidates.searching(), connection.cursor() as cursor:
        cursor.execute("ANALYZE search_vector")  # which then knows of a single row
        assert len(candidates.by_meaning(within, space, [1.0] * 3072, 1)) == 1
        cursor.execute(
            "SELECT pg_stat_get_xact_numscans(%s::regclass)", [f"search_hnsw_{space.id}"]
        )
        assert cursor.fetchone() == (1,)
    assert sources("annual leave") == ["leave.txt"]
