"""Schemathesis, on a site that has a row with id 1 of most things."""

import re

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

# A made-up peer would be called by these.
LEFT_OUT = re.compile(r"/peers/.*/check|/pacs/.*/studies|/demo")

schemathesis.serializer.alias("multipart/related", "application/octet-stream")


def test_no_request_meets_a_fault(app, admin, analysed, pytestconfig):
    schema = schemathesis.openapi.from_asgi("/openapi.json", app)
    operations = [each.ok() for each in schema.get_all_operations() if not LEFT_OUT.search(each.ok().path)]
    assert len(operations) > 90
    admin.post(f"/series/{analysed['series'][0]['id']}/read")
    # What deletes comes last, so that the rest have something to work on.
    for operation in sorted(operations, key=lambda each: each.method.upper() == "DELETE"):

        @settings(
            max_examples=pytestconfig.getoption("fuzz"),
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(
            operation.as_strategy() | operation.as_strategy(generation_mode=GenerationMode.NEGATIVE),
            st.sampled_from([1, 2, None]),
        )
        def ask(case, row_id):
            if row_id and case.path != "/api/v1/tokens/{token_id}":
                case.path_parameters = dict.fromkeys(case.path_parameters or {}, row_id)
            assert case.call(headers={"Authorization": admin.headers["Authorization"]}).status_code < 500

        ask()
