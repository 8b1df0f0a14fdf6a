survey <- TraitEnvMLMWA::make_obj_for_traitenv(
  read_table("environment"), read_table("abundance"), read_table("traits")
)
cpu_seconds(function() TraitEnvMLMWA::WA_p_max(survey, nrepet = resamples, weighing = "N2"))
