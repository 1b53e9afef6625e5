"""Every route, against a table of who may use it. A new route fails here until it is in the table."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from lungmark.oversight.trail import ACTS

ANYONE = """
GET /health /ready /docs /openapi.json /sign-in /sign-in/oidc /sign-in/oidc/callback /setup/1
GET /static /static/swagger
POST /sign-in /setup/1
"""
READERS = """
GET / /open /next /studies/1 /reads/1/report /patients/1 /follow-up /pacs /models /accounts
GET ~/studies ~/studies/1 ~/series/1/slices/1 ~/scanners ~/reading-mode ~/workers ~/next-study
GET ~/studies/1/findings ~/series/1/findings ~/analyses/1/blocks ~/findings/1/saliency ~/acceptance
GET ~/studies/1/reads ~/studies/1/comparison ~/studies/1/priors ~/histories/1 ~/follow-ups ~/follow-ups.csv
GET ~/reads/1/report ~/reads/1/report.json ~/reads/1/report.txt ~/reads/1/report.pdf
GET ~/reads/1/report/nodules/1.png ~/reads/1/dicom ~/series/1/dicom
GET ~/pacs ~/pacs/1/studies ~/fetches ~/fetches/1 ~/deliveries
GET ~/models ~/models/1 ~/promotions ~/tokens ~/session
POST ~/studies ~/demo ~/dicomweb/studies ~/dicomweb/studies/1 ~/series/1/retry ~/findings/1/saliency
POST ~/series/1/read ~/reads/1/own-pass ~/reads/1/amendment ~/reads/1/signature ~/series/1/alignments/1
POST ~/follow-ups/1/closing ~/pacs/1/fetches ~/reads/1/deliveries ~/series/1/deliveries ~/tokens ~/session
PATCH ~/reads/1 ~/reads/1/report
DELETE ~/reads/1 ~/follow-ups/1/closing ~/tokens/1 ~/session
"""
ADMINS = """
GET /patients /connections /system /audit /metrics ~/system ~/storage ~/audit ~/users ~/marks
GET ~/receiving ~/receiving/listener ~/peers ~/arrivals ~/troubles ~/patients ~/corrections ~/identity-changes
GET ~/training-runs ~/training-runs/1 ~/training-policy ~/models/1/file
POST ~/users ~/users/1/password-link ~/users/1/password-reset ~/marks ~/peers ~/peers/1/check
POST ~/arrivals/1/retry ~/deliveries/1/retry ~/deliveries/1/cancellation ~/fetches/1/retry
POST ~/fetches/1/cancellation ~/patients/1/merge ~/patients/1/split ~/corrections/1/ruling
POST ~/training-runs ~/training-runs/1/cancellation ~/models ~/models/1/comparisons ~/models/1/promotion
POST ~/rollback
PUT ~/reading-mode ~/studies/1/assignees ~/receiving ~/peers/1 ~/training-policy
PATCH ~/users/1
DELETE ~/peers/1 ~/arrivals/1 ~/patients/1
"""


def routes_in(table):
    rows = map(str.split, table.replace("~", "/api/v1").strip().splitlines())
    return {(method, path) for method, *paths in rows for path in paths}


def test_every_route_is_in_the_table_once(app):
    routes = {
        (method, re.sub(r"{\w+}", "1", route.path))
        for route in iter_route_contexts(app.routes)
        for method in (route.methods or {"GET"}) - {"HEAD"}
    }
    assert sorted(each for table in (ANYONE, READERS, ADMINS) for each in routes_in(table)) == sorted(routes)


@pytest.mark.parametrize(
    ("role", "tables"),
    [(None, [ANYONE]), ("radiologist", [ANYONE, READERS]), ("admin", [ANYONE, READERS, ADMINS])],
    ids=["anonymous", "radiologist", "admin"],
)
def test_each_role_gets_exactly_what_the_table_gives_it(anonymous, client_for, monkeypatch, role, tables):
    monkeypatch.setattr("lungmark.demo.service._SEEDS", [])
    client_for("the holder of token 1", "radiologist")
    headers = client_for("walker", role).headers if role else {}
    served = set()
    for method, path in routes_in(ANYONE) | routes_in(READERS) | routes_in(ADMINS):
        answer = anonymous.request(method, path, headers=headers)
        assert answer.status_code < 500
        if answer.status_code not in (401, 403) and not answer.headers.get("location", "").startswith(
            "/sign-in"
        ):
            served.add((method, path))
        assert answer.headers["cache-control"] == ("no-cache" if path.startswith("/static/") else "no-store")
        assert "default-src 'self'" in answer.headers["content-security-policy"]
    assert served == set().union(*map(routes_in, tables))


def test_the_audit_trail_names_only_routes_that_exist(app):
    assert ACTS.keys() <= {route.name for route in iter_route_contexts(app.routes)}
