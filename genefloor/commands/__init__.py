"""The typer commands, one file for each area. They import late, so that `--help` stays quick."""
