"""Rules, stage wrappers, artifacts and manifests: the only code that knows results/."""
