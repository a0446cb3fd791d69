from thts_lab.cli import main

main()
