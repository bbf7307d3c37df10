from glaudio.cli import main

main()
