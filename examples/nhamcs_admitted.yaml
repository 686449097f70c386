# The US National Center for Health Statistics' NHAMCS 2010 emergency department visits, recoded
# to the columns below. The data are not part of this project.
name: nhamcs_admitted
title: Admission among adults in US emergency departments
cohort:
  file: ../data/nhamcs.csv.gz
  outcome: admitted
  cluster: hospital
  include: {column: age, min: 18}
predictors:
  numeric: [age, arrival_hour, temp_c, pulse, resp_rate, sbp, dbp, spo2, gcs, pain, visits_12m]
  categorical:
    [sex, residence, ambulance, weekday, on_oxygen, seen_72h, discharged_7d, reason1, reason2,
     reason3, cerebrovascular, heart_failure, dialysis, hiv, diabetes]
missingness:
  blank_means_none: [reason2, reason3]
decision: {danger: false_negative}
report: {outcome: an admission}
