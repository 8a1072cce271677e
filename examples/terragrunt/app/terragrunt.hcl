# Inputs come from TF_VAR_address and TF_VAR_release.
