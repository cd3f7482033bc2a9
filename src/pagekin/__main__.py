from pagekin.cli import main

main()
