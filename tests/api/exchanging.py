"""Pushing DICOM to the application, and taking results from it."""

from io import BytesIO
from zipfile import ZipFile

import pydicom


def stow(client, paths, study_uid=""):
    parts = (
        b"--edge\r\nContent-Type: application/dicom\r\n\r\n" + path.read_bytes() + b"\r\n" for path in paths
    )
    headers = {"Content-Type": 'multipart/related; type="application/dicom"; boundary="edge"'}
    path = f"/dicomweb/studies/{study_uid}".rstrip("/")
    return client.post(path, content=b"".join(parts) + b"--edge--", headers=headers)


def add_peer(admin, address, **settings):
    wanted = {"name": "PACS", "address": address, "priors": 0} | settings
    return admin.post("/peers", json=wanted).raise_for_status().json()["id"]


def downloaded(client, path, **params):
    with ZipFile(BytesIO(client.get(f"{path}/dicom", params=params).raise_for_status().content)) as archive:
        return {
            name.removesuffix(".dcm"): pydicom.dcmread(BytesIO(archive.read(name)))
            for name in archive.namelist()
        }


def items(client, path):
    return client.get(path).raise_for_status().json()["items"]
