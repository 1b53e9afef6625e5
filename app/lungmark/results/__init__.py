"""A signed read, or a model's findings, as DICOM that a PACS can show.

`contents` says what results are, and is quick to import. `writing` makes the objects, through highdicom.
"""
