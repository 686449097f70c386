"""A study that runs at once, on invented patients."""

STARTER = """\
# A small study on invented patients. Its results say nothing about real ones.
#
#   sinepost check study.yaml    lists problems, and the quality of the data by hospital
#   sinepost run study.yaml      writes results/synthetic/report.html
#
# For a study of your own files: sinepost init FOLDER FILE...
# Paths are relative to this file. Every setting that is not shown has its default.
name: synthetic

# Invent the extracts first. Only files whose names begin synthetic_ are ever written.
synthetic:
  folder: data
  records: 30000 # about three in ten reach the cohort
  hospitals: 8
  variables: 40

# Columns are recognised by their names. Name any others under `columns`.
extracts:
  ambulance:
    file: data/synthetic_ambulance.csv
  emergency:
    file: data/synthetic_ed.txt

linkage:
  by: person # and the time; or incident, or table
  window_hours: 6

outcome:
  preset: sinepost # or nhs_digital, or study

eligibility:
  min_age_years: 18
  first_date: 2019-07-01
  last_date: 2020-02-29

# Only what the crew knows before deciding to convey. In a name, * stands for any text.
predictors:
  numeric:
    - age_years # made from the age and its unit
    - obspulsemanual
    - obsresprate
    - obsbpsystolic
    - obssp02air
    - obstempdeg
    - obsgcsscore
    - obspainscore
    - newsscore
  categorical:
    - pcrgender
    - inclocationtype
    - initialpresentation
    - pocendcode # the crew's impression
    - obsavpu
    - mobitemused # becomes a yes or no for each item
    - obelead
    - idadrugname_*

missingness:
  max_missing_share: 0.3 # a predictor that is blank more often is dropped
  blank_means_none: [obelead] # filled in only when an ECG was taken

# nested makes every choice without the held-out hospital.
# protocol follows the paper to the letter, takes far longer, and is optimistic.
method: nested
seed: 1
"""
