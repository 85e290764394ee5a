from navcore.cli.main import main

main()
