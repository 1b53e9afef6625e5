"""What stops a start."""

import pytest

from lungmark.core.settings import Settings
from lungmark.problems import Invalid


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("DATABASE_URL", "mysql://user:hunter2@db/x", "LUNGMARK_DATABASE_URL: "),
        ("DATABSE_URL", "postgresql://db/x", "Did you mean LUNGMARK_DATABASE_URL?"),
        ("POSTGRES", "postgresql://db/x", "LUNGMARK_POSTGRES is not a setting"),
        ("OTHER_HOSTS", "ct.example:8000", "LUNGMARK_OTHER_HOSTS: "),
        ("S3_URL", "bucket", "LUNGMARK_S3_URL: "),
        ("S3_ENDPOINT", "http://store", "also needs LUNGMARK_S3_URL and LUNGMARK_S3_ACCESS_KEY_ID"),
        ("PUBLIC_URL", "https://hospital.example/lungmark", "LUNGMARK_PUBLIC_URL: give only"),
        ("OIDC_ISSUER", "http://login.example", "LUNGMARK_OIDC_ISSUER: it must begin with https"),
        ("TRUSTED_PROXIES", "10.0.0.0/8, proxy", "LUNGMARK_TRUSTED_PROXIES: "),
        ("METRICS_TOKEN", "hunter2", "LUNGMARK_METRICS_TOKEN: "),
        ("KEEP_PIXELS_DAYS", "0", "LUNGMARK_KEEP_PIXELS_DAYS: "),
    ],
)
def test_a_wrong_setting_is_named_and_no_secret_is(monkeypatch, name, value, said):
    monkeypatch.setenv(f"LUNGMARK_{name}", value)
    with pytest.raises(Invalid) as refusal:
        Settings.from_environment()
    assert said in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_a_database_or_store_that_is_wrong_or_anothers_stops_the_start(installation, new_hospital):
    ours, theirs = new_hospital(), new_hospital()
    for name, settings in (("ours", ours), ("theirs", theirs)):
        assert installation(name, **settings).run("token", "list").returncode == 0
    mistakes = [
        ({"LUNGMARK_DATABASE_URL": f"{ours['LUNGMARK_DATABASE_URL']}_x"}, "LUNGMARK_DATABASE_URL: "),
        ({"LUNGMARK_S3_SECRET_ACCESS_KEY": "wrong"}, "LUNGMARK_S3_ settings"),
        ({"LUNGMARK_S3_URL": theirs["LUNGMARK_S3_URL"]}, "is not the one that belongs"),
        ({name: "" for name in ours if "_S3_" in name}, "is not the one that belongs"),
        ({"LUNGMARK_DATABASE_URL": ""}, "is not the one that belongs"),
    ]
    for number, (mistake, said) in enumerate(mistakes):
        done = installation(str(number), **ours | mistake).run("serve", "--port", "0")
        assert (done.returncode, said in done.stderr, "Traceback" in done.stderr) == (1, True, False), (
            done.stderr
        )


def test_machines_that_start_together_set_the_site_up_once(installation, new_hospital):
    settings = new_hospital()
    started = [installation(name, **settings).start("token", "create", "--user", name) for name in "abc"]
    assert [each.wait(60) for each in started] == [0, 0, 0]
