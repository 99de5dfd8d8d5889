from fedbandits.cli import main

main()
