from memeforge.cli import main

main()
