import pytest
import sqlalchemy as sa

from tests.servers import mark_nodules

NAMES = ["Ørsted^Test", "Buc^Jérôme", "Wang^XiaoDong=王^小東"]


@pytest.fixture
def studies(add, chest):
    return [
        add(
            chest(
                seed, PatientName=name, SpecificCharacterSet="ISO_IR 192", AccessionNumber=f"A{seed}0"
            ).files[:3]
        )
        for seed, name in enumerate(NAMES, 1)
    ]


def listed(client, **query):
    return [study["id"] for study in client.get("/studies", params=query).raise_for_status().json()["items"]]


def test_search_ignores_case_accents_and_word_order(admin, studies):
    assert listed(admin, q="JEROME, buc") == listed(admin, q="a20") == [2]
    assert listed(admin, q="小東") == listed(admin, q=studies[2]["study_uid"]) == [3]
    assert listed(admin, q="%") == listed(admin, q="_") == listed(admin, q="' OR 1=1 --") == []


def test_sorting_and_paging(admin, studies):
    assert listed(admin) == [3, 2, 1]
    assert listed(admin, sort="patient", order="asc") == [2, 3, 1]
    page = admin.get("/studies?limit=1&offset=1").json()
    assert ([study["id"] for study in page["items"]], page["total"]) == ([2], 3)


def test_filters_follow_the_analysis_and_the_read(admin, studies, work):
    mark_nodules(admin, studies[0], [])
    mark_nodules(admin, studies[1], [(studies[1]["series"][0]["origin_mm"], 5)], sign=False)
    admin.post(f"/series/{studies[2]['series'][0]['id']}/read")
    assert [listed(admin, read_state=state) for state in ("signed", "draft", "unread")] == [[1], [2], [3]]
    assert listed(admin, status="queued") == [3, 2, 1]
    work()
    assert listed(admin, status="queued") == []


def test_a_misspelt_filter_is_an_error_and_not_the_whole_list(admin):
    assert admin.get("/studies?staus=failed").status_code == 422


def test_the_number_of_queries_does_not_grow_with_the_page(site, admin, studies):
    admin.get("/studies")  # The first look is entered in the audit log.
    statements = []
    sa.event.listen(site.engine, "before_cursor_execute", lambda *event: statements.append(event[2]))
    listed(admin, limit=1)
    for_one = len(statements)
    listed(admin, limit=3)
    assert len(statements) == 2 * for_one <= 12
