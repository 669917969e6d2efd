"""`python -m gem_cli` is `gem`."""

from gem_cli.main import main

main()
