from loopstate.cli.main import script

script()
