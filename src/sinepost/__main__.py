from sinepost.cli.main import main

main()
