from genefloor.cli import main

main()
