"""What every job shares: arguments, threads, output files, plots and flowgraphs."""
