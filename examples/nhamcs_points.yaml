# A score like START, from the US National Center for Health Statistics' NHAMCS 2010 emergency
# department visits. The data are not part of this project.
name: nhamcs_points
title: A points score for admission from US emergency departments
cohort:
  file: ../data/nhamcs.csv.gz
  outcome: admitted_or_transferred
  cluster: hospital
  include: {column: age, min: 16}
predictors:
  numeric: [age, arrival_hour]
  categorical: [sex, ambulance, triage_level, seen_72h, discharged_7d, reason1]
missingness:
  max_missing_share: 0.5  # keeps discharged_7d, the nearest thing to START's recent admission
variables:
  arrival_hour: {label: Hour of arrival}
  ambulance: {label: Arrived by ambulance}
  triage_level: {label: Triage level}
  seen_72h: {label: Seen here in the last 72 hours}
  discharged_7d: {label: Discharged in the last 7 days}
  reason1: {label: Presenting problem}
calculator:
  title: Admission from the emergency department
  sentence: "The probability of admission or transfer is {risk}."
report:
  outcome: an admission or transfer
points:
  bands:
    age: [20, 40, 60, 80]
    arrival_hour: [8, 18, 23]
  groups:  # by the first digits of the reason for visit
    reason1:
      Chest pain or palpitations: [R1050*, R126*]
      General symptoms: [R10*]
      Mental health: [R11*]
      Neurological: [R120*, R121*, R122*, R123*, R124*]
      Eye or ear: [R13*]
      Nose or throat: [R140*, R145*]
      Respiratory: [R14*]
      Mouth or teeth: [R150*, R151*]
      Abdominal: [R15*, R160*, R161*]
      Genitourinary or obstetric: [R16*, R17*, R180*, R181*]
      Skin: [R18*]
      Musculoskeletal: [R19*]
      A known disease: [R2*]
      Poisoning or adverse effect: [R59*]
      Injury: [R5*]
      Tests, treatment and the rest: [R*]
  reference: {age: 16, triage_level: 5, arrival_hour: 0, reason1: General symptoms}
