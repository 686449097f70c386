# Logistic regression against XGBoost for trauma triage, on an invented registry.
# This is the whole design. For a first look, lower repeats to 20.
name: trauma
title: Prehospital triage of major trauma
synthetic: {folder: ../data/trauma, trauma: {patients: 813567}}
cohort: {file: ../data/trauma/synthetic_registry.csv, key: patient, cluster: hospital}
model: none
triage:
  trauma: {age: age, sbp: sbp, rr: rr, gcs: gcs, iss: iss}
  repeats: 1000
