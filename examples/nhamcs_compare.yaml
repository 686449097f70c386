# The comparison of learners on the US National Center for Health Statistics' NHAMCS 2010 emergency
# department visits, recoded to the columns below. The data are not part of this project.
name: nhamcs_compare
title: Admission among ambulance arrivals in US emergency departments
cohort:
  file: ../data/nhamcs.csv.gz
  outcome: admitted_or_transferred
  cluster: hospital
  include:
    - {column: age, min: 7}
    - {column: ambulance, values: 1}
predictors:
  numeric: [age, temp_c, pulse, resp_rate, sbp, dbp, spo2, gcs]
  categorical:
    [sex, on_oxygen, reason1, reason2, reason3, cerebrovascular, heart_failure, dialysis, hiv,
     diabetes]
missingness:
  blank_means_none: [reason2, reason3]
  max_missing_share: 0.8
report: {outcome: an admission or transfer}
model: none
compare:
  sets:
    age and sex: [age, sex]
    complaint: reason*
    vital signs: [gcs, sbp, dbp, pulse, resp_rate, temp_c, spo2, on_oxygen]
    history: [cerebrovascular, heart_failure, dialysis, hiv, diabetes]
  scores: {column: triage_level, direction: lower}
  sensitivity:
    admission alone: {outcome: admitted, learners: xgboost}
    with walk-in patients: {lift: ambulance, learners: xgboost}
