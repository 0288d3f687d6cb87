from rea_sim.cli import main

main()
