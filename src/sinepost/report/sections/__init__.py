"""One module a section of the report. `report/contents.py` lists them."""
