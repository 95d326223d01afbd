from derring.cli import main

main()
