"""A small site with something of everything, and all that its API says of it."""

from tests.servers import finished_run, mark_nodules, settled_studies, upload

LISTS = "/studies", "/users", "/models", "/promotions", "/training-runs", "/follow-ups?show=closed"


def fill(client, chest):
    signed, draft = (upload(client, chest(seed).files).json()["items"][0] for seed in (1, 2))
    settled_studies(client)
    mark_nodules(client, signed, chest(1).nodules)
    mark_nodules(client, draft, chest(2).nodules, sign=False)
    run = finished_run(client, client.post("/training-runs", json={"profile": "paper"}).json()["id"])
    client.post(f"/models/{run['model_id']}/promotion", json={"override": "A test."}).raise_for_status()
    # The later identity is the one that is kept, so a row refers to one after it.
    client.post("/patients/1/merge", json={"into": 2, "reason": "One person."}).raise_for_status()
    settled_studies(client)


def contents(client):
    def get(path):
        return client.get(path).raise_for_status()

    said = {path: get(path).json() for path in LISTS}
    for study in said["/studies"]["items"]:
        del study["late_prior"]
        said |= {
            path: get(path).json()
            for path in (f"/studies/{study['id']}/{each}" for each in ("findings", "reads"))
        }
        said[f"pixels {study['id']}"] = get(f"/series/{study['series'][0]['id']}/slices/20").content
    return said | {"marks": get("/marks").text, "report": get("/reads/1/report.json").json()}
