"""Loading the synthetic studies. Half come read and signed, so that a model can be trained at once."""

from lungmark.core.site import Site
from lungmark.imaging import dicom
from lungmark.imaging.phantom import make_phantom, write_dicom
from lungmark.imaging.sphere import Sphere
from lungmark.progress import Progress, unwatched
from lungmark.reading import service as reading
from lungmark.studies import service as studies

_SEEDS = range(1, 7)
_SIGNED = _SEEDS[:3]
_READER = "Synthetic ground truth"


def load_demo(site: Site, progress: Progress = unwatched) -> studies.ImportResult:
    loaded = studies.ImportResult(items=[], new_series=0, skipped=[])
    for done, seed in enumerate(_SEEDS):
        progress(f"Making synthetic study {done + 1} of {len(_SEEDS)}", done, len(_SEEDS))
        phantom = make_phantom(seed)
        with site.scratch() as folder:
            result = studies.import_sources(site, dicom.sources_in(write_dicom(phantom, folder))).or_refusal()
        if seed in _SIGNED:
            study, truth = result.items[0], [Sphere(n.centre_mm, n.diameter_mm) for n in phantom.nodules]
            with site.transaction() as db:
                reading.record(
                    db, study.id, _READER, reading.Marked({study.series[0].id: truth}), signed=True
                )
        loaded.items += result.items
        loaded.new_series += result.new_series
    return loaded
