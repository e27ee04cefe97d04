"""Requests generated from the OpenAPI description get no 5xx, and answers that fit it."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

# Random names find nothing, so half of the requests are given real ones.
REAL = {"dataset": "simulated-brain", "species": "simulated", "release": "demo", "before": "demo"}


@pytest.mark.filterwarnings("ignore")
def test_no_request_is_a_server_error(server, monkeypatch, tmp_path):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    schema, statuses = schemathesis.openapi.from_dict(server.get("openapi.json").json()), []

    def exercise(operation):
        names = {parameter.name for parameter in operation.query}

        @given(
            st.one_of([operation.as_strategy(generation_mode=m) for m in GenerationMode]),
            st.booleans(),
        )
        @settings(max_examples=8, suppress_health_check=list(HealthCheck))
        def check(case, is_real):
            if is_real and isinstance(case.query, dict):
                case.query |= {name: REAL[name] for name in names & set(REAL)}
            response = case.call(base_url=server.url, timeout=120)
            case.validate_response(response, [not_a_server_error, response_schema_conformance])
            statuses.append(response.status_code)

        check()

    for operation in schema.get_all_operations():
        exercise(operation.ok())

    assert statuses.count(200) > 25 and statuses.count(422) > 25
