from detscore.cli.main import main

main()
