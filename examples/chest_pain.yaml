# Keeping T-MACS calibrated, on 14,000 invented chest-pain episodes that drift in July 2018.
name: chest_pain
title: Keeping T-MACS calibrated
synthetic: {folder: ../data/chest_pain, chest_pain: {episodes: 14000}}

cohort:
  file: ../data/chest_pain/synthetic_episodes.csv
  key: episode
  patient: patient
  cluster: hospital
  time: arrived
  follow_up:
    outcome: infarction  # or [infarction, death, revascularisation]
    position: primary  # or any
    complete_through: 2020-10-31
    records:
      - file: ../data/chest_pain/synthetic_admissions.csv
        system: ICD-10
        patient: patient
        date: admitted
        codes: diag_*
      - file: ../data/chest_pain/synthetic_admissions.csv
        system: OPCS-4
        patient: patient
        date: operated
        codes: opertn_*
      - file: ../data/chest_pain/synthetic_deaths.csv
        system: deaths
        patient: patient
        date: died

update:
  model: tmacs
  extend:
    numeric: [age]
    categorical: [diabetes, smoker, aspirin]

report: {outcome: an infarction within 30 days}
