from tabgauge.cli.main import main

main()
