# GUSTO-I (N Engl J Med 1993;329:673-82), as `gusto` in the R package predtools.
# The data are not part of this project: save them as data/gusto.csv.gz.
name: gusto
title: Death within 30 days of a myocardial infarction
cohort: {file: ../data/gusto.csv.gz, outcome: day30, cluster: regl}
predictors:
  numeric: [age, sysbp, pulse, ste, height, weight]
  categorical:
    [sex, Killip, miloc, ant, pmi, dia, htn, smk, pan, fam, prevcvd, prevcabg, sho, hyp, hrt, hig]
decision: {danger: false_negative}
report:
  {outcome: death within 30 days, events: who died, non_events: who survived, cluster: region}
