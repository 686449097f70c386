# The SINEPOST study at full size, on invented patients at 16 invented hospitals.
# `snakemake --cores 2` runs it. Paths are relative to this file.
#
# For real data, copy this file, delete `synthetic`, point `extracts` at your files and list your
# own predictors. Every setting that is not shown has its default.
name: synthetic
title: Avoidable attendances after an ambulance call

# Invent the extracts first. Only files whose names begin synthetic_ are ever written.
synthetic:
  folder: ../data/synthetic
  records: 330000
  hospitals: 16
  seed: 1

# Columns are recognised by their names.
extracts:
  ambulance:
    file: ../data/synthetic/synthetic_ambulance.csv
    # This file has one row a record. Delete this line if yours has a row for each drug or aid.
    items: []
  emergency:
    file: ../data/synthetic/synthetic_ed.txt

# Adults whose incident fell on these days or between them.
eligibility:
  first_date: 2019-07-01
  last_date: 2020-02-29

# 500 candidates, of which 60 are filled in often enough to be used. `*` stands for any text.
predictors:
  numeric:
    - age_years # derived from pcrage and its unit
    # The first set of observations
    - obspulsemanual
    - obsresprate
    - obsbpsystolic
    - obssp02air
    - obsbpdiastolic
    - obstempdeg
    - obsbloodsugar
    - obsgcsscore
    - obspainscore
    - newsscore
    # The next set
    - obspulsemanual_next
    - obsresprate_next
    - obsbpsystolic_next
    - obssp02air_next
    # Invented fields, and fields that are seldom filled in
    - extra_number_*
    - apgarscore
    - ivasize
    - obspeakflow
    - obsetco2
    - obspupilreactionleftsize
    - obspupilreactionrightsize
  categorical:
    # Assessment
    - obsavpu
    - obssupplimentaloxy
    - initialpresentation
    - pocendcode # the crew's clinical impression
    - mobitemused
    - obfarmweakness
    - obffacialpalsy
    # The patient and the scene
    - pcrgender
    - pcrethnicitytext
    - inclocationtype
    - historyofdementia
    - dnacpr
    - incclinician1grade
    # Care given
    - obelead
    - obeabnormalitytype
    - icntype
    - iextype
    - idadrugname_*
    - previous_contact_24h # derived from all records, before any is excluded
    # Fields with no effect on the true risk
    - incclinician2grade
    - psyresult
    - ipatype
    - patientallergies
    - commsneeds
    - icnaseptic
    - incpostcodedistrict
    - extra_category_*
    - bba*
    - icp*
    - iexp*
    - irc*
    - obfotherstroke*
    - psycathaem*

missingness:
  # These are filled in only when something was done, so a blank is not a gap.
  blank_means_none: [obelead, obeabnormalitytype, icntype, iextype, ipatype]

# Choose a threshold that flags at most 5% of the patients who needed the hospital.
decision:
  cap: 0.05

calculator:
  # Examples only. Your service must choose its own.
  red_flags:
    - question: Chest pain
    - {variable: obssp02air, below: 92}
