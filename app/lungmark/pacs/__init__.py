"""Speaking to other DICOM systems, by DIMSE or DICOMweb. It stores nothing."""
