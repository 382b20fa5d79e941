"""The CompoSuite benchmark (Mendez et al., CoLLAs 2022) on MuJoCo."""
