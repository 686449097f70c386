include: f"{plan.wrapper('cohort')}.smk"
