# The triage simulation on GUSTO-I's real patients: who will die within 30 days?
# The data are not part of this project: see gusto.yaml.
name: gusto_triage
title: Triage after a myocardial infarction
cohort:
  file: ../data/gusto.csv.gz
  outcome: day30
  cluster: regl
  include: [{column: sysbp, min: 1}, {column: pulse, min: 1}]
predictors: {numeric: [age, sysbp, pulse], categorical: [Killip]}
model: none
triage:
  bands: {age: [57, 65, 75], sysbp: [90, 100, 120], pulse: [60, 80, 100]}
report: {outcome: death within 30 days, events: who died, non_events: who survived, cluster: region}
