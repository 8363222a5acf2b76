from drawbridge.app.commands import cli

cli(prog_name="drawbridge")
